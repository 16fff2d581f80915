"""Dates and times in any spelling that has one reading."""

import re
from functools import cache

from reportgen.config.source import Source
from reportgen.sources.clock import ClockKind
from reportgen.sources.layout import Layout
from reportgen.sources.spelling.survey import Survey
from reportgen.sources.sql import literal, literals

_ISO_DAY = r"\d{4}-\d\d-\d\d"
_ISO_TIME = _ISO_DAY + r"[T ]\d\d:\d\d:\d\d(\.\d+)?"
ISO = {"date": _ISO_DAY, "naive": _ISO_TIME, "aware": _ISO_TIME + r"(Z|[+-]\d\d(:\d\d)?)"}
_ISO_TYPES = {"date": "DATE", "naive": "TIMESTAMP", "aware": "TIMESTAMPTZ"}

_OFFSET = r"Z|UTC|GMT|(?:UTC|GMT)?\s*[+-]\d\d?(?::?\d\d)?"
_TIME = rf"(?i)(?:T|,?\s+(?:at\s+)?)(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\p{{Zs}}*[ap]m)?)\s*({_OFFSET})?\s*$"
_CLOCK = r"\d\d?:\d\d(:\d\d([.,]\d+)?)?"
_IN_DIGITS = r"\d\d[-/.]\d\d[-/.]\d{4}"
_QUICK = re.compile(r"0([-/.])0\1Y( 0:0(:0)?( [AP]M)?)?")
_TIME_FORMATS = ["%H:%M:%S", "%H:%M", "%H:%M:%S.%n", "%I:%M:%S%p", "%I:%M%p", "%I:%M:%S.%n%p"]
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_WORD_STEPS = [
    (r"^\s*(mon|tue|wed|thu|fri|sat|sun)[a-z]*", ""),
    (r"(\d)(st|nd|rd|th)\b", r"\1"),
    (rf"({_MONTHS})[a-z]*", r" \1 "),
    (r"[-/.,\s\p{Zs}年月日]+", " "),
]
# %Y takes any number of digits, so each format with %y comes before its twin.
_ONE_READING = ["%d %b %y", "%d %b %Y", "%b %d %y", "%b %d %Y", "%Y %m %d", "%Y %b %d", "%Y%m%d"]
_BY_ORDER = {"dmy": ["%d %m %y", "%d %m %Y"], "mdy": ["%m %d %y", "%m %d %Y"], "ymd": ["%y %m %d"]}
_MIGHT_BE_A_DATE = (
    rf"(?i)^\s*([a-z]{{3,9}}\W+)?(\d{{1,4}}\W+\d\d?\W+\d|(19|20)\d{{6}}(\D|$)|(\d{{1,4}}\w*\W*)?({_MONTHS})\w*\W+\d)"
)
_SERIAL = r"[3-6]\d{4}(\.\d+)?"  # a spreadsheet's count of days, 1982 to 2091
_EPOCH = r"[12]\d{9}(\d{3}){0,3}(\.\d+)?"  # seconds since 1970, or milli-, micro- or nanoseconds
# Spellings that are first turned into a usual one.
_ODD = [
    (r"^((?:19|20)\d\d)(\d\d)(\d\d)[T_ ]?(\d\d)(\d\d)(\d\d)([.Z+-].*)?$", r"\1-\2-\3 \4:\5:\6\7"),  # ISO's basic form
    (r"^((?:19|20)\d{6})\.0$", r"\1"),  # pandas, in a column of whole numbers that has a gap
    (r"^(\d\d[A-Z]{3}\d+):(\d)", r"\1 \2"),  # SAS
    (r"^(\d+-\w+-\d+)[ -](\d\d)\.(\d\d)\.(\d\d)", r"\1 \2:\3:\4"),  # Oracle and Db2
    (r"^([A-Z][a-z]{2} [A-Z][a-z]{2} +\d+) ([\d:]{8}(?: UTC| GMT| [+-]\d{4})?) (\d{4})$", r"\1 \3 \2"),  # C and Java
    (r"([+-]\d\d:\d\d|Z)\[[\w/+-]+\]$", r"\1"),  # Java, with the zone after its offset
]
_IS_ODD = literal("|".join(pattern for pattern, _ in _ODD))


def _usual(text: str) -> str:
    for pattern, replacement in _ODD:
        text = f"regexp_replace({text}, {literal(pattern)}, {literal(replacement)})"
    return text


def _words(text: str) -> str:
    """The date without its time, as lower-case words with one space between them."""
    text = f"lower(regexp_replace({text}, {literal(_TIME)}, ''))"
    for pattern, replacement in _WORD_STEPS:
        text = f"regexp_replace({text}, {literal(pattern)}, {literal(replacement)}, 'g')"
    return f"trim({text})"


def _parse(text: str, formats: list[str]) -> str:
    return f"try_strptime({_words(text)}, {literals(formats)})"


def _epoch_micros(text: str) -> str:
    return f"TRY_CAST(rpad(left(replace({text}, '.', ''), 16), 16, '0') AS BIGINT)"


def _is_iso(text: str, kind: str) -> str:
    quick = f"length({text}) = 10" if kind == "date" else f"length({text}) > 18 AND {text} LIKE '____-%'"
    return f"{quick} AND regexp_full_match({text}, '{ISO[kind]}')"


def iso_reading(text: str, example: str) -> tuple[str, ClockKind] | None:
    """If the example is in an ISO form: the value, or NULL for whatever is not in that same form."""
    for kind in ("date", "naive", "aware"):
        if re.fullmatch(ISO[kind], example):
            return f"CASE WHEN {_is_iso(text, kind)} THEN TRY_CAST({text} AS {_ISO_TYPES[kind]}) END", kind
    return None


def shape_sql(text: str, missing: str) -> str:
    """Sorts values cheaply into few groups: a class outright, or `?` and a shape whose example gets classified."""
    iso = " ".join(f"WHEN {_is_iso(text, form)} THEN '{form}:'" for form in ISO)
    return rf"""CASE {iso} WHEN {missing} THEN NULL
        WHEN regexp_full_match({text}, '{_IN_DIGITS} [012]\d:[0-5]\d(:[0-5]\d)?') THEN '?' || left({text}, 11)
        WHEN regexp_matches({text}, {_IS_ODD}) THEN '?odd' || regexp_replace({_usual(text)}, '{_CLOCK}', ':')
        WHEN regexp_matches({text}, '{_MIGHT_BE_A_DATE}')
            THEN '?' || regexp_replace({text}, '{_CLOCK}', ':')
        WHEN regexp_full_match({text}, '{_SERIAL}') THEN 'serial:'
        WHEN regexp_full_match({text}, '{_EPOCH}')
            THEN CASE WHEN {_epoch_micros(text)} % 86400000000 = 0 THEN 'midnight:' ELSE 'epoch:' END
        ELSE 'other:000' END"""


def class_sql(text: str) -> str:
    """A value's form, then whether it fits each order of day, month and year."""
    odd = f"CASE WHEN regexp_matches({text}, {_IS_ODD}) THEN 'odd+' ELSE '' END"
    return f"{odd} || list_transform([{_usual(text)}], lambda usual: {_class_sql('usual')})[1]"


def _class_sql(text: str) -> str:
    dmy, mdy, ymd = (_parse(text, formats) for formats in _BY_ORDER.values())
    year_first = rf"(regexp_matches({text}, '^\s*\d\d-\d\d-\d\d') AND {ymd} IS NOT NULL)"
    return rf"""CASE WHEN regexp_extract({text}, {literal(_TIME)}, 2) <> '' THEN 'offset+'
            WHEN regexp_matches({text}, {literal(_TIME)}) THEN 'time+' ELSE '' END
        || CASE WHEN year({_parse(text, _ONE_READING)}) >= 1900 OR ({dmy} = {mdy} AND NOT {year_first}) THEN 'spelled:'
            ELSE CASE WHEN regexp_matches({text}, '^\s*\d+\.') THEN 'dotted:' ELSE 'ordered:' END
            || CAST({dmy} IS NOT NULL AS INT) || CAST({mdy} IS NOT NULL AS INT) || CAST({year_first} AS INT) END"""


def summarise(classes: dict[str, str], source: Source, layout: Layout) -> Survey:
    """`classes` maps each class found to one of its values."""
    found = [(*name.split(":"), example) for name, example in sorted(classes.items())]
    forms = tuple(sorted({part for form, _, _ in found for part in form.split("+")}))
    ordered = [(form, fits, example) for form, fits, example in found if "1" in fits]
    orders = tuple(order for i, order in enumerate(_BY_ORDER) if all(fits[i] == "1" for _, fits, _ in ordered))
    if source.date_format:
        first = re.findall(r"%-?([dmbByY])", source.date_format)[:1]
        orders = ("dmy",) if first == ["d"] else ("ymd",) if first == ["y"] else ("mdy",)
    elif ordered and "dmy" in orders and all(form.endswith("dotted") for form, _, _ in ordered):
        orders = ("dmy",)  # nowhere is 08.04.2026 written for the fourth of August
    complete = all(fits != "000" for _, fits, _ in found)
    shapes = (re.sub(r"\d\d?", "0", re.sub(r"\d{4}", "Y", example)).replace("PM", "AM") for *_, example in found)
    shape = max(filter(_QUICK.fullmatch, shapes), default="")
    return Survey(forms, orders, ordered[-1][2] if ordered else None, complete, shape)


@cache
def reading(text: str, survey: Survey, order: str, stated: str | None, zone: str) -> tuple[str, ClockKind]:
    """The value, or NULL for what is no date. Where some values have an offset, the others are in `zone`."""
    forms = set(survey.forms)
    for kind in ("date", "naive", "aware"):
        if forms <= {kind} and not (stated and re.search(r"%Y.%d", stated)):
            return f"TRY_CAST(nullif({text}, '') AS {_ISO_TYPES[kind]})", kind  # nullif: see `numbers.reading`
    if stated and "%Z" in stated:  # an abbreviation such as BST or CST stands for several zones
        named = f"regexp_matches({text}, '[A-Za-z]/[A-Z]|UTC|GMT')"
        return f"CASE WHEN {named} THEN try_strptime(trim({text}), {literal(stated)}) END", "aware"
    if "odd" in forms and not stated:
        text = _usual(text)
    if stated:
        forms -= {"serial", "epoch", "midnight"}  # the stated format says what a run of digits means
    has_time = bool(forms & {"naive", "aware", "time", "offset", "serial", "epoch"})
    wall = _wall_time(text, forms, order, stated, has_time)
    if survey.shape and not stated and order != "ymd":
        wall = f"coalesce({_quickly(text, survey.shape, order)}, {wall})"
    if stated and "%z" in stated:
        return f"try_strptime(trim({text}), {literal(stated)})", "aware"
    if not forms & {"aware", "offset", "epoch"}:
        return (wall, "naive") if has_time or re.search("%[HI]", stated or "") else (f"CAST({wall} AS DATE)", "date")
    offset = f"regexp_extract({text}, {literal(_TIME)}, 2)"
    hours, minutes = (
        rf"coalesce(TRY_CAST(regexp_extract({offset}, '(\d\d??):?(\d\d)?$', {group}) AS INT), 0)" for group in (1, 2)
    )
    ahead = f"to_minutes(({hours} * 60 + {minutes}) * CASE WHEN contains({offset}, '-') THEN -1 ELSE 1 END)"
    in_utc = f"{offset} <> '' OR regexp_full_match({text}, '{_EPOCH}')"
    local = f"timezone({literal(zone)}, {wall})"
    return f"CASE WHEN {in_utc} THEN timezone('UTC', {wall} - {ahead}) ELSE {local} END", "aware"


def _quickly(text: str, shape: str, order: str) -> str:
    """The values that have this very shape, at a tenth of the cost of reading any shape."""
    codes = iter([f"%{order[0]}", f"%{order[1]}", "%I" if "M" in shape else "%H", "%M", "%S"])
    form = re.sub("0", lambda _: next(codes), shape.replace("Y", "%Y").replace("AM", "%p"))
    pattern = shape.replace(".", r"\.").replace(":0", r":\d\d").replace("0", r"\d\d?").replace("Y", r"\d{4}")
    pattern = pattern.replace("AM", "[AP]M")
    return f"CASE WHEN regexp_full_match({text}, '{pattern}') THEN try_strptime({text}, '{form}') END"


def _wall_time(text: str, forms: set[str], order: str, stated: str | None, has_time: bool) -> str:
    day = _parse(text, _BY_ORDER[order] + _ONE_READING)
    if stated:
        day = f"coalesce(try_strptime(trim(regexp_replace({text}, {literal(_TIME)}, '')), {literal(stated)}), {day})"
    if has_time:
        written = rf"regexp_replace(replace(regexp_extract({text}, {literal(_TIME)}, 1), ',', '.'), '\p{{Zs}}', '')"
        time = f"try_strptime(coalesce(nullif({written}, ''), '0:00'), {literals(_TIME_FORMATS)})"
        day = f"CAST({day} AS DATE) + CAST({time} AS TIME)"
    attempts = [f"try_strptime(trim({text}), {literal(stated)})"] if stated else []
    attempts.append(day)
    if "serial" in forms:
        serial = f"TIMESTAMP '1899-12-30' + to_seconds(round(TRY_CAST({text} AS DOUBLE) * 86400))"
        attempts.append(f"CASE WHEN regexp_full_match({text}, '{_SERIAL}') THEN {serial} END")
    if forms & {"epoch", "midnight"}:
        attempts.append(
            f"CASE WHEN regexp_full_match({text}, '{_EPOCH}') THEN make_timestamp({_epoch_micros(text)}) END"
        )
    return f"coalesce({', '.join(attempts)})"


def doubt(survey: Survey) -> str:
    problem = "can be read as more than one date" if survey.conventions else "is among dates that mix day and month"
    return f'{problem}; set `date_format` on the source, such as "%d/%m/%Y" or "%m/%d/%Y"'
