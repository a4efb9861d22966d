"""Looking up requests by their place: their row number in a list of files, taken end to end."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.attributes.columns import CODED_TEXT, without_unused


class RequestRows:
    def __init__(self, files: Sequence[Path]) -> None:
        self._files = {file: pq.read_metadata(file) for file in files}
        self.first_places = [0, *accumulate(each.num_rows for each in self._files.values())]

    def look_up(self, places: np.ndarray, columns: Sequence[str]) -> dict[str, pa.Array]:
        """In the order given, with texts as codes. One row group is decoded at a time."""
        ascending, ranks = _sorted_with_ranks(places)
        pieces: list[pa.Table] = []
        start = 0
        for file, metadata in self._files.items():
            reader = pq.ParquetFile(file, metadata=metadata, read_dictionary=columns)
            for group in range(reader.num_row_groups):
                end = start + metadata.row_group(group).num_rows
                wanted = ascending[slice(*np.searchsorted(ascending, np.uint32([start, end])))]
                # One group is always read, so that no places still give typed columns.
                if len(wanted) or not pieces:
                    rows = reader.read_row_group(group, columns, use_threads=False)
                    pieces.append(_taken(rows, wanted - start))
                start = end
        return {name: _joined([piece[name] for piece in pieces], ranks) for name in columns}


def _sorted_with_ranks(places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sorting each place together with its number is four times as fast as `argsort`."""
    numbers = np.arange(len(places), dtype=np.uint32)
    pairs = np.empty((len(places), 2), "<u4")
    pairs[:, 0], pairs[:, 1] = numbers, places
    pairs.view("<u8").sort(axis=0)
    ranks = np.empty_like(numbers)
    ranks[pairs[:, 0]] = numbers
    return pairs[:, 1].copy(), ranks


def _taken(rows: pa.Table, wanted: np.ndarray) -> pa.Table:
    """Most columns of most logs are empty, and need no memory."""
    columns = [
        pa.nulls(len(wanted)) if _is_empty_text(column) else column.take(wanted)
        for column in rows.columns
    ]
    return pa.table(columns, rows.column_names)


def _is_empty_text(column: pa.ChunkedArray) -> bool:
    return pa.types.is_dictionary(column.type) and column.null_count == len(column)


def _joined(pieces: Sequence[pa.ChunkedArray], ranks: np.ndarray) -> pa.Array:
    if all(piece.type == pa.null() for piece in pieces):
        return pa.nulls(len(ranks), CODED_TEXT)
    chunks = [chunk for piece in pieces for chunk in piece.chunks]
    if pa.types.is_integer(pieces[0].type):
        return pa.chunked_array(chunks, pieces[0].type).combine_chunks().take(ranks)
    coded = pa.chunked_array([chunk.cast(CODED_TEXT) for chunk in chunks], CODED_TEXT)
    return without_unused(coded.combine_chunks().take(ranks))
