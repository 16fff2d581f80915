"""Writes a first checks.yaml and notes.yaml for the user's own data. It never overwrites."""

import fnmatch
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time
from pathlib import Path
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from reportgen.checks.coverage import BASELINE_REACH
from reportgen.config.calendar import Holiday
from reportgen.config.checks import Tolerance, Volume
from reportgen.config.notes import Notes
from reportgen.config.project import Project, load
from reportgen.config.settings import Config, Pipeline
from reportgen.config.source import Day, Source
from reportgen.config.values import Duration, Secret, Zone
from reportgen.errors import CannotCheck, ConfigError, UsageError
from reportgen.jobs.backtest import Replay
from reportgen.jobs.losses import trial
from reportgen.jobs.subjects import Sources
from reportgen.schedule import DAY
from reportgen.sources.engine import Engine, Session
from reportgen.sources.opening import Opener
from reportgen.sources.table import Table
from reportgen.starter import finding, writing
from reportgen.starter.draft import Draft, unique
from reportgen.starter.study import Study
from reportgen.state.receipts import Found
from reportgen.words import count

MOST_TABLES = 500
TIME_LIMIT = Duration(minutes=5)  # for each table
TRIAL_DAYS = 182
FEWEST_LEARNED = 10  # days
LOSSES = (20, 50)  # percent
TOO_FEW = "too few days to try a learned band on, so ±25% holds"
NOTES = "notes.yaml"


@dataclass
class Init:
    """What is asked for, and then what was found."""

    config: Path
    as_of: datetime
    zone: Zone
    holidays: tuple[Holiday, ...] = ()
    tables: Sequence[str] = ()  # patterns that choose among a database's tables
    drafts: dict[str, Draft] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # with the reason
    advice: list[str] = field(default_factory=list)
    written: list[Path] = field(default_factory=list)
    latest: date | None = None  # the newest day in any table
    _connections: dict[str, Secret] = field(default_factory=dict)
    _top: dict[str, object] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        return Path(os.path.abspath(self.config)).parent  # noqa: PTH100 - `resolve` would follow links

    def run(self, paths: Sequence[str], dbt: Path | None = None) -> None:
        if os.path.lexists(self.config):
            raise UsageError(f"{self.config} exists, and init never overwrites; name another file with -c")
        self.folder.mkdir(parents=True, exist_ok=True)
        if dbt:
            self._from_dbt(dbt)
        if paths:
            with Engine(self.folder) as engine:
                self._study_all(self._find(paths, engine), engine)
        if not self.drafts:
            reasons = "".join(f"\n  {name}: {why}" for name, why in self.left_out.items())
            raise UsageError(f"found no table {'that can be read:' if reasons else 'there'}{reasons}")
        self._write()

    def _from_dbt(self, target: Path) -> None:
        from reportgen.evidence.dbt.drafting import draft

        pipelines, self._top, self.advice = draft(target, self.folder)
        self.drafts = {name: Draft(name, {}, settings=settings) for name, settings in pipelines.items()}

    def _find(self, paths: Sequence[str], engine: Engine) -> list[Draft]:
        urls = [path for path in paths if "://" in path and not path.startswith("s3://")]
        found: list[Draft] = []
        with engine.session(TIME_LIMIT) as session:
            for draft in finding.in_files([path for path in paths if path not in urls], self.folder):
                try:
                    found += finding.tables_in(draft, self.folder, session)
                except (CannotCheck, OSError) as error:
                    self.left_out[draft.source["path"]] = getattr(error, "strerror", None) or str(error)
            for url in urls:
                try:
                    found += finding.on_server(*self._connection(url), session)
                except CannotCheck as error:
                    raise UsageError(str(error)) from None
        found = [draft for draft in found if self._is_wanted(draft.source.get("table"))]
        if len(found) > MOST_TABLES:
            raise UsageError(f"found {len(found):,} tables, and the limit is {MOST_TABLES}; name fewer, or use --table")
        return found

    def _is_wanted(self, table: str | None) -> bool:
        names = [table.lower(), table.lower().rpartition(".")[2]] if table else []
        return not names or not self.tables or any(fnmatch.filter(names, wanted.lower()) for wanted in self.tables)

    def _connection(self, url: str) -> tuple[str, Secret]:
        """Only a URL that can hold no secret is written out."""
        written = self._top.setdefault("connections", {})
        assert isinstance(written, dict)
        name = unique("warehouse", written)
        if variable := next((key for key, value in sorted(os.environ.items()) if value == url and key != "_"), None):
            written[name] = f"${{{variable}}}"
        elif re.fullmatch(r"[\w+]+://([\w.-]+@)?[\w.-]*(:\d{1,5})?(/[\w./-]*)?", url):
            written[name] = url
        else:
            written[name] = f"${{{name.upper()}_URL}}"
            self.advice.append(f"The URL may hold a secret, so it is not in the file: set {name.upper()}_URL to it.")
        self._connections[name] = Secret(url)
        return name, self._connections[name]

    def _study_all(self, found: list[Draft], engine: Engine) -> None:
        for draft in found:
            with engine.session(TIME_LIMIT) as session:
                opener = Opener(session, self.folder, ZoneInfo(self.zone), None, self._connections)
                for study in self._studies(draft, opener):
                    self._study(study, session)

    def _studies(self, draft: Draft, opener: Opener) -> Iterator[Study]:
        study = Study(draft, opener, self.as_of.date(), self.holidays)
        for each in [draft] if not draft.if_alike or study.is_one_table() else draft.if_alike:
            yield Study(each, opener, self.as_of.date(), self.holidays)

    def _study(self, study: Study, session: Session) -> None:
        draft = study.draft
        try:
            if (pipeline := study.run()) and study.span:
                self.latest = max(study.span[1], self.latest or date.min)
                self._choose_tolerance(draft, pipeline, *study.span, session)
        except CannotCheck as error:
            if not draft.doubtful:
                where = (draft.source.get(key) for key in ("path", "table", "sheet"))
                self.left_out[", ".join(filter(None, where))] = str(error)
            return
        if study.is_table or not draft.doubtful:
            name = f"{draft.place}_{draft.name}" if draft.place and draft.name in self.drafts else draft.name
            draft.name = unique(name or "data", self.drafts)
            self.drafts[draft.name] = draft

    def _choose_tolerance(self, draft: Draft, pipeline: Pipeline, first: date, latest: date, session: Session) -> None:
        zone, trials = ZoneInfo(self.zone), {}
        opened: dict[tuple[Source, Day], Table] = {}  # so that both trials share one count
        # Neither check has much to go by in the first weeks, and the newest day may not be over.
        days = min(TRIAL_DAYS, (latest - first).days - BASELINE_REACH)
        if days < FEWEST_LEARNED:
            draft.reasons.setdefault("volume", TOO_FEW)
            return
        moments = tuple(datetime.combine(latest - DAY * back, time.max, zone) for back in range(days, 0, -1))
        for tolerance in ("25%", "auto"):
            limits = replace(pipeline.volume or Volume(), tolerance=Tolerance.parse(tolerance))
            tried = replace(pipeline, volume=limits, lag_days=0, nulls=None, freshness=None)
            config = Config(pipelines={"": tried}, timezone=self.zone, connections=self._connections)
            project = Project(config, Notes(), self.folder)
            sources = Sources(project, "", session, cached=False)
            sources.opened = opened
            trials[tolerance] = trial(sources, Replay(project, moments, Found({}, [])), LOSSES)
        fixed, auto = trials.values()
        if auto.learned < FEWEST_LEARNED:
            draft.reasons.setdefault("volume", TOO_FEW)
            return
        told = (
            f"{name} gave {count(len(each.alarms), 'alarm')} and caught {each.caught[LOSSES[0]] / each.days:.0%}"
            for name, each in (("auto", auto), ("25%", fixed))
        )
        reason = f"over {auto.days} days, {next(told)} of trial {LOSSES[0]}% losses; {next(told)}"
        chosen = {"tolerance": "auto" if auto.beats(fixed) else "25%"}
        draft.set("volume", draft.settings.get("volume", {}) | chosen, reason)

    def _write(self) -> None:
        notes, drafts = self.config.with_name(NOTES), list(self.drafts.values())
        top: dict[str, object] = {"title": "Data quality", "timezone": str(self.zone)}
        top |= {"holidays": self.holidays[0] if len(self.holidays) == 1 else self.holidays} if self.holidays else {}
        reasons = {"timezone": "the business day; times with no offset are read in it"}
        text = writing.checks(top | self._top, reasons, drafts, list(self.left_out))
        with_notes = writing.checks(top | {"notes": NOTES} | self._top, reasons, drafts, list(self.left_out))
        if notes == self.config:
            raise UsageError(f"{NOTES} is the name of the notes; choose another for -c")
        if not os.path.lexists(notes):
            self._require_valid(text)
            self._create(self.config, with_notes)
            self._create(notes, writing.notes(drafts[0].name, self.as_of.date()))
            return
        try:
            self._require_valid(with_notes)
        except ConfigError:
            self._require_valid(text)
            self.advice.append(f"{notes} does not fit these pipelines, so it is left as it is and not used.")
            self._create(self.config, text)
        else:
            self._create(self.config, with_notes)

    def _require_valid(self, text: str) -> None:
        with tempfile.TemporaryDirectory(prefix=".reportgen-", dir=self.folder) as name:
            path = Path(name) / self.config.name
            path.write_text(text.replace(f"\nnotes: {NOTES}", f"\nnotes: ../{NOTES}", 1), encoding="utf-8")
            load(path)

    def _create(self, path: Path, text: str) -> None:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
        self.written.append(path)
