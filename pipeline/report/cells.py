"""Segment totals as arrays. A cell is the landings of one day that share all their items."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipeline.patterns.bitsets import match
from pipeline.patterns.mining import Miner
from pipeline.patterns.transactions import Transactions

ROWS_PER_SIDE = 4000
MOST_ITEMS = 3


@dataclass(frozen=True)
class Group:
    items: tuple[str, ...]
    cover: np.ndarray
    """Whether each cell belongs to it."""
    is_remainder: bool = False
    """Whether it lacks landings that an earlier group took."""


class Cells:
    def __init__(self, table: pa.Table) -> None:
        items = table["items"].combine_chunks()
        coded = items.flatten().dictionary_encode()
        self.names: list[str] = coded.dictionary.to_pylist()
        self.rows = Transactions(
            items.value_lengths().to_numpy().astype(np.int64), coded.indices.to_numpy()
        )
        self.days = table["day"].to_numpy()
        self.landings, self.labelled, self.reached, self.value, self.expected = (
            table[name].to_numpy().astype(float)
            for name in ("landings", "labelled", "reached", "value", "expected")
        )

    @classmethod
    def read(cls, files: Mapping[date, Sequence[Path]], days: Sequence[date], goal: str) -> "Cells":
        tables = [pq.ParquetFile(files[day][0]).read(use_threads=False) for day in days]
        table = pa.concat_tables(tables)
        return cls(table.filter(pc.equal(table["goal"], goal)))

    def on(self, days: Sequence[date]) -> np.ndarray:
        return np.isin(self.days, np.array(days, "datetime64[D]"))

    def by_item(self, counts: np.ndarray) -> np.ndarray:
        """The counts' sum for each of `names`."""
        return np.bincount(self.rows.items, counts.repeat(self.rows.sizes), len(self.names))

    def telling_apart(self, these: list[np.ndarray], those: list[np.ndarray]) -> list[Group]:
        """The groups that the pattern search finds among these landings or among those.

        Each side is one or more sets of landings, given as counts by cell, which weigh alike.
        """
        if not all(counts.any() for counts in (*these, *those)):
            return []
        cells = np.concatenate(
            [_spread(counts, ROWS_PER_SIDE // len(these)) for counts in these + those]
        )
        rows, labels = self.rows.take(cells), np.arange(len(cells)) < len(cells) // 2
        searches = (Miner(rows, side, max_length=MOST_ITEMS).beam() for side in (labels, ~labels))
        patterns = sorted({pattern for found in searches for pattern in found})
        return [
            Group(tuple(sorted(self.names[item] for item in pattern)), cover)
            for pattern, cover in zip(patterns, match(patterns, self.rows).T, strict=True)
        ]


def _spread(counts: np.ndarray, size: int) -> np.ndarray:
    """So many cells, each as often as its count warrants."""
    ends = counts.cumsum()
    return np.searchsorted(ends, (np.arange(size) + 0.5) / size * ends[-1])
