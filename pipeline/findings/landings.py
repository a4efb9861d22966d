"""A sample of one goal's labelled landings, as arrays."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.attributes.choice import usable_attributes
from pipeline.attributes.columns import as_coded, codes_of, numbers_in, values_of
from pipeline.attributes.items import OTHER_THAN, RANGE, attribute_of, missing_item, values_in
from pipeline.attributes.names import PREFIX, attributes_among
from pipeline.models.samples import ENOUGH_PER_CLASS, Sample, Window
from pipeline.patterns.statistics import PatternStatistics, summarise
from pipeline.settings import Settings

ENOUGH_LANDINGS = 20_000
FEWEST_ADDRESSES = 10
HANDFUL = 3


def recent_days(history: Window, least_days: int) -> Window:
    """The fewest last days that hold enough landings, and enough of each class."""
    held = history.populations[::-1].cumsum(axis=0)
    is_thin = (held.min(axis=1) < ENOUGH_PER_CLASS) | (held.sum(axis=1) < ENOUGH_LANDINGS)
    return history.last(max(least_days, 1 + int(is_thin.sum())))


def without_ignored(rows: pa.Table, settings: Settings) -> pa.Table:
    ignored = set(attributes_among(rows.column_names)) - usable_attributes(rows, settings, ())
    return rows.drop_columns([PREFIX + name for name in ignored])


class Landings:
    def __init__(self, sample: Sample) -> None:
        self.sample, self.reached = sample, sample.labels
        self.class_weights = np.divide(sample.population, np.maximum(sample.counts, 1))
        self.weights = np.where(self.reached, self.class_weights[0], self.class_weights[1])
        """For how many landings each row stands."""
        self._columns: dict[str, tuple[list[str | None], np.ndarray]] = {}
        self._matches: dict[str, np.ndarray] = {}

    def __len__(self) -> int:
        return len(self.reached)

    @cached_property
    def visitors(self) -> np.ndarray:
        return numbered(self.sample.rows["visitor_id"].combine_chunks())

    @cached_property
    def addresses(self) -> np.ndarray:
        """Visitors stand in where the source has no addresses."""
        rows = self.sample.rows
        return numbered(pc.coalesce(rows["address_id"], rows["visitor_id"]).combine_chunks())

    def count(self, members: np.ndarray) -> float:
        """For how many landings these rows stand."""
        positives = np.count_nonzero(members & self.reached)
        return float(self.class_weights @ (positives, np.count_nonzero(members) - positives))

    def rate(self, members: np.ndarray) -> float:
        return self.count(members & self.reached) / self.count(members)

    def statistics(self, members: np.ndarray, sign: int = 1) -> PatternStatistics:
        """The group's rate and lift of reaching the goal; with a sign of -1, of not doing so."""
        sample, classes = self.sample, (self.reached, ~self.reached)
        covered = [int(np.count_nonzero(members & one)) for one in classes]
        return summarise((), covered[::sign], sample.counts[::sign], sample.population[::sign])

    def lift(self, members: np.ndarray, among: np.ndarray) -> PatternStatistics:
        """Over all the rows `among`, with an interval that allows for returning visitors."""
        inside, classes = members & among, (among & self.reached, among & ~self.reached)
        effect = self.design_effect(inside * (self.reached - self.reached[inside].mean()))
        covered = [np.count_nonzero(members & one) / effect for one in classes]
        # An outcome that never occurred counts as one, which leaves the interval wide open.
        totals = [max(int(np.count_nonzero(one)), 1) / effect for one in classes]
        return summarise((), covered, totals, [max(self.count(one), 1) for one in classes])

    def design_effect(self, terms: np.ndarray) -> float:
        """By how much the variance of their sum grows since one address's landings are alike."""
        by_address = np.square(np.bincount(self.addresses, terms)).sum()
        return max(1.0, float(by_address / (np.square(terms).sum() or 1)))

    def counts_by_address(self, members: np.ndarray) -> np.ndarray:
        counts = np.bincount(self.addresses[members])
        return counts[counts > 0]

    def rests_on_a_handful(self, members: np.ndarray) -> bool:
        """Whether the rows come from few addresses, or mostly from the busiest few."""
        counts = np.sort(self.counts_by_address(members))
        return len(counts) < FEWEST_ADDRESSES or bool(counts[-HANDFUL:].sum() > counts.sum() / 2)

    def column(self, attribute: str) -> tuple[list[str | None], np.ndarray]:
        """The distinct values, None last, and each row's place among them."""
        if attribute not in self._columns:
            name, rows = PREFIX + attribute, self.sample.rows
            coded = as_coded(rows[name] if name in rows.column_names else pa.nulls(len(self)))
            self._columns[attribute] = values_of(coded), codes_of(coded)
        return self._columns[attribute]

    def commonest(self, attribute: str, limit: int) -> list[str]:
        values, codes = self.column(attribute)
        sizes = np.bincount(codes, self.weights, len(values))
        ranked = sorted((-size, value) for size, value in zip(sizes, values, strict=True) if value)
        return [f"{attribute}={value}" for size, value in ranked[:limit] if size]

    def matching(self, items: Iterable[str]) -> np.ndarray:
        members = np.ones(len(self), bool)
        for item in items:
            if item not in self._matches:
                values, codes = self.column(attribute_of(item))
                self._matches[item] = _holds(item, values).take(codes)
            members &= self._matches[item]
        return members


def numbered(ids: pa.Array | np.ndarray) -> np.ndarray:
    """Equal ids get equal numbers, from 0 up."""
    return pc.dictionary_encode(ids).indices.to_numpy().astype(np.intp)


def _holds(item: str, values: Sequence[str | None]) -> np.ndarray:
    texts = pa.array(values, pa.string())
    if span := RANGE.fullmatch(item):
        numbers = numbers_in(texts)
        return (float(span[2]) <= numbers) & (numbers < float(span[3]))
    if other := OTHER_THAN.fullmatch(item):
        return ~_holds(f"{other[1]}={other[2]}", values)
    is_missing = item == missing_item(attribute_of(item))
    wanted = [None] if is_missing else values_in(item) or [item.partition("=")[2]]
    return pc.is_in(texts, pa.array(wanted, pa.string())).to_numpy(zero_copy_only=False)
