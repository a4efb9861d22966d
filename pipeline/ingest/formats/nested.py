"""JSON Lines and Parquet, whose nested members are columns with dotted names."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.errors import DataError
from pipeline.ingest.coded import rewrite
from pipeline.ingest.formats import templates
from pipeline.ingest.formats.columns import (
    OBVIOUS_NAMES,
    OF_EVENTS,
    plain_name,
    used_columns,
)
from pipeline.ingest.formats.dialect import Dialect
from pipeline.ingest.formats.members import FIRST, KeyPath, name_of, with_json_escapes
from pipeline.ingest.formats.reader import Lines, Verdict, lines_at, split_lines
from pipeline.ingest.formats.sample import Sample
from pipeline.ingest.formats.tables import (
    TableReader,
    require_requests,
    table_settings,
    where_names,
)
from pipeline.settings.sources import Source

PARQUET_BATCH_ROWS = 1 << 16
JSON_SLICE_BYTES = 1 << 19
NO_NUMBER = r'([^\\]": ?)(?:NaN|-?Infinity)\b'
"""Python writes these, though JSON does not allow them."""

LATE_FIELDS = ("referrer", "user_agent", "visitor", "cookie", "session", "ip")


@dataclass(frozen=True, kw_only=True)
class NestedReader(TableReader):
    paths: tuple[KeyPath, ...]
    """Of the columns that are needed."""

    def read(self, block: bytes | pl.DataFrame, size: int) -> Lines:
        if isinstance(block, pl.DataFrame):
            return self.lines(self.flatten(block))
        is_large = len(block) >= templates.SCAN_FROM_BYTES and self.can_be_scanned
        lines = self._scanned(block, size) if is_large else self._decoded(block, size)
        if not self.is_table:
            # Servers write their own messages to the same stream.
            has_no_status, has_no_client = (
                lines[n].holds(pl.Expr.is_null) for n in ("status", "ip")
            )
            lines.refuse(has_no_status & has_no_client, Verdict.SKIPPED)
        return lines

    @property
    def can_be_scanned(self) -> bool:
        return not self.where

    def _scanned(self, block: bytes, size: int) -> Lines:
        from pipeline.ingest.formats.json_scanner import scan_members

        times = dict(self.columns).get("time", ())
        starts, fits, columns = scan_members(block, size, self.paths, times)
        lines = self.lines_of(columns, size)
        if len(rows := np.flatnonzero(~fits)):
            lines.patch(rows, self._decoded(lines_at(block, starts, rows), len(rows)))
        return lines

    def _decoded(self, block: bytes, size: int) -> Lines:
        texts = split_lines(block)
        lines = Lines.judged(size, Verdict.NOT_JSON)
        lines.excuse(texts)
        bare = texts.str.strip_chars("\ufeff \t\r")
        if b"\\" in block:
            bare = rewrite(bare, r"\\x", with_json_escapes)
        if b"NaN" in block or b"Infinity" in block:
            bare = bare.str.replace_all(NO_NUMBER, "${1}null")
        is_object = (bare.str.starts_with("{") & bare.str.ends_with("}")).to_numpy()
        rows = np.flatnonzero(is_object & (lines.verdicts == Verdict.NOT_JSON))
        schema = self.json_schema()
        # Decoding takes many times the text's size, so it goes a little at a time.
        slices = np.array_split(rows, 1 + len(block) // JSON_SLICE_BYTES)
        if pieces := [piece for each in slices for piece in _decodable(bare, each, schema)]:
            table = pl.concat(table for _, table in pieces)
            rows = np.concatenate([rows for rows, _ in pieces])
            lines.patch(rows, self.lines(self.flatten(table)))
        return lines

    @property
    def roots(self) -> list[str]:
        return list(dict.fromkeys(path[0] for path in self.paths))

    def json_schema(self) -> dict[str, Any]:
        return dict(_type_of(list(self.paths)).to_schema())

    def flatten(self, table: pl.DataFrame) -> pl.DataFrame:
        columns = []
        for path in self.paths:
            column = table[path[0]]
            for key in path[1:]:
                if column.null_count() == len(column):
                    column = pl.Series(dtype=pl.String).extend_constant(None, len(column))
                    break
                column = column.list.first() if key == FIRST else column.struct.field(key)
            columns.append(_as_text(column).alias(name_of(path)))
        return pl.DataFrame(columns)

    def batches(self, file: IO[bytes]) -> Iterator[pl.DataFrame]:
        try:
            for batch in pq.ParquetFile(file).iter_batches(PARQUET_BATCH_ROWS, columns=self.roots):
                yield pl.DataFrame(batch)
        except (pa.ArrowException, OSError):
            raise DataError("is a damaged Parquet file") from None


def _as_text(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.Datetime):
        # Typed times keep their zone, and need no parsing.
        return column
    if column.dtype.is_float() and (column == column.round()).all():
        column = column.cast(pl.Int64, strict=False)
    if column.dtype == pl.Binary:
        column = column.bin.encode("hex")
    return column.cast(pl.String)


def _decodable(
    texts: pl.Series, rows: np.ndarray, schema: dict[str, Any]
) -> Iterator[tuple[np.ndarray, pl.DataFrame]]:
    """The rows that can be decoded, found by halving until the broken ones stand alone."""
    if not len(rows):
        return
    objects = texts.gather(rows)
    with suppress(pl.exceptions.PolarsError):
        table = objects.str.json_decode(pl.Struct(schema)).struct.unnest()
        if len(table) == len(rows):
            yield rows, table
            return
    try:
        # Slower on nested members, but it gives an object or a list as text where text is due.
        content = objects.str.join("\n")[0].encode()
        yield rows, pl.read_ndjson(content, schema=schema, ignore_errors=True)
    except pl.exceptions.PolarsError:
        for half in np.array_split(rows, 2) if len(rows) > 1 else ():
            yield from _decodable(texts, half, schema)


def _type_of(paths: list[KeyPath]) -> Any:
    branches: dict[str, list[KeyPath]] = {}
    for path in filter(None, paths):
        branches.setdefault(path[0], []).append(path[1:])
    if FIRST in branches:
        return pl.List(_type_of(branches[FIRST]))
    members = {key: _type_of(tails) for key, tails in branches.items()}
    return pl.Struct(members) if members else pl.String


def nested_reader(sample: Sample, source: Source, dialect: Dialect) -> NestedReader:
    paths, is_log = sample.paths, False
    late: list[KeyPath] = []
    if not sample.parquet_paths:
        # An object of parameters is read whole, as its members vary.
        whole = {*OBVIOUS_NAMES["parameters"].split(), *source.columns.parameters}
        paths = list(dict.fromkeys(path[:1] if path[0] in whole else path for path in paths))
        own = [tuple(name.split(".")) for name in " ".join(dialect.columns.values()).split()]
        spelled = {plain_name(name_of(path)) for path in paths}
        late = [p for p in (*own, *dialect.late_paths) if plain_name(name_of(p)) not in spelled]
        names = [name_of(path) for path in (*paths, *late)]
        fields = set(dict(require_requests(names, source, dialect)))
        late += _late_paths(names, fields, source)
        is_log = source.format != "table" and (dialect.is_log or {"status", "ip"} <= fields)
    # What is an object in some rows and null in others is an object.
    inner = {path[:length] for path in (*paths, *late) for length in range(1, len(path))}
    by_name = {name_of(path): path for path in (*late, *paths) if path not in inner}
    settings = table_settings(list(by_name), source, dialect)
    needed = {*settings["where_columns"], *used_columns(settings["columns"])}
    return NestedReader(
        name=dialect.name or ("parquet" if sample.parquet_paths else "json"),
        paths=tuple(sorted(by_name[name] for name in needed)),
        is_table=not is_log,
        unseen=tuple(needed - set(map(name_of, paths))),
        **settings,
    )


def _late_paths(names: list[str], fields: set[str], source: Source) -> list[KeyPath]:
    """Keys that may first appear after the sample."""
    late = [name for _, wanted in source.columns for name in wanted]
    late += [*source.attributes, *where_names(source)]
    for field in (
        *LATE_FIELDS,
        *(sorted(OF_EVENTS) if "event" in fields else ("status", "method")),
    ):
        late += OBVIOUS_NAMES[field].split()[:3] if field not in fields else []
    seen = set(map(plain_name, names))
    return [tuple(name.split(".")) for name in late if plain_name(name) not in seen]
