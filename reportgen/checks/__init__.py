"""One module for each check: what it measures, and how those figures are judged."""
