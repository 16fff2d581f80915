"""Renders the templates, and writes a day's report."""

import re
from contextlib import ExitStack, suppress
from datetime import date
from pathlib import Path
from typing import Self

import jinja2
import msgspec
from jinja2.bccache import Bucket
from markupsafe import Markup

from reportgen import atomic, words
from reportgen.config.project import Project
from reportgen.errors import UsageError
from reportgen.model import Report
from reportgen.model.encoding import as_json
from reportgen.render import charts, markup
from reportgen.report import measures

_PACKAGE = Path(__file__).parent.parent
BUILT_IN = [_PACKAGE / "templates", _PACKAGE.parent / "templates"]  # in a wheel, and in a checkout


class _Compiled(jinja2.FileSystemBytecodeCache):
    """Compiling the templates takes longer than a small run's checks. A cache that fails is done without."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


class Renderer:
    """A template in the user's folder takes the place of the built-in one, which it can extend as `built-in/NAME`."""

    def __init__(self, overrides: Path | None = None) -> None:
        if overrides and not overrides.is_dir():
            raise UsageError(f"templates: there is no folder {overrides}")
        built_in = jinja2.FileSystemLoader(next(folder for folder in BUILT_IN if folder.is_dir()))
        own = [jinja2.FileSystemLoader(overrides)] if overrides else []
        self._html = jinja2.Environment(
            loader=jinja2.ChoiceLoader([*own, built_in, jinja2.PrefixLoader({"built-in": built_in})]),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        with suppress(OSError, RuntimeError):
            self._html.bytecode_cache = _Compiled(pattern="reportgen-%s.cache")  # in a folder of the user's alone
        self._html.filters |= {
            "number": words.number,
            "counted": words.count,
            "heading": words.heading,
            "listed": words.listed,
            "sentence": words.sentence,
            "anchor": anchor,
            "chart": charts.chart,
            "rule_score": measures.score,
            "rule_blend": measures.blend,
            "address": markup.markdown_address,
            "code": markup.markdown_code,
            "prose_html": markup.prose_html,
            "prose_markdown": markup.prose_markdown,
        }
        self._markdown = self._html.overlay(autoescape=False, finalize=_as_markdown)

    @classmethod
    def of(cls, project: Project) -> Self:
        return cls(project.path(project.config.templates) if project.config.templates else None)

    def render(self, template: str, **values: object) -> str:
        """Every value is escaped: for Markdown in a template whose name has `.md`, and otherwise for HTML."""
        try:
            return (self._markdown if ".md" in template else self._html).get_template(template).render(values)
        except jinja2.TemplateSyntaxError as error:
            raise UsageError(f"{error.filename}:{error.lineno}: {error.message}") from error
        except (jinja2.TemplateError, ArithmeticError, TypeError, ValueError) as error:
            raise UsageError(f"the template {template} cannot be rendered: {error}") from error

    def markdown(self, report: Report) -> str:
        return self.render("report.md.j2", report=report)

    def html(self, report: Report) -> str:
        return self.render("report.html.j2", report=report)


def _as_markdown(value: object) -> str:
    return str(value) if isinstance(value, Markup) else markup.markdown_text(value)


def anchor(name: str) -> str:
    """An id that no other name shares."""
    return "p-" + re.sub(r"[^A-Za-z0-9_]", lambda match: f"-{ord(match[0]):x}-", name)


def write(report: Report, out: Path, renderer: Renderer) -> None:
    """All three are on the disk before any is replaced, and report.json lands last."""
    pages = {"md": renderer.markdown(report), "html": renderer.html(report)}
    contents = {"json": as_json(report)} | {suffix: page.encode(errors="replace") for suffix, page in pages.items()}
    with ExitStack() as drafts:
        for suffix, content in contents.items():
            draft = drafts.enter_context(atomic.replacing(out / str(report.date) / f"report.{suffix}", durable=False))
            draft.write(content)
            draft.flush()


def read(out: Path, day: date) -> Report:
    path = out / str(day) / "report.json"
    try:
        return msgspec.json.decode(path.read_bytes(), type=Report)
    except FileNotFoundError:
        raise UsageError(f"there is no report for {day} in {out}") from None
    except msgspec.DecodeError as error:
        raise UsageError(f"{path} cannot be read: {error}") from error
