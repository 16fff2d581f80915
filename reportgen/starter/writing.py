"""The text of checks.yaml and notes.yaml."""

import json
import re
from collections.abc import Mapping, Sequence

from reportgen.starter.draft import Draft

COMMENT_AT = 52
WIDTH = 120
_ORDER = ("source", "day", "schedule", "lag_days", "max_empty_days", "freshness", "volume", "uniqueness", "sensitive")
_EXAMPLES = {"day": "COLUMN", "freshness": '{column: COLUMN, due: "06:00"}', "uniqueness": "{key: [COLUMN]}"}
_HEADING = """\
# Written by `reportgen init`. Each comment says why a setting was chosen: correct any that is wrong.
# `reportgen validate` checks this file, and `reportgen backtest` shows how often it would have raised an alarm.
"""
_FURTHER = """
# Freshness, volume and nulls are checked for every pipeline. A pipeline may also take:
#   domain: Sales                      the name that readers know it by
#   depends_on: [other_pipeline]       it is no more reliable than these
#   reconciliation: {sum: amount, against: {source: ledger.csv, day: date, sum: total}}
"""
_NOTES = """\
# What no check can know. To add a note, take the `# ` off its lines and fill it in.

# Disagreements over what a number means, shown until they have `resolved: DATE`.
disputes:
#   - {title: What counts as an active customer, owner: TEAM, opened: DAY}

# What someone has taken on, shown until it has `done: DATE`.
actions:
#   - {action: Reload the missing day, owner: TEAM, due: DAY, pipeline: NAME}

# The cause and fix of a problem, shown with its pipeline on that day.
incidents:
#   - {pipeline: NAME, date: DAY, cause: The export ran twice, fix: Removed the second load}

# Takes a known fault one step down (stop to warn, warn to watch), through `until`.
waivers:
#   - {pipeline: NAME, check: volume, up_to: 40%, until: DAY, owner: TEAM, reason: A planned pause}

# Days to keep out of the baselines; or `from: DATE`, after a real change of level.
baselines:
#   - {pipeline: NAME, exclude: [DAY]}
"""


def plain(comment: str) -> str:
    """A name from the data must not end its comment."""
    return "".join(character if character.isprintable() else " " for character in comment)


def flow(value: object) -> str:
    """On one line."""
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{flow(key)}: {flow(each)}' for key, each in value.items())}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(flow, value))}]"
    if not isinstance(value, str):
        return json.dumps(value)
    is_plain = re.fullmatch(r"(?:\w|\.*/)[\w./*=%-]*", value) and value.lower() != "null"
    return value if is_plain else json.dumps(value, ensure_ascii=not value.isprintable())


def checks(top: Mapping[str, object], reasons: Mapping[str, str], drafts: Sequence[Draft], left_out: list[str]) -> str:
    lines = [_HEADING]
    for key, value in top.items():
        if isinstance(value, Mapping) and key in ("domains", "connections"):
            lines += [_line(f"{key}:", reasons.get(key)), *(f"  {flow(k)}: {flow(v)}" for k, v in value.items())]
        else:
            lines.append(_line(f"{key}: {flow(value)}", reasons.get(key)))
    if "holidays" not in top:
        lines.append(_line("# holidays: US", "keeps a country's holidays out of the baselines"))
    lines += ["", "pipelines:"]
    for draft in drafts:
        lines += [*_pipeline(draft), ""]
    lines += [f"# Left out, since it could not be read: {plain(name)}" for name in left_out]
    return "\n".join(lines).rstrip() + "\n" + _FURTHER


def _pipeline(draft: Draft) -> list[str]:
    source = draft.source["path"] if draft.source.keys() == {"path"} else draft.source
    settings = {"source": source} | draft.settings
    lines = [f"  {flow(draft.name)}:", *(f"    # Confirm this: {plain(guess)}." for guess in draft.guesses)]
    for key in dict.fromkeys([*_ORDER, *settings]):
        if key in settings:
            lines.append(_line(f"    {key}: {flow(settings[key])}", draft.reasons.get(key)))
        elif key in draft.reasons:
            lines.append(_line(f"    # {key}: {_EXAMPLES.get(key, '{tolerance: auto}')}", draft.reasons[key]))
    return lines


def _line(text: str, comment: str | None) -> str:
    beside = f"{text:<{COMMENT_AT - 2}}  # {plain(comment)}" if comment else text
    if comment and len(beside) > WIDTH:
        return f"{' ' * (len(text) - len(text.lstrip()))}# {plain(comment)}\n{text}"
    return beside


def notes(pipeline: str, day: object) -> str:
    return _NOTES.replace("DAY", str(day)).replace("NAME", flow(pipeline))
