"""Reservoirs of landings by class: one for each shard, merged into a day's, then a window's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipeline.attributes.columns import columns_of
from pipeline.patterns.reservoirs import arrival_keys, damp, smallest

CLASSES = (True, False)
# Below this, starting threads costs more than reading.
FEW_ROWS = 10_000


def reservoir(landings: pa.Table, size: int, seed: int) -> pa.Table:
    """Up to `size` labelled landings of each class, with their keys and their class's size."""
    keys = arrival_keys(landings["session_id"].to_numpy(), seed, "undersample")
    return _kept(landings, keys, size, [len(rows) for rows in _members(landings)])


def merge_shards(reservoirs: Sequence[pa.Table], size: int) -> pa.Table:
    joined = pa.concat_tables(reservoirs, promote_options="default")
    populations = np.sum([populations_of(shard) for shard in reservoirs], axis=0)
    return _kept(joined, joined["key"].to_numpy(), size, populations)


def populations_of(reservoir: pa.Table) -> list[int]:
    """How many clicks and leaves the reservoir was drawn from."""
    return [
        reservoir["population"][rows[0]].as_py() if len(rows) else 0 for rows in _members(reservoir)
    ]


def read_coded(file: Path, most: int | None = None) -> pa.Table:
    """Landings or a reservoir, or its first rows, with the attributes as dictionary codes."""
    metadata = pq.read_metadata(file)
    reader = pq.ParquetFile(file, metadata=metadata, read_dictionary=metadata.schema.names)
    if most is None or metadata.num_rows <= most:
        return reader.read(use_threads=metadata.num_rows > FEW_ROWS)
    sizes = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
    return reader.read_row_groups(range(np.searchsorted(np.cumsum(sizes), most) + 1)).slice(0, most)


@dataclass(frozen=True)
class Sample:
    """Clicks and then leaves, each in the order drawn, and the sizes of the classes drawn from."""

    rows: pa.Table
    population: tuple[float, float]
    ages: np.ndarray
    """For each row, how many days of the window came after its own."""

    @cached_property
    def labels(self) -> np.ndarray:
        return self.rows["clicked"].to_numpy()

    @property
    def counts(self) -> tuple[int, int]:
        clicks = int(self.labels.sum())
        return clicks, len(self.labels) - clicks

    @property
    def click_rate(self) -> float:
        return self.population[0] / sum(self.population)

    @property
    def threshold(self) -> float:
        """The true probability at which a model of this sample, uncorrected, would say one half."""
        click_weight, leave_weight = np.divide(self.population, self.counts)
        return float(click_weight / (click_weight + leave_weight))

    def take(self, rows: np.ndarray) -> "Sample":
        return Sample(self.rows.take(rows), self.population, self.ages[rows])


class Window:
    """The reservoirs of some days, oldest first."""

    def __init__(self, reservoirs: Mapping[date, pa.Table]) -> None:
        self.reservoirs = dict(reservoirs)
        self.days = list(reservoirs)
        self.populations = np.array([populations_of(day) for day in reservoirs.values()])
        self.clicks, self.leaves = self.populations.sum(axis=0).tolist()
        self.has_both_classes = bool(self.clicks and self.leaves)

    def last(self, count: int) -> "Window":
        return Window({day: self.reservoirs[day] for day in self.days[-count:]})

    def sample(self, clicks: int, leaves: int, decay: float = 1.0) -> Sample:
        """Up to so many of each class. With decay, each day counts that much less than the next."""
        tables = list(self.reservoirs.values())
        joined = pa.concat_tables(tables, promote_options="default")
        ages = np.arange(len(tables))[::-1]
        row_ages = ages.repeat([len(day) for day in tables])
        keys = damp(joined["key"].to_numpy(), row_ages, decay)
        rows = np.concatenate(_smallest(joined, keys, (clicks, leaves)))
        population = tuple((decay**ages @ self.populations).tolist())
        return Sample(joined.take(rows), population, row_ages[rows])

    def undersample(self, size: int, ratio: float = 1.0, decay: float = 1.0) -> Sample:
        """The thesis's training set: `ratio` clicks for each leave, as far as the classes allow."""
        clicks = max(1, min(size, self.clicks, round(self.leaves * ratio)))
        return self.sample(clicks, max(1, round(clicks / ratio)), decay)


def _members(landings: pa.Table) -> list[np.ndarray]:
    labels = landings["clicked"].cast(pa.int8()).fill_null(-1).to_numpy()
    return [np.flatnonzero(labels == label) for label in CLASSES]


def _smallest(landings: pa.Table, keys: np.ndarray, sizes: Sequence[int]) -> list[np.ndarray]:
    """For each class, the rows with the smallest keys."""
    ids = landings["session_id"].to_numpy()
    return [
        rows[smallest(keys[rows], size, ids[rows])]
        for rows, size in zip(_members(landings), sizes, strict=True)
    ]


def _kept(landings: pa.Table, keys: np.ndarray, size: int, populations: Sequence[int]) -> pa.Table:
    chosen = _smallest(landings, keys, (size, size))
    rows = np.concatenate(chosen)
    # Decoded, since a dictionary would carry the texts of the landings that were not drawn.
    columns = {
        name: pc.cast(column, pa.string()) if pa.types.is_dictionary(column.type) else column
        for name, column in columns_of(landings.take(rows)).items()
    }
    sizes = np.repeat(populations, [len(part) for part in chosen])
    return pa.table(columns | {"key": keys[rows], "population": sizes}).combine_chunks()
