"""Writing an Arrow table as Parquet, spending time only on what compresses."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

ROW_GROUP_ROWS = 245_760
LARGEST_DICTIONARY = 50_000
SHIFTS = 65_521
# Pseudonyms and probabilities look random, and instants nearly so.
INCOMPRESSIBLE = (pa.types.is_int64, pa.types.is_uint64, pa.types.is_timestamp, pa.types.is_float64)


def write_parquet(table: pa.Table, path: Path) -> None:
    table = pa.table([_storable(column) for column in table.columns], table.column_names)
    raw = {f.name for f in table.schema if any(test(f.type) for test in INCOMPRESSIBLE)}
    packed = [_leaf(field) for field in table.schema if field.name not in raw]
    with (
        pa.OSFile(str(path), "wb") as sink,
        pq.ParquetWriter(
            sink,
            table.schema,
            use_dictionary=packed,
            compression=dict.fromkeys(packed, "snappy"),
            # Readers skip row groups by visitor and time, never by text.
            write_statistics=[f.name for f in table.schema if pa.types.is_primitive(f.type)],
            store_schema=False,
        ) as writer,
    ):
        # DuckDB opens a file once for its footer and again for its pages, and a day may be
        # replaced in between. If the pages stayed in place, it would read too few or too many
        # rows without noticing. Moved by the number of rows, they give it an error.
        sink.write(bytes(table.num_rows % SHIFTS))
        writer.write_table(table, ROW_GROUP_ROWS)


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
