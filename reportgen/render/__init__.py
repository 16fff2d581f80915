"""A Report as Markdown, HTML, JSON and terminal text."""
