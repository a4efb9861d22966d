"""Writing Arrow tables as Parquet, spending time only on what compresses."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

ROW_GROUP_ROWS = 245_760
LARGE_PAGES = {"write_batch_size": 1 << 15, "max_rows_per_page": ROW_GROUP_ROWS}
# Pseudonyms and probabilities look random, and instants nearly so.
INCOMPRESSIBLE = (pa.types.is_int64, pa.types.is_uint64, pa.types.is_timestamp, pa.types.is_float64)


def write_parquet(rows: pa.Table | Iterator[pa.Table], path: Path) -> None:
    """A table, or its parts. The same rows give the same bytes, however they are cut or coded."""
    groups = map(_storable, _row_groups(iter([rows]) if isinstance(rows, pa.Table) else rows))
    group = next(groups)
    with _writer(path, group.schema) as writer:
        while group is not None:
            writer.write_table(group)
            group = next(groups, None)


def concatenate_parquet(pieces: Sequence[Path], path: Path) -> None:
    """The pieces have the same columns. Only a row group or two are in memory at a time."""
    schema = pq.read_schema(pieces[0])
    texts = [_leaf(f) for f in schema if pa.string() in (f.type, getattr(f.type, "value_type", 0))]
    files = [pq.ParquetFile(piece, read_dictionary=texts, pre_buffer=False) for piece in pieces]
    groups = ((file, number) for file in files for number in range(file.num_row_groups))
    write_parquet((file.read_row_group(n, use_threads=False) for file, n in groups), path)


def _row_groups(tables: Iterator[pa.Table]) -> Iterator[pa.Table]:
    first = next(tables)
    waiting = first.slice(0, 0)
    for table in chain([first], tables):
        waiting = pa.concat_tables([waiting, table])
        while waiting.num_rows > ROW_GROUP_ROWS:
            yield waiting.slice(0, ROW_GROUP_ROWS)
            waiting = waiting.slice(ROW_GROUP_ROWS)
    yield waiting


def _storable(group: pa.Table) -> pa.Table:
    return pa.table([_coded_afresh(_whole(column)) for column in group.columns], group.column_names)


def _whole(column: pa.ChunkedArray) -> pa.Array:
    return pa.concat_arrays([c for c in column.chunks if len(c)] or [pa.array([], column.type)])


def _coded_afresh(values: pa.Array) -> pa.Array:
    """Parquet stores a dictionary as it is given: this one has the texts in use, as they come."""
    if pa.types.is_list(values.type):
        items = _coded_afresh(values.values)
        return pa.ListArray.from_arrays(values.offsets, items, mask=values.is_null())
    if pa.types.is_dictionary(values.type):
        codes = values.indices.dictionary_encode()
        texts = values.dictionary.take(codes.dictionary)
        return pa.DictionaryArray.from_arrays(codes.indices, texts, safe=False)
    return values.dictionary_encode() if values.type == pa.string() else values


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


def is_coded_text(kind: pa.DataType) -> bool:
    inner = kind.value_type if pa.types.is_list(kind) else kind
    text = (pa.string(), pa.large_string())
    return pa.types.is_dictionary(inner) and inner.value_type in text
