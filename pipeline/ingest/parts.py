"""Writing the immutable Parquet files of `requests` and `rejects`, and writing them again."""

import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.ingest.coded import TEXT, Coded
from pipeline.warehouse.contracts import contract
from pipeline.warehouse.ledger import Ledger, Part, Stretch, checked_part, is_intact
from pipeline.warehouse.parquet import LARGE_PAGES
from pipeline.warehouse.storage import Store, digest_of

ROW_GROUP_ROWS = 120_000
SMALL_ROWS = 60_000
MOST_SMALL_PARTS = 8
MOST_WAITING_ROWS = 600_000
MOST_OPEN_PARTS = 100


@cache
def schema_of(table: str) -> pa.Schema:
    """The contract's, with texts as codes."""
    fields = contract(table).schema
    return pa.schema(each.with_type(TEXT) if each.type == pa.string() else each for each in fields)


def as_frame(table: str, numbers: pl.DataFrame, texts: dict[str, Coded]) -> pl.DataFrame:
    dense = {name: text.dense() for name, text in texts.items()}
    return numbers.with_columns(**dense).select(schema_of(table).names)


@dataclass
class _OpenPart:
    path: Path
    writer: pq.ParquetWriter
    rows: int = 0
    newest_microsecond: int = 0
    stretch_ids: set[int] = field(default_factory=set)


class PartWriter:
    """Sorts rows into a part for each day. The parts count once the ledger lists them."""

    def __init__(self, store: Store, table: str, folder: Path, prefix: str) -> None:
        self._store, self._table, self._folder, self._prefix = store, table, folder, prefix
        self._waiting: dict[date, list[pl.DataFrame]] = {}
        self._waiting_rows: Counter[date] = Counter()
        self._open: dict[date, _OpenPart] = {}
        self.parts: list[Part] = []

    def add_coded(self, numbers: pl.DataFrame, texts: dict[str, Coded]) -> None:
        days = numbers["day"]
        if len(days) >= SMALL_ROWS and days.min() == days.max():
            self._flush(days[0])
            self._write(days[0], numbers, texts)
        else:
            self.add(as_frame(self._table, numbers, texts))

    def add(self, rows: pl.DataFrame) -> None:
        for piece in rows.partition_by("day") if len(rows) else ():
            day = piece["day"][0]
            self._waiting.setdefault(day, []).append(piece)
            self._waiting_rows[day] += len(piece)
            if self._waiting_rows[day] >= ROW_GROUP_ROWS:
                self._flush(day)
        while self._waiting_rows.total() > MOST_WAITING_ROWS:
            self._flush(self._waiting_rows.most_common(1)[0][0])

    def finish(self) -> None:
        for day in sorted({*self._waiting, *self._open}):
            self._flush(day)
            if day in self._open:
                self._publish(day)

    def _flush(self, day: date) -> None:
        if pieces := self._waiting.pop(day, None):
            del self._waiting_rows[day]
            rows = pl.concat(pieces)
            texts = {column.name: Coded.of(column) for column in rows if column.dtype == pl.String}
            self._write(day, rows, texts)

    def _write(self, day: date, numbers: pl.DataFrame, texts: dict[str, Coded]) -> None:
        schema = schema_of(self._table)
        if day not in self._open:
            if len(self._open) == MOST_OPEN_PARTS:
                self._publish(next(iter(self._open)))
            path = self._folder / f"{self._prefix}{uuid.uuid4().hex}.parquet"
            self._open[day] = _OpenPart(path, _parquet_writer(path, schema))
        part = self._open[day]
        columns = [(texts.get(name) or numbers[name].rechunk()).to_arrow() for name in schema.names]
        part.writer.write_table(pa.Table.from_arrays(columns, schema=schema), 2 * ROW_GROUP_ROWS)
        part.rows += len(numbers)
        part.stretch_ids.update(numbers["stretch_id"].rle().struct.field("value").unique())
        if "occurred_at" in numbers:
            newest = numbers.select(pl.col("occurred_at").to_physical().max()).item()
            part.newest_microsecond = max(part.newest_microsecond, newest)

    def _publish(self, day: date) -> None:
        part = self._open.pop(day)
        part.writer.close()
        key, digest = f"{self._table}/day={day}/{part.path.name}", digest_of(part.path)
        self._store.publish(part.path, key)
        stretch_ids = sorted(part.stretch_ids)
        self.parts.append(
            Part(key, self._table, day, part.rows, digest, part.newest_microsecond, stretch_ids)
        )


def _parquet_writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    repeating = [each.name for each in schema if each.type == TEXT]
    return pq.ParquetWriter(
        path,
        schema,
        compression="snappy",
        use_dictionary=[*repeating, "day", "status", "stretch_id"],
        dictionary_pagesize_limit=1 << 26,
        write_statistics=["day", "occurred_at", "stretch_id"],
        store_schema=False,
        **LARGE_PAGES,
    )


@contextmanager
def part_writer(store: Store, table: str, prefix: str = "") -> Iterator[PartWriter]:
    with store.scratch() as folder:
        writer = PartWriter(store, table, folder, prefix)
        yield writer
        writer.finish()


def scan_part(store: Store, part: Part) -> pl.LazyFrame:
    return pl.scan_parquet(checked_part(store, part), hive_partitioning=False, glob=False)


def parts_of(ledger: Ledger, stretch_ids: set[int], table: str | None = None) -> list[Part]:
    return [
        part
        for part in ledger.parts
        if table in (None, part.table_name) and not stretch_ids.isdisjoint(part.stretch_ids)
    ]


def scan_stretches(store: Store, ledger: Ledger, stretches: list[Stretch]) -> list[pl.LazyFrame]:
    ids = {each.stretch_id for each in stretches}
    parts = parts_of(ledger, ids, "requests")
    return [scan_part(store, part).filter(pl.col("stretch_id").is_in(ids)) for part in parts]


def remove_rows(
    store: Store, ledger: Ledger, parts: Iterable[Part], condition: pl.Expr
) -> Counter[int]:
    """Swap each part that has such rows for a copy without them. Counts them by stretch."""
    removed: Counter[int] = Counter()
    for part in list(parts):
        rows = scan_part(store, part)
        counts = dict(rows.filter(condition).group_by("stretch_id").len().collect().iter_rows())
        if counts:
            removed.update(counts)
            _swap(store, ledger, [part], [rows.remove(condition)])
    return removed


def skip_requests(
    store: Store,
    ledger: Ledger,
    parts: Iterable[Part],
    condition: pl.Expr,
    stretches: Iterable[Stretch],
) -> int:
    """Remove the requests that meet the condition. Their lines count as skipped."""
    removed = remove_rows(store, ledger, parts, condition)
    for stretch in stretches:
        stretch.accepted -= removed[stretch.stretch_id]
        stretch.skipped += removed[stretch.stretch_id]
    return removed.total()


def merge_small_parts(store: Store, ledger: Ledger, like: Iterable[Part]) -> None:
    """Frequent ingests would otherwise leave a day in hundreds of files."""
    small: dict[tuple[str, date], list[Part]] = {(part.table_name, part.day): [] for part in like}
    for part in ledger.parts:
        if part.rows < SMALL_ROWS and (part.table_name, part.day) in small:
            small[part.table_name, part.day].append(part)
    for parts in small.values():
        if len(parts) > MOST_SMALL_PARTS and all(is_intact(store, part) for part in parts):
            _swap(store, ledger, parts, [scan_part(store, part) for part in parts])


def _swap(store: Store, ledger: Ledger, old: list[Part], contents: list[pl.LazyFrame]) -> None:
    with part_writer(store, old[0].table_name) as writer:
        for part, rows in zip(old, contents, strict=True):
            is_large = part.rows > MOST_WAITING_ROWS
            for batch in rows.collect_batches() if is_large else [rows.collect()]:
                writer.add(batch)
    keys = {part.key for part in old}
    ledger.parts = [part for part in ledger.parts if part.key not in keys] + writer.parts
