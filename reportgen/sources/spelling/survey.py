"""What a pass over every value of a text column found."""

import msgspec


class Survey(msgspec.Struct, frozen=True, array_like=True):
    forms: tuple[str, ...]  # the kinds of spelling that occur
    conventions: tuple[str, ...]  # the readings that fit every value that has one
    example: str | None  # a value that those readings disagree on
    complete: bool  # every value that is present has a reading
    shape: str = ""  # of values that have a quick reading, such as `0/0/Y 0:0`
    places: int = 18  # no number has more decimals than this
