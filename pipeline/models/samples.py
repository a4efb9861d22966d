"""Reservoirs of landings by class: one for each shard, merged into a day's, then a window's."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import pyarrow as pa

from pipeline.attributes.columns import columns_of
from pipeline.patterns.reservoirs import arrival_keys, damp, smallest
from pipeline.settings.model import USUAL_WINDOW_DAYS

CLASSES = (True, False)
"""The positives, which reached the goal, and the negatives."""
MOST_PER_CLASS = 60_000
"""No model has a use for more landings of a class."""
ENOUGH_PER_CLASS = 1000
"""A window grows beyond its usual length until it has these."""


def reservoir(landings: pa.Table, size: int, seed: int) -> pa.Table:
    """Up to `size` labelled landings of each class, with their keys and their class's size."""
    keys = arrival_keys(landings["session_id"].to_numpy(), seed, "undersample")
    return _kept(landings, keys, size, [len(rows) for rows in _members(landings)])


def merge_shards(reservoirs: Sequence[pa.Table], size: int) -> pa.Table:
    joined = pa.concat_tables(reservoirs, promote_options="default")
    populations = np.sum([populations_of(shard) for shard in reservoirs], axis=0)
    return _kept(joined, joined["key"].to_numpy(), size, populations)


def populations_of(reservoir: pa.Table) -> list[int]:
    """How many positives and negatives it was drawn from. Its positives come first."""
    if not len(reservoir):
        return [0, 0]
    labels, sizes = reservoir["reached"], reservoir["population"]
    return [sizes[end].as_py() * (labels[end].as_py() == (end == 0)) for end in (0, -1)]


def class_weights(reservoir: pa.Table) -> np.ndarray:
    """For how many landings each row stands."""
    labels = reservoir["reached"].to_numpy()
    return reservoir["population"].to_numpy() / np.where(labels, labels.sum(), (~labels).sum())


def as_text(rows: pa.Table) -> pa.Table:
    """Decoded, since a dictionary would carry the texts of the landings that were not drawn."""
    coded = pa.types.is_dictionary
    fields = [(one.name, pa.string() if coded(one.type) else one.type) for one in rows.schema]
    return rows.cast(pa.schema(fields)).combine_chunks()


@dataclass(frozen=True)
class Sample:
    """Positives, then negatives, each in the order drawn; and the sizes of their classes."""

    rows: pa.Table
    population: tuple[float, float]
    ages: np.ndarray
    """For each row, how many days of the window came after its own."""

    @cached_property
    def labels(self) -> np.ndarray:
        return self.rows["reached"].to_numpy()

    @property
    def counts(self) -> tuple[int, int]:
        positives = int(self.labels.sum())
        return positives, len(self.labels) - positives

    @property
    def rate(self) -> float:
        return self.population[0] / sum(self.population)

    @property
    def threshold(self) -> float:
        """The true probability at which a model of this sample, uncorrected, would say one half."""
        positive_weight, negative_weight = np.divide(self.population, self.counts)
        return float(positive_weight / (positive_weight + negative_weight))

    @property
    def class_weights(self) -> np.ndarray:
        """For how many landings each row stands."""
        return np.repeat(np.divide(self.population, np.maximum(self.counts, 1)), self.counts)

    def take(self, rows: np.ndarray) -> "Sample":
        return Sample(self.rows.take(rows), self.population, self.ages[rows])


class Window:
    """The reservoirs of some days, oldest first."""

    def __init__(self, reservoirs: Mapping[date, pa.Table]) -> None:
        self.reservoirs = dict(reservoirs)
        self.days = list(reservoirs)
        self.populations = np.array([populations_of(day) for day in reservoirs.values()])
        self.positives, self.negatives = self.populations.sum(axis=0).tolist()
        self.has_both_classes = bool(self.positives and self.negatives)

    def last(self, count: int) -> "Window":
        return Window({day: self.reservoirs[day] for day in self.days[-count:]})

    def values(self) -> np.ndarray:
        """What each positive in the reservoirs was worth; NaN if nothing."""
        days = self.reservoirs.values()
        return np.concatenate([day["value"].to_numpy()[day["reached"].to_numpy()] for day in days])

    def sample(self, positives: int, negatives: int, decay: float = 1.0) -> Sample:
        """Up to so many of each class. With decay, each day counts that much less than the next."""
        tables = list(self.reservoirs.values())
        joined = pa.concat_tables(tables, promote_options="default")
        ages = np.arange(len(tables))[::-1]
        row_ages = ages.repeat([len(day) for day in tables])
        keys = damp(joined["key"].to_numpy(), row_ages, decay)
        rows = np.concatenate(_smallest(joined, keys, (positives, negatives)))
        population = tuple((decay**ages @ self.populations).tolist())
        return Sample(joined.take(rows), population, row_ages[rows])

    def undersample(self, size: int, ratio: float = 1.0, decay: float = 1.0) -> Sample:
        """The thesis's training set: `ratio` positives for each negative, if the classes allow."""
        positives = max(1, min(size, self.positives, round(self.negatives * ratio)))
        return self.sample(positives, max(1, round(positives / ratio)), decay)

    def days_old(self, sample: Sample) -> np.ndarray:
        """For each row, the calendar days from its own to the window's last."""
        return np.array([(self.days[-1] - day).days for day in self.days[::-1]])[sample.ages]

    def sampling_offsets(self, sample: Sample) -> np.ndarray:
        """How far each row's log odds were raised by sampling the classes of its day unequally."""
        populations = self.populations[::-1]
        cells = 2 * sample.ages + ~sample.labels
        kept = np.bincount(cells, minlength=populations.size).reshape(-1, 2)
        overall = kept.sum(axis=0) / populations.sum(axis=0)
        rates = (kept + overall) / (populations + 1)
        return np.log(rates[:, 0] / rates[:, 1])[sample.ages]


def read_window(
    days: Sequence[date], read: Callable[[date], pa.Table], least_days: int, *, grow: bool = True
) -> Window:
    """The last `least_days` days that have labels; with `grow`, also all earlier ones of use."""
    reservoirs: dict[date, pa.Table] = {}
    held = np.zeros(2, int)
    for day in reversed(days):
        is_recent = (days[-1] - day).days < USUAL_WINDOW_DAYS
        wanted = MOST_PER_CLASS if is_recent else ENOUGH_PER_CLASS
        if len(reservoirs) >= least_days and (not grow or held.min() >= wanted):
            break
        if len(rows := read(day)):
            reservoirs[day] = rows
            held += populations_of(rows)
    return Window(dict(reversed(reservoirs.items())) or {days[-1]: read(days[-1])})


def _members(landings: pa.Table) -> list[np.ndarray]:
    labels = landings["reached"].cast(pa.int8()).fill_null(-1).to_numpy()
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
    sizes = np.repeat(populations, [len(part) for part in chosen])
    columns = columns_of(as_text(landings.take(rows)))
    return pa.table(columns | {"key": keys[rows], "population": sizes})
