"""What a file looks like to its reader, for `init` and `check`."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from pipeline.errors import DataError
from pipeline.ingest.discovery import LogFile
from pipeline.ingest.formats import times
from pipeline.ingest.formats.columns import PROPERTY
from pipeline.ingest.formats.detection import detect, first_lines
from pipeline.ingest.formats.reader import Lines, Reader
from pipeline.ingest.streams import open_text
from pipeline.settings.sources import Source

SAMPLE_BYTES = 4 << 20


@dataclass(frozen=True)
class Description:
    format: str
    is_table: bool
    columns: dict[str, list[str]]
    """Our fields, each with their columns, keys or log variables."""
    attributes: list[str]
    offsets: dict[int, datetime]
    """Each UTC offset that the first lines are written in, in minutes, with a moment of its use."""
    first_lines: Lines
    """Those that were accepted."""


def describe_file(file: LogFile, source: Source) -> Description:
    try:
        with open_text(file, source.encoding) as text:
            head = text.head()
            if (reader := detect(file, head, source)) is None:
                raise DataError("has no finished line yet")
            lines = first_lines(file, text.peek(SAMPLE_BYTES), reader)
    except OSError as error:
        raise DataError(f"{file.name} cannot be read: {error.strerror}.") from None
    except DataError as error:
        raise DataError(f"{file.name} {error}.") from None
    mapping = reader.seen_columns()
    return Description(
        format=reader.name,
        is_table=reader.is_table,
        columns={field: list(names) for field, names in mapping if PROPERTY not in field},
        attributes=[field.removeprefix(PROPERTY) for field, _ in mapping if PROPERTY in field],
        offsets=_offsets(lines, reader),
        first_lines=lines,
    )


def _offsets(lines: Lines, reader: Reader) -> dict[int, datetime]:
    spelled = times.spelled_times(lines).dense().unique().cast(pl.String)
    moments = times.microseconds(spelled, reader, "UTC").cast(pl.Datetime("us", "UTC"))
    seen = pl.DataFrame({"offset": times.offset_minutes(spelled), "moment": moments}).drop_nulls()
    return dict(seen.group_by("offset").min().sort("moment").iter_rows())
