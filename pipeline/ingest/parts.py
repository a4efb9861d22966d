"""Writing the record's immutable Parquet files, and writing them again."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.ingest.coded import TEXT, Coded
from pipeline.warehouse import drafts
from pipeline.warehouse.contracts import contract
from pipeline.warehouse.ledger import (
    REPEATS,
    ROW_TABLES,
    Ledger,
    Part,
    Stretch,
    checked_part,
    is_intact,
)
from pipeline.warehouse.parquet import LARGE_PAGES
from pipeline.warehouse.storage import Store, digest_of

LINE_BITS = 31
"""The low bits of a position are the line's number."""
ROW_GROUP_ROWS = 120_000
SMALL_ROWS = 60_000
MOST_SMALL_PARTS = 8
MOST_WAITING_ROWS = 600_000
MOST_OPEN_PARTS = 100
NEVER_SKIPPED = {
    "visitor_id",
    "address_id",
    "position",
    "network",
    "page",
    "referrer",
    "user_agent",
}
"""Statistics of the other columns let a query skip them where they are empty, as most are."""


@cache
def schema_of(table: str) -> pa.Schema:
    """The contract's, with texts as codes."""
    if table == REPEATS:
        return schema_of("requests").append(pa.field("replaced_by", pa.int64()))
    fields = contract(table).schema
    return pa.schema(each.with_type(TEXT) if each.type == pa.string() else each for each in fields)


def as_frame(table: str, numbers: pl.DataFrame, texts: dict[str, Coded]) -> pl.DataFrame:
    dense = {name: text.dense() for name, text in texts.items()}
    return numbers.with_columns(**dense).select(schema_of(table).names)


@dataclass
class _OpenPart:
    key: str
    path: Path
    writer: pq.ParquetWriter
    rows: int = 0
    newest_microsecond: int = 0
    stretch_ids: set[int] = field(default_factory=set)


class PartWriter:
    """Sorts rows into a part for each day. The parts count once the ledger lists them."""

    def __init__(self, store: Store, table: str, folder: Path, draft: str) -> None:
        self._store, self._table, self._folder, self._draft = store, table, folder, draft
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
            key = drafts.new_key(f"{self._table}/day={day}", self._draft)
            path = self._folder / Path(key).name
            self._open[day] = _OpenPart(key, path, _parquet_writer(path, schema))
        part = self._open[day]
        columns = [(texts.get(name) or numbers[name].rechunk()).to_arrow() for name in schema.names]
        part.writer.write_table(pa.Table.from_arrays(columns, schema=schema), 2 * ROW_GROUP_ROWS)
        part.rows += len(numbers)
        part.stretch_ids.update(numbers["stretch_id"].rle().struct.field("value").unique())
        if "occurred_at" in numbers:
            # A line dated ahead of the clock does not show that any time has passed.
            instants = numbers["occurred_at"].to_physical().to_numpy()
            is_past = instants <= time.time() * 10**6
            part.newest_microsecond = int(
                instants.max(where=is_past, initial=part.newest_microsecond)
            )

    def _publish(self, day: date) -> None:
        part = self._open.pop(day)
        part.writer.close()
        key, digest = part.key, digest_of(part.path)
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
        use_dictionary=[*repeating, "day", "status", "source", "stretch_id"],
        dictionary_pagesize_limit=1 << 26,
        write_statistics=[name for name in schema.names if name not in NEVER_SKIPPED],
        store_schema=False,
        **LARGE_PAGES,
    )


@contextmanager
def part_writer(store: Store, table: str, draft: str) -> Iterator[PartWriter]:
    with store.scratch() as folder:
        writer = PartWriter(store, table, folder, draft)
        yield writer
        writer.finish()


def scan_part(store: Store, part: Part, is_checked: bool = True) -> pl.LazyFrame:
    path = checked_part(store, part) if is_checked else store.fetch(part.key)
    return pl.scan_parquet(path, hive_partitioning=False, glob=False)


def batches_of(rows: pl.LazyFrame, count: int) -> Iterable[pl.DataFrame]:
    return rows.collect_batches() if count > MOST_WAITING_ROWS else [rows.collect()]


def parts_on(ledger: Ledger, day: date) -> list[Part]:
    """Of requests and their repeats."""
    return [part for part in ledger.parts.where("day", day) if part.table_name in ROW_TABLES]


def row_parts(ledger: Ledger) -> list[Part]:
    return [part for part in ledger.parts if part.table_name in ROW_TABLES]


def is_expired(ledger: Ledger, is_repair: bool = False) -> pl.Expr:
    """Whether a row is of a day that takes none. A repair may bring an expired day back."""
    days = pl.Series([] if is_repair else [one.day for one in ledger.expired], dtype=pl.Date)
    return (pl.col("day") < ledger.head.kept_from) | pl.col("day").is_in(days.implode())


def add_stretch(ledger: Ledger, stretch: Stretch) -> None:
    ledger.stretches.put(stretch)
    _count_filtered(ledger, stretch, 1)


def drop_stretches(
    ledger: Ledger, ids: set[int], among: Iterable[Part] | None = None, spare_damaged: bool = False
) -> set[date]:
    """Remove them with their rows. Gives the days that had any."""
    parts = (ledger.parts if among is None else among) if ids else ()
    hit = [part for part in parts if not ids.isdisjoint(part.stretch_ids)]
    for part in hit:
        left = [each for each in part.stretch_ids if each not in ids]
        if not left:
            ledger.drop_part(part)
        elif spare_damaged and not is_intact(ledger.store, part):
            # No backup may stand in for this part now: some of its rows are stored anew.
            ledger.parts.put(replace(part, stretch_ids=left, digest=""))
        else:
            rewrite(ledger, [part], without=pl.col("stretch_id").is_in(ids))
    for stretch in filter(None, map(ledger.stretches.get, ids)):
        _count_filtered(ledger, stretch, -1)
        ledger.stretches.remove(stretch.stretch_id)
    return {part.day for part in hit}


def _count_filtered(ledger: Ledger, stretch: Stretch, sign: int) -> None:
    totals = ledger.head.filtered_lines
    for day, lines in zip(stretch.filtered_days, stretch.filtered_lines, strict=True):
        totals[day] = totals.get(day, 0) + sign * lines


def rewrite(
    ledger: Ledger, parts: Iterable[Part], without: pl.Expr | None = None, **columns: pl.Expr
) -> Counter[int]:
    """Swap the parts for copies without some rows, or with other values in some columns.

    Requests and repeats have the further columns `row_number`, `replaced_by` and `is_counted`,
    which says where a row goes. Gives the change in accepted lines, by stretch.
    """
    store, change = ledger.store, Counter[int]()
    scans = {part: _with_bookkeeping(scan_part(store, part), part) for part in parts}
    if without is not None:
        hit = (part for part, rows in scans.items() if len(rows.filter(without).head(1).collect()))
        scans = {part: scans[part] for part in hit}
    if not scans:
        return change
    with ExitStack() as stack:
        tables = (*ROW_TABLES, "rejects")
        writers = {
            name: stack.enter_context(part_writer(store, name, ledger.draft)) for name in tables
        }
        for part, scan in scans.items():
            for rows in batches_of(scan, part.rows):
                change.subtract(_accepted(rows))
                rows = (rows if without is None else rows.remove(without)).with_columns(**columns)
                change.update(_accepted(rows))
                other = "rejects" if part.table_name == "rejects" else REPEATS
                for table, is_counted in (("requests", True), (other, False)):
                    if len(own := rows.filter(is_counted=is_counted)):
                        writers[table].add(own.select(schema_of(table).names))
    for part in scans:
        ledger.drop_part(part)
    for part in (part for writer in writers.values() for part in writer.parts):
        ledger.parts.put(part)
    count_accepted(ledger, change)
    return change


def count_accepted(ledger: Ledger, change: Mapping[int, int]) -> None:
    """By stretch. A line whose row does not count is skipped."""
    for stretch_id, count in change.items():
        if count and (stretch := ledger.stretches.get(stretch_id)):
            stretch.accepted += count
            stretch.skipped -= count
            ledger.stretches.put(stretch)


def merge_small_parts(ledger: Ledger, day: date) -> None:
    """Frequent ingests would otherwise leave a day in hundreds of files."""
    for table in (*ROW_TABLES, "rejects"):
        own = (part for part in ledger.parts.where("day", day) if part.table_name == table)
        small = [part for part in own if part.rows < SMALL_ROWS]
        if len(small) > MOST_SMALL_PARTS and all(is_intact(ledger.store, part) for part in small):
            rewrite(ledger, small)


def _with_bookkeeping(rows: pl.LazyFrame, part: Part) -> pl.LazyFrame:
    if part.table_name != REPEATS:
        rows = rows.with_columns(replaced_by=pl.lit(None, pl.Int64))
    return rows.with_row_index("row_number").with_columns(
        pl.col("row_number").cast(pl.Int64), is_counted=part.table_name == "requests"
    )


def _accepted(rows: pl.DataFrame) -> dict[int, int]:
    return dict(rows["stretch_id"].filter(rows["is_counted"]).value_counts().iter_rows())
