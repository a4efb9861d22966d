"""Writing Arrow tables as Parquet, spending time only on what compresses."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from zlib import crc32

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipeline.warehouse.storage import digest_of

ROW_GROUP_ROWS = 245_760
LARGEST_DICTIONARY = 50_000
SHIFTS = 4093
LARGE_PAGES = {"write_batch_size": 1 << 15, "max_rows_per_page": ROW_GROUP_ROWS}
# Pseudonyms and probabilities look random, and instants nearly so.
INCOMPRESSIBLE = (pa.types.is_int64, pa.types.is_uint64, pa.types.is_timestamp, pa.types.is_float64)


def write_parquet(table: pa.Table, path: Path) -> None:
    table = pa.table([_storable(column) for column in table.columns], table.column_names)
    with _writer(path, table.schema, _summary(table)) as writer:
        writer.write_table(table, ROW_GROUP_ROWS)


def concatenate_parquet(pieces: Sequence[Path], path: Path) -> None:
    """The pieces have the same columns. Only one row group is in memory at a time."""
    schema = pq.read_schema(pieces[0])
    texts = [_leaf(f) for f in schema if pa.string() in (f.type, getattr(f.type, "value_type", 0))]
    readers = [pq.ParquetFile(piece, read_dictionary=texts) for piece in pieces]
    with _writer(path, readers[0].schema_arrow, repr(list(map(digest_of, pieces)))) as writer:
        for reader in readers:
            for group in range(reader.num_row_groups):
                writer.write_table(reader.read_row_group(group))


@contextmanager
def _writer(path: Path, schema: pa.Schema, summary: str) -> Iterator[pq.ParquetWriter]:
    raw = {f.name for f in schema if any(test(f.type) for test in INCOMPRESSIBLE)}
    packed = [_leaf(field) for field in schema if field.name not in raw]
    with (
        pa.OSFile(str(path), "wb") as sink,
        pq.ParquetWriter(
            sink,
            schema,
            use_dictionary=packed,
            compression=dict.fromkeys(packed, "snappy"),
            # Readers skip row groups by visitor and time, never by text.
            write_statistics=[f.name for f in schema if pa.types.is_primitive(f.type)],
            store_schema=False,
            **LARGE_PAGES,
        ) as writer,
    ):
        # DuckDB opens a file once for its footer and again for its pages, and a day may be
        # replaced in between. If the pages stayed in place, it could mix two versions without
        # noticing. Moved by an amount that depends on the content, they give it an error.
        sink.write(bytes(crc32(summary.encode()) % SHIFTS))
        yield writer


def _summary(table: pa.Table) -> str:
    """Cheap figures that tell most versions of a table apart, and never two that are equal."""
    figures: list[object] = [table.num_rows]
    for column in table.columns:
        figures.append(column.null_count)
        if pa.types.is_integer(column.type) or pa.types.is_boolean(column.type):
            figures.append(pc.sum(column).as_py())
        elif pa.types.is_floating(column.type):
            figures.append(pc.min_max(column).as_py())
    return repr(figures)


def _leaf(field: pa.Field) -> str:
    return f"{field.name}.list.element" if pa.types.is_list(field.type) else field.name


def _storable(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Coded text is written fastest as it is, but each row group repeats the whole dictionary."""
    is_list = pa.types.is_list(column.type)
    chunks = [chunk.values if is_list else chunk for chunk in column.chunks]
    coded = (chunk for chunk in chunks if isinstance(chunk, pa.DictionaryArray))
    if all(len(chunk.dictionary) <= LARGEST_DICTIONARY for chunk in coded):
        return column
    return column.cast(pa.list_(pa.large_string()) if is_list else pa.large_string())


def is_coded_text(kind: pa.DataType) -> bool:
    inner = kind.value_type if pa.types.is_list(kind) else kind
    text = (pa.string(), pa.large_string())
    return pa.types.is_dictionary(inner) and inner.value_type in text
