"""From labelled rows to a few short patterns: draw, shorten, add the beam's finds, select."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import chain

import numpy as np

from pipeline.errors import DataError, UsageError
from pipeline.patterns.beam import DEPTH, search_beam
from pipeline.patterns.bitsets import LabelledBitsets, items_of
from pipeline.patterns.drawing import Draws, Sampler
from pipeline.patterns.measures import NoPatternError
from pipeline.patterns.reservoirs import arrival_keys, smallest, stream_key
from pipeline.patterns.selection import fold, select_covers
from pipeline.patterns.shortening import shorten_after_scouting, shorten_best, shorten_randomly
from pipeline.patterns.statistics import PatternStatistics, is_significant, summarise
from pipeline.patterns.transactions import Pattern, Rows, Transactions, as_transactions

SEARCH_ROWS_PER_CLASS = 30_000
MAX_SEARCH_ITEMS = 4096
MAX_DRAWS = 100_000
# Without a floor on what a pick adds to a cover, most picks are noise that mops up a few rows.
MIN_NEW_SHARE = 0.02
QUALITIES = ("gain", "wracc")
SHORTENINGS = ("best", "random")
# A finding keeps an item only if that adds about 2% to its gain.
FINDING_DISCOUNT = 0.98


class Miner:
    """Finds the patterns that mark the rows whose label is true; pass `~labels` for the others.

    The search runs on at most SEARCH_ROWS_PER_CLASS rows of each class. Statistics count all rows.
    """

    def __init__(
        self,
        rows: Rows,
        labels: np.ndarray,
        seed: int = 0,
        max_length: int | None = None,
        quality: str = "gain",
    ) -> None:
        if quality not in QUALITIES:
            raise UsageError(f"unknown quality {quality!r}: use {' or '.join(QUALITIES)}")
        self.quality = quality
        self.rows, self.labels = as_transactions(rows), np.asarray(labels, bool)
        if len(self.rows) != len(self.labels):
            raise UsageError(f"{len(self.rows):,} rows have {len(self.labels):,} labels")
        positives = int(self.labels.sum())
        self.totals = (positives, len(self.labels) - positives)
        if not all(self.totals):
            raise DataError(
                f"patterns need both classes, but there are {positives:,} positive and "
                f"{self.totals[1]:,} negative rows"
            )
        self.sampler = Sampler(max_length=max_length, seed=seed)
        self._positives = self._undersample(self.labels)
        self._negatives = self._undersample(~self.labels)

    def candidates(
        self, count: int = 1000, *, beam: bool = True, shortening: str = "best", shards: int = 1
    ) -> list[Pattern]:
        """Draw, shorten and add the beam's finds. Empty if nothing marks the positives."""
        found = self.shorten(self.draw(count).patterns.tuples(), shortening, shards)
        return list(dict.fromkeys(found + (self.beam() if beam else [])))

    def draw(self, count: int = 1000) -> Draws:
        """Patterns in proportion to their discriminativity; none if every pattern's is 0."""
        if not 1 <= count <= MAX_DRAWS:
            raise UsageError(f"mining takes from 1 to {MAX_DRAWS:,} draws, not {count:,}")
        try:
            return self.sampler.draw(count, self._positives, self._negatives)
        except NoPatternError:
            return Draws(Transactions.from_lists([]), np.empty(0))

    def shorten(
        self, patterns: Sequence[Pattern], method: str = "best", shards: int = 1
    ) -> list[Pattern]:
        """The distinct shortened patterns that favour the positives, whatever the shards."""
        if method not in SHORTENINGS:
            raise UsageError(f"unknown shortening {method!r}: use {' or '.join(SHORTENINGS)}")
        slots = self._index.encode(patterns)
        luck = np.random.default_rng(stream_key(self.sampler.seed, "walk")).random(slots.shape)

        def shorten_shard(shard: np.ndarray) -> list[Pattern]:
            if method == "best":
                short = shorten_after_scouting(slots[shard], self._index)
            else:
                short = shorten_randomly(slots[shard], self._index, luck[shard])
            return self._index.decode(short[self._index.gain_of(short) > 0])

        # Shards of bounded size keep the covers of very many patterns out of memory.
        parts = np.array_split(np.arange(len(slots)), max(shards, len(slots) // 4096 + 1))
        with ThreadPoolExecutor(shards) as pool:
            return list(dict.fromkeys(chain.from_iterable(pool.map(shorten_shard, parts))))

    def beam(self) -> list[Pattern]:
        depth = min(DEPTH, self.sampler.max_length or DEPTH)
        return self._index.decode(search_beam(self._index, depth))

    def select(
        self, candidates: Sequence[Pattern], coverages: Sequence[int] = (1,)
    ) -> dict[int, list[Pattern]]:
        """The selection at each coverage, in the order picked; each extends the smaller ones."""
        return self._select(candidates, coverages, self._index.thinned, MIN_NEW_SHARE)

    def describe(self, patterns: Sequence[Pattern]) -> list[PatternStatistics]:
        """Statistics of any patterns."""
        index = self._index_all_rows(patterns)
        counts = index.counts_of(index.encode(patterns)).tolist()
        return [
            summarise(pattern, covered, self.totals)
            for pattern, covered in zip(patterns, counts, strict=True)
        ]

    def findings(self, candidates: Sequence[Pattern], coverage: int = 4) -> list[PatternStatistics]:
        """What is fit to show: patterns that chance does not explain, selected and folded."""
        items = int((self.rows.supports() > 1).sum())
        trimmed = list(set(self._trim(candidates, items)))
        index = self._index_all_rows(trimmed)
        counts = dict(zip(trimmed, index.counts_of(index.encode(trimmed)).tolist(), strict=True))
        sound = [p for p in trimmed if is_significant(len(p), counts[p], self.totals, items)]
        selected = self._select(sound, [coverage], self._index, min_share=0)[coverage]
        slots = index.encode(selected)
        order = np.argsort(-index.gain_of(slots), kind="stable")
        ranked = [selected[position] for position in order]
        findings = [
            summarise(
                ranked[head],
                counts[ranked[head]],
                self.totals,
                similar=tuple(ranked[other] for other in alike),
            )
            for head, alike in fold(index.covers(slots[order])).items()
        ]
        return sorted(findings, key=lambda finding: -finding.information_gain)

    def _select(
        self,
        candidates: Sequence[Pattern],
        coverages: Sequence[int],
        covered: LabelledBitsets,
        min_share: float,
    ) -> dict[int, list[Pattern]]:
        if min(coverages) < 1:
            raise UsageError(f"coverage must be at least 1, not {min(coverages)}")
        # Of patterns that tie, the first is picked: let it be the shortest.
        ordered = sorted(set(candidates), key=lambda pattern: (len(pattern), pattern))
        slots = self._index.encode(ordered)
        rounds = select_covers(
            slots, self._index.gain_of(slots), covered, max(coverages), min_share
        )
        return {
            coverage: [ordered[pick] for picks in rounds[:coverage] for pick in picks]
            for coverage in coverages
        }

    def _trim(self, patterns: Sequence[Pattern], items: int) -> list[Pattern]:
        """Drop items that add no more gain than the best of so many would add by chance."""
        index = self._index
        effective_rows = 4 / (1 / index.positives + 1 / index.negatives)
        cost = math.log2(items + 1) / effective_rows
        slots = index.encode(patterns)
        gains = index.gain_of(slots)
        trimmed = shorten_best(slots[gains > cost / 2], index, cost, FINDING_DISCOUNT)
        # The best short pattern is spared the discount: no search of that depth should beat it.
        short = np.flatnonzero((slots != index.padding).sum(axis=1) <= DEPTH)
        leader = short[np.argsort(-gains[short], kind="stable")[:1]]
        return index.decode(trimmed) + index.decode(shorten_best(slots[leader], index, cost))

    def _undersample(self, members: np.ndarray) -> Transactions:
        rows = np.flatnonzero(members)
        if len(rows) > SEARCH_ROWS_PER_CLASS:
            keys = arrival_keys(rows, self.sampler.seed, "undersample")
            rows = np.sort(rows[smallest(keys, SEARCH_ROWS_PER_CLASS)])
        return self.rows.take(rows)

    @cached_property
    def _index(self) -> LabelledBitsets:
        """Bitsets of the rows searched, for the commonest items that two positives share."""
        supports = self._positives.supports()
        commonest = np.argsort(-supports, kind="stable")[:MAX_SEARCH_ITEMS]
        rows = Transactions.concatenate([self._positives, self._negatives])
        labels = np.arange(len(rows)) < len(self._positives)
        return LabelledBitsets(
            rows, labels, np.sort(commonest[supports[commonest] > 1]), self.quality
        )

    def _index_all_rows(self, patterns: Sequence[Pattern]) -> LabelledBitsets:
        items, index = items_of(patterns), self._index
        if (index.positives, index.negatives) == self.totals and np.isin(items, index.items).all():
            return index
        return LabelledBitsets(self.rows, self.labels, items, self.quality)
