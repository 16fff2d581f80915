"""Numbers with decimal points or commas, thousands separators, currency signs and brackets."""

from functools import cache

from msgspec.structs import replace

from reportgen.config.source import Source
from reportgen.sources.layout import Layout
from reportgen.sources.spelling.survey import Survey
from reportgen.sources.sql import literal

EXACT = "DECIMAL(38, 18)"
_CURRENCY = r"[A-Z]{0,3}\p{Sc}|USD|EUR|GBP|CHF|JPY|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|INR|CNY|BRL|MXN|ZAR|kr\.?|zł|Kč"
_SPACE = r"[\s\p{Zs}]"
_EXPONENT = r"([eE][+-]?\d+)?"
_FITS = {
    ".": rf"[+-]?((\d+|[1-9]\d{{0,2}}(,\d{{2,3}})*,\d{{3}})(\.\d*)?|\.\d+){_EXPONENT}",
    ",": rf"[+-]?((\d+|[1-9]\d{{0,2}}(\.\d{{3}})+)(,\d*)?|,\d+){_EXPONENT}",
}
_BARE_STEPS = [
    (rf"^{_SPACE}*(?:(?:{_CURRENCY}){_SPACE}*-|-{_SPACE}+(?:{_CURRENCY})){_SPACE}*$", "0"),  # Excel's Accounting format
    (rf"^(\D*?)(?:{_CURRENCY})|(?:{_CURRENCY})(\D*)$", r"\1\2"),
    (r"[\p{Zs}'\x{2019}](\d{3})\b", r"\1"),
    (r"[\x{2212}\x{2013}]", "-"),
    (rf"^{_SPACE}*(?:\({_SPACE}*(\S+?){_SPACE}*\)|(\S+?){_SPACE}*-){_SPACE}*$", r"-\1\2"),
    (rf"^{_SPACE}*([+-]?){_SPACE}*|{_SPACE}+$", r"\1"),
]


def _bare(text: str) -> str:
    """A sign, digits, points and commas: what is left once the decoration is gone."""
    for pattern, replacement in _BARE_STEPS:
        text = f"regexp_replace({text}, {literal(pattern)}, {literal(replacement)}, 'g')"
    return text


def shape_sql(text: str, missing: str) -> str:
    """Sorts values cheaply into few groups: a class outright, or `?` and a shape whose example gets classified."""
    return rf"""CASE WHEN regexp_full_match({text}, '-?(0|[1-9]\d*)\.(\d\d?|\d{{4,}})') THEN 'plain:10'
        WHEN regexp_full_match({text}, '-?(0|[1-9]\d*)') THEN 'whole:11'
        WHEN regexp_full_match({text}, '-?(0|[1-9]\d*),\d\d?') THEN 'marked:01'
        WHEN {missing} THEN NULL
        WHEN regexp_full_match({text}, '\D{{0,16}}\d[\d\W]*{_EXPONENT}\D{{0,8}}|\D{{0,24}}-\D{{0,8}}')
            THEN '?' || regexp_replace({text}, '[2-9]', '1', 'g')
        ELSE 'other:00' END"""


def class_sql(text: str) -> str:
    """A value's form, then whether it fits a decimal point, and a decimal comma."""
    fits = " || ".join(f"CAST(regexp_full_match({_bare(text)}, {literal(fit)}) AS INT)" for fit in _FITS.values())
    return rf"""CASE WHEN regexp_full_match({text}, '-?0\d+') THEN 'padded:'
        WHEN regexp_full_match({text}, '-?\d+\.\d+') THEN 'plain:'
        WHEN regexp_matches({_bare(text)}, '[.,]') THEN 'marked:' ELSE 'decorated:' END || {fits}"""


def summarise(classes: dict[str, str], source: Source, layout: Layout) -> Survey:
    """`classes` maps each class found to one of its values."""
    found = [(*name.split(":"), example) for name, example in sorted(classes.items())]
    readable = [(form, fits, example) for form, fits, example in found if "1" in fits]
    marks = tuple(mark for i, mark in enumerate(_FITS) if all(fits[i] == "1" for _, fits, _ in readable))
    marked = [example for form, _, example in readable if form in ("plain", "marked")]
    forms = tuple(sorted({form for form, _, _ in found}))
    if source.decimal:
        marks = (source.decimal,)
    elif layout.delimiter == "," and "plain" in forms and "marked" not in forms:
        marks = (".",)  # where 1.234 means 1,234, files are not separated by commas
    return Survey(forms, marks, marked[0] if marked else None, complete=len(readable) == len(found))


def with_typed(survey: Survey, marked: set[str]) -> Survey:
    """A number that the file stores as one has a point, whatever the text beside it has. See `Format.marked`."""
    return replace(survey, conventions=() if "text" in marked else (".",)) if "number" in marked else survey


@cache
def reading(text: str, survey: Survey, mark: str) -> str:
    """An exact decimal, or NULL for what is not a number."""
    if set(survey.forms) <= {"whole", "padded", *(["plain"] if mark == "." else [])}:
        # Given the bare column, DuckDB 2.0 moves the cast into the CSV reader, where it fails on what is missing.
        return f"TRY_CAST(nullif({text}, '') AS {EXACT})"
    attempts = []
    for bare in (text, _bare(text)):  # most values have no decoration, and taking it off is slow
        digits = f"replace({bare}, ',', '')" if mark == "." else f"replace(replace({bare}, '.', ''), ',', '.')"
        attempts.append(f"WHEN regexp_full_match({bare}, {literal(_FITS[mark])}) THEN TRY_CAST({digits} AS {EXACT})")
    return f"CASE {' '.join(attempts)} END"


def doubt(survey: Survey) -> str:
    if survey.conventions:
        return 'can be read with a decimal point or a decimal comma; set `decimal` to "." or "," on the source'
    return "is among numbers that mix decimal points and decimal commas; correct the file, or set `decimal`"
