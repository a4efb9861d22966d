"""Writing Arrow tables as Parquet, spending time only on what compresses."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

ROW_GROUP_ROWS = 245_760
LARGEST_DICTIONARY = 50_000
LARGE_PAGES = {"write_batch_size": 1 << 15, "max_rows_per_page": ROW_GROUP_ROWS}
# Pseudonyms and probabilities look random, and instants nearly so.
INCOMPRESSIBLE = (pa.types.is_int64, pa.types.is_uint64, pa.types.is_timestamp, pa.types.is_float64)


def write_parquet(table: pa.Table, path: Path) -> None:
    table = pa.table([_storable(column) for column in table.columns], table.column_names)
    with _writer(path, table.schema) as writer:
        writer.write_table(table, ROW_GROUP_ROWS)


def concatenate_parquet(pieces: Sequence[Path], path: Path) -> None:
    """The pieces have the same columns. Only one row group is in memory at a time."""
    schema = pq.read_schema(pieces[0])
    texts = [_leaf(f) for f in schema if pa.string() in (f.type, getattr(f.type, "value_type", 0))]
    readers = [pq.ParquetFile(piece, read_dictionary=texts) for piece in pieces]
    with _writer(path, readers[0].schema_arrow) as writer:
        for reader in readers:
            for group in range(reader.num_row_groups):
                writer.write_table(reader.read_row_group(group))


def _writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    raw = {f.name for f in schema if any(test(f.type) for test in INCOMPRESSIBLE)}
    packed = [_leaf(field) for field in schema if field.name not in raw]
    return pq.ParquetWriter(
        path,
        schema,
        use_dictionary=packed,
        compression=dict.fromkeys(packed, "snappy"),
        # Readers skip row groups by visitor and time, never by text.
        write_statistics=[f.name for f in schema if pa.types.is_primitive(f.type)],
        store_schema=False,
        **LARGE_PAGES,
    )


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
