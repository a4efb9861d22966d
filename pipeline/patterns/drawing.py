"""Exact draws of patterns in proportion to frequency, area or discriminativity."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pipeline.errors import UsageError
from pipeline.patterns.measures import MEASURES, NoPatternError, SubsetLaw, blocks
from pipeline.patterns.reservoirs import Reservoir, merge, stream_key
from pipeline.patterns.transactions import Source, Transactions

MAX_COUNT = 1_000_000
MAX_SHARDS = 256
# Beyond this many proposals for each pattern wanted, weighing the pairs is the better way.
MAX_PROPOSALS_PER_DRAW = 50


class Draws(NamedTuple):
    """Patterns in the order drawn. Keys of draws with different seeds merge as reservoirs do."""

    patterns: Transactions
    keys: np.ndarray


class Drawn(NamedTuple):
    """The distinct records that a pass drew, and which of them each draw was."""

    records: Transactions
    picks: np.ndarray
    keys: np.ndarray
    population: int


@dataclass(frozen=True)
class Sampler:
    """Draws with replacement. Unless it `jumps`, the number of `shards` changes nothing."""

    measure: str = "discriminativity"
    max_length: int | None = None
    seed: int = 0
    shards: int = 1
    jumps: bool = False

    def __post_init__(self) -> None:
        if self.measure not in MEASURES:
            raise UsageError(f"unknown measure {self.measure!r}: use {', '.join(MEASURES)}")
        if self.max_length is not None and self.max_length < 1:
            raise UsageError(f"the length limit must be at least 1, not {self.max_length}")
        if not 1 <= self.shards <= MAX_SHARDS:
            raise UsageError(f"shards must be from 1 to {MAX_SHARDS}, not {self.shards}")

    @property
    def law(self) -> SubsetLaw:
        return SubsetLaw(self.measure == "area", self.max_length)

    def draw(self, count: int, positives: Source, negatives: Source | None = None) -> Draws:
        """`negatives` goes with discriminativity, and with no other measure."""
        check_count(count)
        if negatives is not None:
            return self._draw_discriminative(count, positives, negatives)
        drawn = self._draw_records(count, positives, "positives", self.law.log_weights)
        return self._draw_subsets(drawn, None)

    def _draw_discriminative(self, count: int, positives: Source, negatives: Source) -> Draws:
        """Propose a frequent pattern, and keep it unless a random negative holds it."""
        proposals = count + count // 4 + 64
        while proposals <= min(MAX_PROPOSALS_PER_DRAW * (count + 64), 4 * MAX_COUNT):
            drawn = self._draw_records(proposals, positives, "positives", self.law.log_weights)
            rivals = self._draw_records(proposals, negatives, "negatives", _equal_log_weights)
            patterns, keys = self._draw_subsets(drawn, rivals)
            if len(keys) >= count:
                # Shifted so that a pattern arrives at the rate of its discriminativity.
                keys = keys[:count] - math.log(rivals.population)
                return Draws(patterns.take(np.arange(count)), keys)
            proposals = math.ceil(1.25 * proposals * (count + 16) / (len(keys) + 1))
        # Imported late because it loads SciPy.
        from pipeline.patterns.pairs import draw_from_pairs

        return Draws(*draw_from_pairs(count, positives, negatives, self.law, self.seed))

    def _draw_records(
        self, count: int, source: Source, stream: str, weigh: Callable[[np.ndarray], np.ndarray]
    ) -> Drawn:
        """One pass, dealing the batches out to the shards' reservoirs."""
        reservoirs = [
            Reservoir(count, self.seed, stream, replace=True, jumps=self.jumps)
            for _ in range(self.shards)
        ]
        seen = 0
        for number, batch in enumerate(source.batches()):
            reservoir = reservoirs[number % self.shards]
            ids = np.arange(seen, seen + len(batch.size_bounds))
            seen += len(ids)
            contenders = reservoir.contenders(ids, weigh(batch.size_bounds))
            sizes, payload = batch.fetch(contenders)
            reservoir.offer(ids[contenders], weigh(sizes), payload)
        sample = merge((reservoir.sample() for reservoir in reservoirs), count)
        if not len(sample.keys):
            kind = "negative records" if stream == "negatives" else "records with any item"
            raise NoPatternError(f"there are no {kind}")
        _, first, picks = np.unique(sample.ids, return_index=True, return_inverse=True)
        return Drawn(source.decode(sample.payload[first]), picks, sample.keys, seen)

    def _draw_subsets(self, drawn: Drawn, rivals: Drawn | None) -> Draws:
        work = drawn.records.sizes[drawn.picks]
        if rivals is not None:
            work = work + rivals.records.sizes[rivals.picks]
        random = np.random.default_rng(stream_key(self.seed, "subsets"))
        patterns, keys = [], []
        for block in blocks(work):
            subsets = self.law.draw_subsets(drawn.records.take(drawn.picks[block]), random)
            if rivals is not None:
                shared = subsets.shared_with(rivals.records.take(rivals.picks[block]))
                kept = np.flatnonzero(subsets.keep(~shared).sizes)
                subsets, block = subsets.take(kept), block[kept]
            patterns.append(subsets)
            keys.append(drawn.keys[block])
        return Draws(Transactions.concatenate(patterns), np.concatenate(keys))


def check_count(count: int) -> None:
    if not 1 <= count <= MAX_COUNT:
        raise UsageError(f"the number of draws must be from 1 to {MAX_COUNT:,}, not {count:,}")


def _equal_log_weights(sizes: np.ndarray) -> np.ndarray:
    return np.zeros(len(sizes))
