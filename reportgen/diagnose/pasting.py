"""Turns a statement that ran here into one that runs when it is pasted, after this process has gone."""

import re
import shutil
from pathlib import Path

from reportgen.checks.subject import Subject
from reportgen.diagnose.causes import session_of
from reportgen.diagnose.explanation import Query
from reportgen.sources.sql import identifier, literal

LOCAL = "DuckDB"
_TOKENS = re.compile(r"""--[^\n]*|"(?:[^"]|"")*"|'(?:[^']|'')*'""")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Paster:
    """A file that DuckDB cannot read as it stands is read from a scratch copy, which is then kept in `folder`."""

    def __init__(self, subject: Subject, folder: Path) -> None:
        self.session, self.folder = session_of(subject), folder
        self.may_keep = not subject.pipeline.sensitive
        shutil.rmtree(folder, ignore_errors=True)

    def query(self, label: str, sql: str, connection: str | None = None) -> Query:
        if connection:
            return Query(label=label, engine=connection, sql=_printable(sql))
        scratch, note = self.session.engine.scratch, ""
        if copies := [path for path in scratch.iterdir() if path.is_file() and literal(str(path)) in sql]:
            if not self.may_keep:
                note = "It reads a converted copy of the source, which is not kept where columns are sensitive."
                return Query(label=label, engine=LOCAL, sql=None, note=note)
            note = "It reads a converted copy of the source, which is kept until this pipeline is next explained."
        for path in copies:
            sql = sql.replace(literal(str(path)), literal(str(self._kept(path))))
        attached = self.session.query("SELECT database_name, path FROM duckdb_databases() WHERE path IS NOT NULL")
        setup = [
            f"ATTACH IF NOT EXISTS {literal(path)} AS {identifier(name)} (READ_ONLY, TYPE duckdb);"
            for name, path in attached
            if f"{identifier(name)}.".lower() in sql.lower()
        ]
        setup += ["SET TimeZone = 'UTC';"] if "TIMESTAMPTZ" in sql else []
        return Query(label=label, engine=LOCAL, sql="\n".join([*setup, _printable(sql)]), note=note)

    def _kept(self, path: Path) -> Path:
        kept = self.folder / path.name
        if not kept.exists():
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            shutil.copyfile(path, kept)
        return kept


def _printable(sql: str) -> str:
    """A terminal drops the control characters in a string, so they are spelled out."""

    def spelled(token: re.Match[str]) -> str:
        if not token[0].startswith("'") or not _CONTROL.search(token[0]):
            return token[0]
        text = _CONTROL.sub(lambda found: f"' || chr({ord(found[0])}) || '", token[0])
        return f"""({text.removeprefix("'' || ")})"""

    return f"{_TOKENS.sub(spelled, sql).strip()};"
