"""The ledger: one object that lists the stretches read and the parts that hold their rows.

Parts are immutable, and count only while the ledger lists them. Writing the ledger is
therefore the commit of an ingest, however many days it touches.
"""

from dataclasses import asdict, dataclass, field
from datetime import date
from io import BytesIO
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.errors import DataError
from pipeline.warehouse.storage import Store

LEDGER_KEY = "ledger.parquet"
RECORD_TABLES = ("requests", "rejects")

PART_TYPE = pa.struct(
    {
        "key": pa.string(),
        "table_name": pa.string(),
        "day": pa.date32(),
        "rows": pa.int64(),
        "digest": pa.string(),
        "newest_microsecond": pa.int64(),
    }
)
STRETCH_TYPE = pa.struct(
    {
        "file": pa.string(),
        "lines": pa.int64(),
        "accepted": pa.int64(),
        "rejected": pa.int64(),
        "skipped": pa.int64(),
    }
)
SCHEMA = pa.schema({"parts": pa.list_(PART_TYPE), "stretches": pa.list_(STRETCH_TYPE)})


@dataclass(frozen=True)
class Part:
    """A Parquet file, <table>/day=<day>/<unique name>.parquet."""

    key: str
    table_name: str
    day: date
    rows: int
    digest: str
    newest_microsecond: int


@dataclass
class Ledger:
    parts: list[Part] = field(default_factory=list)
    stretches: list[dict[str, Any]] = field(default_factory=list)


def read_ledger(store: Store) -> Ledger:
    content = store.read(LEDGER_KEY)
    if content is None:
        return Ledger()
    try:
        [row] = pq.ParquetFile(BytesIO(content)).read().to_pylist()
    except (pa.ArrowException, OSError):
        raise DataError(f"{store.url(LEDGER_KEY)} is damaged. Restore it from a backup.") from None
    return Ledger([Part(**part) for part in row["parts"]], row["stretches"])


def write_ledger(store: Store, ledger: Ledger) -> None:
    """Commit. Hold `store.lock()` from reading the ledger until this returns."""
    content = BytesIO()
    pq.write_table(pa.Table.from_pylist([asdict(ledger)], SCHEMA), content)
    store.write(LEDGER_KEY, content.getvalue())
