"""Turns a manifest into the settings of a checks.yaml."""

import math
import os
import re
from collections import Counter
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from reportgen.errors import CannotCheck, UsageError
from reportgen.evidence.dbt.artifacts import Manifest, Node, load

Settings = dict[str, Any]
CONNECTION, VARIABLE = "warehouse", "WAREHOUSE_URL"
_URLS = {"postgres": "postgresql://USER:PASSWORD@HOST/DATABASE", "trino": "trino://USER@HOST:PORT/CATALOG"}
_DAY = timedelta(days=1)


class Draft(NamedTuple):
    pipelines: dict[str, Settings]
    top: Settings  # the keys beside `pipelines`
    advice: list[str]  # what is left for the user to do


def draft(target: Path, folder: Path) -> Draft:
    """`target` is dbt's folder of artifacts, or its manifest. Paths are written relative to `folder`."""
    target = target.parent if target.name == "manifest.json" else target
    try:
        manifest = load(target / "manifest.json", Manifest)
        names = _names(manifest)
    except CannotCheck as error:
        raise UsageError(f"{target}: {error}; `dbt parse` writes one") from error
    if not names:
        raise UsageError(f"{target}: the manifest has no models, seeds, snapshots or sources")
    warehouse = _Warehouse(manifest.metadata.adapter_type or "", target.resolve().parent, folder)
    nearest: dict[str, list[str]] = {}  # the pipelines that stand for a node: itself, or an ephemeral one's parents
    pipelines: dict[str, Settings] = {}
    domains: dict[str, Settings] = {}
    owners = {group.name: str(group.owner or "") for group in (manifest.groups or {}).values()}
    for key, node in manifest.data.items():
        parents = list(dict.fromkeys(name for parent in manifest.parents(node) for name in nearest[parent]))
        nearest[key] = [names[key]] if key in names else parents
        if key in names:
            group = node.group or node.config.group
            settings = {"source": warehouse.source(node), "dbt": key, "domain": group, "depends_on": parents}
            pipelines[names[key]] = {name: value for name, value in settings.items() if value}
            pipelines[names[key]] |= _checks(node, manifest.tests[key], warehouse.readable)
            if isinstance(owner := owners.get(group or "") or node.all_meta.get("owner"), str):
                domains[group or names[key]] = {"owner": owner}
    for exposure in manifest.exposures.values():
        for name in (name for parent in manifest.parents(exposure) for name in nearest[parent]):
            _expose(domains.setdefault(pipelines[name].get("domain", name), {}), exposure)
    top = {"dbt": _relative(target, folder), "connections": warehouse.connections, "domains": domains}
    return Draft(pipelines, {key: value for key, value in top.items() if value}, warehouse.advice)


def _names(manifest: Manifest) -> dict[str, str]:
    def plain(node: Node) -> str:
        return "_".join(filter(None, [node.source_name, node.name, "" if node.version is None else f"v{node.version}"]))

    names = {key: plain(node) for key, node in manifest.data.items() if node.is_relation}
    taken = Counter(name.casefold() for name in names.values())
    return {key: name if taken[name.casefold()] == 1 else key.replace(".", "_") for key, name in names.items()}


def _expose(domain: Settings, exposure: Node) -> None:
    label = exposure.label or exposure.name
    if label not in domain.setdefault("affects", []):
        domain["affects"].append(label)
    if exposure.url and exposure.url.lower().startswith(("http://", "https://")):
        domain.setdefault("links", {})[label] = exposure.url


def _checks(node: Node, tests: dict[str, Node], readable: bool) -> Settings:
    if not readable:
        return {"freshness": "off", "volume": "off", "nulls": "off"}
    # A test of some rows only, or one that merely warns, is not a promise about the table.
    firm = [
        (test.test_metadata.name, test.column_name, test.test_metadata.kwargs.get("combination_of_columns"))
        for test in tests.values()
        if test.test_metadata
        and not test.config.where
        and (test.config.severity or "error").lower() == "error"
        and (test.config.error_if or "!=0").replace(" ", "") in ("!=0", ">0")
    ]
    filled = [column for name, written, _ in firm if name == "not_null" and (column := _column(written))]
    keys = [[_column(written)] for name, written, _ in firm if name == "unique"]
    keys += [list(map(_column, several)) for name, _, several in firm if name.startswith("unique_comb") and several]
    settings = _freshness(node)
    if keys := [key for key in keys if all(key)]:
        settings["uniqueness"] = {"key": max(keys, key=lambda key: set(key) <= set(filled))}
    if filled:
        settings["nulls"] = {"columns": list(dict.fromkeys(filled))}
    return settings


def _column(written: object) -> str | None:
    """None for an SQL expression, which dbt takes in place of a column."""
    found = re.fullmatch(r'([^\W\d]\w*)|"([^"]+)"', written.strip()) if isinstance(written, str) else None
    return (found[1] or found[2]) if found else None


def _freshness(node: Node) -> Settings:
    """With no column of its own to tell its age, a table is as fresh as dbt's results say."""
    column, limit = _column(node.loaded_at_field or node.config.loaded_at_field), node.promised and node.promised.limit
    if not column or not limit:
        return {"freshness": "off"}
    if limit < _DAY:
        minutes = limit.seconds // 60
        age = f"{minutes}m" if minutes % 60 else f"{minutes // 60}h"
        return {"schedule": "hourly", "freshness": {"column": column, "max_age": age}}
    return {"lag_days": min(366, math.ceil(limit / _DAY)), "freshness": {"column": column}}


def _relative(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()


class _Warehouse:
    """Where the tables are. The manifest names them, and only dbt's profile says how to reach them."""

    def __init__(self, adapter: str, project: Path, folder: Path) -> None:
        self.adapter, self.project, self.folder = adapter, project, folder
        self.readable = adapter in ("duckdb", *_URLS)
        self.connections = {} if adapter == "duckdb" else {CONNECTION: f"${{{VARIABLE}}}"}
        self.advice = [f"Set {VARIABLE} to {_URLS[adapter]}."] if adapter in _URLS else []
        if not self.readable:
            self.advice.append(f"reportgen cannot read {adapter} tables, so each is judged by dbt's results alone.")
        self._files: dict[str, str] = {}

    def source(self, node: Node) -> Settings:
        parts = [node.database if self.adapter not in ("duckdb", "postgres") else None, node.schema, node.table]
        zone = {"timezone": "UTC"} if node.promised else {}  # as dbt reads a time with no offset
        if self.adapter != "duckdb":
            table = ".".join(part if re.fullmatch(r"\w+", part) else f'"{part}"' for part in parts if part)
            return {"connection": CONNECTION, "table": table, **zone}
        location = str(node.all_meta.get("external_location", "")) if node.resource_type == "source" else ""
        for name, value in (("name", node.name), ("identifier", node.table), ("schema", node.schema or "")):
            location = location.replace(f"{{{name}}}", value)
        if found := re.fullmatch(r"\w+\(\s*'([^']+)'.*|'?([^'()]+)'?", location, re.DOTALL):
            path = found[1] or found[2]
            return {"path": path if "://" in path else _relative(self.project / path, self.folder), **zone}
        return {"path": self._file(node.database or "dev"), "table": ".".join(filter(None, parts)), **zone}

    def _file(self, database: str) -> str:
        """dbt-duckdb names a database after its file."""
        if database not in self._files:
            paths = [self.project / Path(path).expanduser() for path in self._profile_paths()]
            known = [*(path for path in paths if path.stem == database), self.project / f"{database}.duckdb"]
            path = next((path for path in known if path.exists()), known[0])
            self._files[database] = _relative(path, self.folder)
            if not path.exists():
                self.advice.append(f"There is no {self._files[database]}: run dbt, or correct each source's `path`.")
        return self._files[database]

    def _profile_paths(self) -> list[str]:
        """Nothing else is taken from the profiles, which may hold passwords."""
        places = [os.environ.get("DBT_PROFILES_DIR"), self.project, Path.home() / ".dbt"]
        found = []
        for place in filter(None, places):
            with suppress(OSError, yaml.YAMLError, AttributeError, TypeError):
                profiles = yaml.safe_load((Path(place) / "profiles.yml").read_bytes())
                outputs = [output for profile in profiles.values() for output in profile.get("outputs", {}).values()]
                found += [each.get("path") for output in outputs for each in (output, *output.get("attach", ()))]
        return [path for path in found if isinstance(path, str)]
