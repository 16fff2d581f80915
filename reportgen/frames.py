"""DataFrames in and out. Only the Python calls import this, since pandas takes longer to load than a run does."""

from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path

import duckdb

from reportgen.config.source import Source
from reportgen.errors import UsageError
from reportgen.model import PipelineReport
from reportgen.sources.listing import suffix_format
from reportgen.sources.sql import literal

try:
    import pandas as pd
except ImportError:
    raise UsageError("DataFrames need pandas: pip install 'reportgen-dq[pandas]'") from None

_OF_PIPELINE = ("domain", "status", "reliance")
_OF_CHECK = ("id", "kind", "column", "day", "outcome", "value", "baseline", "threshold", "unit", "summary")


def checks(reports: Mapping[date, Iterable[PipelineReport]]) -> pd.DataFrame:
    rows = [
        (day, pipeline.name, *(getattr(pipeline, n) for n in _OF_PIPELINE), *(getattr(check, n) for n in _OF_CHECK))
        for day, pipelines in reports.items()
        for pipeline in pipelines
        for check in pipeline.checks
    ]
    frame = pd.DataFrame(rows, columns=["date", "pipeline", *_OF_PIPELINE, *_OF_CHECK])
    for name in ("status", "reliance", "outcome"):
        frame[name] = frame[name].map(str)
    types = dict.fromkeys(["date", "day"], "datetime64[s]") | dict.fromkeys(["value", "baseline", "threshold"], "float")
    return frame.astype(types)


def write(frame: object, folder: Path, target: Path | None, source: Source) -> Path:
    """Saves the frame in the format that it will be published in, so that those are the bytes that are checked."""
    if not isinstance(frame, pd.DataFrame):
        raise UsageError(f"the candidate must be a path or a pandas DataFrame, not {type(frame).__name__}")
    if any(frame.index.names):  # a named index is data
        frame = frame.reset_index()
    if len({str(name).casefold() for name in frame.columns}) < len(frame.columns):
        raise UsageError("the DataFrame has two columns of the same name")
    format_ = (suffix_format(target.name) or source.format) if target else "parquet"
    path = folder / f"batch{''.join(target.suffixes[-2:]) if target else '.parquet'}"
    try:
        if format_ in ("csv", "tsv"):
            separator = source.separator or ("\t" if format_ == "tsv" else ",")
            options = {"decimal": source.decimal or ".", "date_format": source.date_format, "encoding": source.encoding}
            frame.to_csv(path, index=False, sep=separator, **options)  # type: ignore[call-overload]
        elif format_ in ("parquet", "jsonl"):
            with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
                database.execute(f"SET pandas_analyze_sample = {len(frame) + 1}")  # a sample would round late decimals
                texts = [name for name, kind in frame.dtypes.items() if isinstance(kind, pd.StringDtype)]
                database.register("batch", frame.astype(dict.fromkeys(texts, object)))  # DuckDB 1.4.0 lacks `str`
                database.execute("SET TimeZone = 'UTC'")
                database.execute(f"COPY batch TO {literal(str(path))} (FORMAT {format_.removesuffix('l')})")
        else:
            raise UsageError(f"a DataFrame can be published as Parquet, CSV, TSV or JSON Lines, but not as {target}")
    except (duckdb.Error, ValueError) as error:
        raise UsageError(f"the DataFrame cannot be saved as {format_}: {error}") from error
    return path
