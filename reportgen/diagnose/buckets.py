"""Brings two engines' rows together without fetching either table: only buckets of keys whose digests differ move."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import msgspec

from reportgen.measure.pairs import AMOUNT, plain_number
from reportgen.sources.engine import Session
from reportgen.sources.rows import Rows
from reportgen.sources.sql import literal

MOST_KEYS = 200_000  # fetched from each side
MOST_BUCKETS = 20_000  # named in one query
MOST_DIGITS = 4  # of the hash that name a bucket, so at most 65,536 digests come back
KEYS_IN_A_BUCKET = 32


class Keyed(NamedTuple):
    rows: Rows
    sql: str  # selects `row_key`, `amount` and `size` from `day_rows`, a row for each key


def narrowed(ours: Keyed, theirs: Keyed, keys: int, session: Session) -> tuple[str, str, Fraction]:
    """Local SQL for each side's keys in the buckets that differ, and the share of those buckets that was fetched."""
    digits = next((n for n in range(1, MOST_DIGITS) if keys <= KEYS_IN_A_BUCKET * 16**n), MOST_DIGITS)
    bucket = f"substr(md5(row_key), 1, {digits})"
    own, other = _digests(ours, bucket), _digests(theirs, bucket)
    differing = sorted(name for name in own.keys() | other.keys() if own.get(name) != other.get(name))
    chosen: list[str] = []
    fetched = 0
    for name in differing[:MOST_BUCKETS]:  # in the order of a hash, so the first few are a fair sample
        fetched += max(own.get(name, (0,))[0], other.get(name, (0,))[0])
        if chosen and fetched > MOST_KEYS:
            break
        chosen.append(name)
    share = Fraction(len(chosen), len(differing)) if differing else Fraction(1)
    return _fetched(ours, bucket, chosen, session), _fetched(theirs, bucket, chosen, session), share


def _digests(side: Keyed, bucket: str) -> dict[str, tuple[int, int]]:
    """Each bucket's count of keys, and the sum of a hash of each key with its amount."""
    hashed = f"md5(row_key || ':' || {plain_number('amount')})"
    # No one function reads hexadecimal in every engine, and decimal digits serve as well.
    number = f"CAST(translate(substr({hashed}, 1, 12), 'abcdef', '012345') AS BIGINT)"
    found = side.rows.query(f"SELECT {bucket}, count(*), sum({number}) FROM ({side.sql}) AS keyed GROUP BY 1")
    return {name: (int(keys), int(digest)) for name, keys, digest in found}


def _fetched(side: Keyed, bucket: str, chosen: Sequence[str], session: Session) -> str:
    found = side.rows.query(f"""
        SELECT row_key, CAST(amount AS VARCHAR), size FROM ({side.sql}) AS keyed
        WHERE {bucket} IN ({", ".join(map(literal, chosen)) or "''"})""")
    path = session.scratch_file(".jsonl")
    records = ({"row_key": key, "amount": amount, "size": size} for key, amount, size in found)
    path.write_bytes(msgspec.json.Encoder().encode_lines(records))
    return f"""SELECT row_key, CAST(amount AS {AMOUNT}) AS amount, size FROM read_json({literal(str(path))},
        format = 'newline_delimited', columns = {{row_key: 'VARCHAR', amount: 'VARCHAR', size: 'BIGINT'}})"""
