"""Writes the handover."""

from datetime import date, timedelta
from pathlib import Path

from reportgen import atomic
from reportgen.config.project import Project
from reportgen.render.pages import Renderer
from reportgen.review.assemble import assemble
from reportgen.review.model import Review
from reportgen.state import reports
from reportgen.state.history import History


def review(project: Project, last: date, days: int) -> Review:
    """From history and the notes alone: no source is read."""
    first = last - timedelta(days - 1)
    with History(project.state) as history:
        return assemble(project.config, project.notes, first, last, reports.pipelines(history, first, last))


def write(found: Review, out: Path, renderer: Renderer) -> dict[str, Path]:
    """Gives each page's path, by its suffix."""
    pages = {suffix: renderer.render(f"review.{suffix}.j2", review=found) for suffix in ("md", "html")}
    paths = {suffix: out / "reviews" / str(found.last) / f"review.{suffix}" for suffix in pages}
    for suffix, content in pages.items():
        atomic.write(paths[suffix], content, durable=False)
    return paths
