"""Looking up requests by their place: their row number in a list of files, taken end to end."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.attributes.columns import CODED_TEXT, without_unused

THREADS = 2


class RequestRows:
    def __init__(self, files: Sequence[Path]) -> None:
        self._files = {file: pq.read_metadata(file) for file in files}
        self.first_places = [0, *accumulate(each.num_rows for each in self._files.values())]

    def look_up(self, places: np.ndarray, columns: Sequence[str]) -> dict[str, pa.Array]:
        """In the order given, with texts as codes. A row group is decoded at a time."""
        ascending, ranks = _sorted_with_ranks(places)

        def read(file: Path, group: int, rows: np.ndarray) -> pa.Table:
            reader = pq.ParquetFile(file, metadata=self._files[file], read_dictionary=columns)
            return _taken(reader.read_row_group(group, columns, use_threads=False), rows)

        with ThreadPoolExecutor(THREADS) as pool:
            pieces = list(pool.map(lambda found: read(*found), self._by_row_group(ascending)))
            joined = pool.map(lambda name: _joined([each[name] for each in pieces], ranks), columns)
            return dict(zip(columns, joined, strict=True))

    def _by_row_group(self, ascending: np.ndarray) -> Iterator[tuple[Path, int, np.ndarray]]:
        start = 0
        for file, metadata in self._files.items():
            for group in range(metadata.num_row_groups):
                end = start + metadata.row_group(group).num_rows
                first, last = ascending.searchsorted(np.array([start, end], np.uint32))
                wanted = ascending[first:last]
                # The first is always read, so that no places still give typed columns.
                if len(wanted) or not start:
                    yield file, group, wanted - start
                start = end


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
