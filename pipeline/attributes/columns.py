"""Columns of text as dictionary codes, so that all work is done once per distinct value."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.attributes.names import NUMBER

CodedText: TypeAlias = pa.DictionaryArray
CODED_TEXT = pa.dictionary(pa.int32(), pa.string())


def columns_of(table: pa.Table) -> dict[str, pa.ChunkedArray]:
    return dict(zip(table.column_names, table.columns, strict=True))


def as_coded(column: pa.Array | pa.ChunkedArray) -> CodedText:
    if not pa.types.is_dictionary(column.type):
        column = column.cast(pa.string()).dictionary_encode()
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def codes_of(column: CodedText) -> np.ndarray:
    """Each row's place in `values_of(column)`."""
    if column.null_count == len(column):
        return np.full(len(column), len(column.dictionary), np.int32)
    return column.indices.fill_null(len(column.dictionary)).to_numpy()


def values_of(column: CodedText) -> list[Any]:
    """The distinct texts, and then None."""
    return [*column.dictionary.to_pylist(), None]


def labelled(codes: np.ndarray | pa.Array, labels: Sequence[str | None] | pa.Array) -> CodedText:
    """The column that has `labels[code]` in each row. Labels may repeat."""
    distinct = pa.array(labels, pa.string()).dictionary_encode()
    if not len(distinct.dictionary):
        return pa.nulls(len(codes), distinct.type)
    return distinct.take(codes)


def numbers_in(texts: pa.Array) -> np.ndarray:
    """Each text as a number, or NaN if it is none."""
    texts = pc.utf8_trim_whitespace(texts)
    is_number = pc.match_substring_regex(texts, NUMBER)
    return pc.if_else(is_number, texts, None).cast(pa.float64()).to_numpy(zero_copy_only=False)


def first_known(column: CodedText, fallback: CodedText) -> CodedText:
    spare = codes_of(fallback) + len(column.dictionary)
    codes = np.where(column.is_valid().to_numpy(zero_copy_only=False), codes_of(column), spare)
    return labelled(codes, [*column.dictionary.to_pylist(), *values_of(fallback)])


def without_unused(column: CodedText) -> CodedText:
    """With the texts in the order in which the rows first have them."""
    if column.null_count == len(column):
        return pa.nulls(len(column), CODED_TEXT)
    used = column.indices.dictionary_encode()
    return CodedText.from_arrays(used.indices, column.dictionary.take(used.dictionary), safe=False)


def distinct_rows(columns: Mapping[str, CodedText]) -> tuple[np.ndarray, pa.Table]:
    """Each row's place among the distinct rows, and those rows as plain text."""
    size = len(next(iter(columns.values())))
    filled = [column for column in columns.values() if column.null_count < size]
    places = codes_of(filled[0]) if filled else np.zeros(size, np.int32)
    for column in filled[1:]:
        pairs = places.astype(np.int64) * (len(column.dictionary) + 1) + codes_of(column)
        places = pa.array(pairs).dictionary_encode().indices.to_numpy()
    # A code that no row has gets the first row as its example, which does no harm.
    examples = np.zeros(places.max(initial=-1) + 1, np.int32)
    examples[places] = np.arange(size, dtype=np.int32)
    rows = {name: column.take(examples).dictionary_decode() for name, column in columns.items()}
    return places, pa.table(rows)
