"""The rows of `patterns`: the thesis's features, and the findings that are fit to show."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any

import numpy as np
import pyarrow.compute as pc

from pipeline.models.samples import Window
from pipeline.models.thesis import Encoded
from pipeline.patterns.mining import Miner
from pipeline.patterns.statistics import PatternStatistics, summarise
from pipeline.patterns.transactions import Pattern
from pipeline.settings import Settings

TARGETS = {"clickers": True, "leavers": False}
LEAST_ADDRESSES = 10
FINDING_ROWS_PER_CLASS = 1000


def pattern_rows(
    history: Window, undersample: Encoded | None, settings: Settings
) -> list[dict[str, Any]]:
    """A goal's rows of `patterns`. `undersample` is the thesis's, with its selected patterns."""
    first_day = history.last(settings.model.window_days).days[0]
    features = list(PatternTable(undersample, first_day).features()) if undersample else []
    return _ranked(_findings(history, undersample, settings), features)


def _findings(history: Window, encoded: Encoded | None, settings: Settings) -> list[dict[str, Any]]:
    """Findings need no balance, so they use all the rows they can, and on a thin site more days."""
    chosen = settings.model
    smaller_class = history.populations[::-1].cumsum(axis=0).min(axis=1)
    days = max(chosen.window_days, 1 + int((smaller_class < FINDING_ROWS_PER_CLASS).sum()))
    if not (window := history.last(days)).has_both_classes:
        return []
    sizes = (chosen.sample_size, chosen.sample_size)
    if encoded is None or encoded.sample.counts != sizes or days > chosen.window_days:
        encoded = Encoded(window.sample(*sizes, chosen.decay), settings)
    table = PatternTable(encoded, window.days[0])
    return [row for target in TARGETS for row in table.findings(target, settings).values()]


class PatternTable:
    """Measures patterns on one sample, which came from the days since `first_day`."""

    def __init__(self, encoded: Encoded, first_day: date) -> None:
        self._encoded, self._first_day = encoded, first_day
        rows = encoded.sample.rows
        owners = pc.coalesce(rows["address_id"], rows["visitor_id"]).combine_chunks()
        self._addresses = owners.dictionary_encode().indices.to_numpy()
        self._shares = 1 / np.bincount(self._addresses)[self._addresses]

    def findings(self, target: str, settings: Settings) -> dict[Pattern, dict[str, Any]]:
        miner = self._encoded.miner
        if TARGETS[target]:
            candidates = self._encoded.candidates
        else:
            miner = Miner(miner.rows, ~miner.labels, settings.seed)
            count = min(settings.model.pattern_count, len(miner.labels))
            candidates = miner.candidates(count, shortening=settings.model.shortening)
        found = miner.findings(candidates, population=self._population(target))
        rows = {one.items: self._row(target, one) | {"is_finding": True} for one in found}
        return {
            pattern: row
            for pattern, row in rows.items()
            if row["addresses"] >= LEAST_ADDRESSES and self._holds_by_address(target, pattern)
        }

    def features(self) -> Iterator[dict[str, Any]]:
        by_size = sorted(self._encoded.selections.items(), reverse=True)
        coverages = {pattern: coverage for coverage, chosen in by_size for pattern in chosen}
        for one in self._encoded.miner.describe(list(coverages), self._population("clickers")):
            yield self._row("clickers", one) | {"coverage": coverages[one.items]}

    def _population(self, target: str) -> tuple[float, ...]:
        return self._encoded.sample.population[:: 1 if TARGETS[target] else -1]

    def _cover(self, pattern: Pattern) -> np.ndarray:
        return self._encoded.vocabulary.covers(pattern, self._encoded.codes)

    def _row(self, target: str, found: PatternStatistics) -> dict[str, Any]:
        members = self._encoded.sample.labels == TARGETS[target]
        inside, outside = self._population(target)
        addresses = self._addresses[members & self._cover(found.items)]
        return {
            "target": target,
            "items": self._encoded.vocabulary.spell(found.items),
            "is_finding": False,
            "coverage": None,
            "first_day": self._first_day,
            "landings": round(
                found.positives * inside / members.sum()
                + found.negatives * outside / (~members).sum()
            ),
            "addresses": np.count_nonzero(np.bincount(addresses)),
            "base_rate": inside / (inside + outside),
        } | {
            name: getattr(found, name)
            for name in (
                "positives",
                "negatives",
                "rate",
                "lift",
                "lift_low",
                "lift_high",
                "information_gain",
            )
        }

    def _holds_by_address(self, target: str, pattern: Pattern) -> bool:
        """Whether the lift is still clear when each address counts as one landing in all."""
        members, cover = self._encoded.sample.labels == TARGETS[target], self._cover(pattern)
        sums = np.bincount(2 * ~members + cover, self._shares, 4).reshape(2, 2)
        covered, totals = np.round(sums[:, 1]), np.ceil(sums.sum(axis=1))
        return summarise(pattern, covered.tolist(), totals.tolist()).lift_low > 1


def _ranked(
    findings: Sequence[Mapping[str, Any]], features: Sequence[Mapping[str, Any]]
) -> list[dict[str, Any]]:
    """One row for each pattern. A feature that is also a finding has the finding's figures."""
    rows = {(row["target"], *row["items"]): dict(row) for row in findings}
    for row in features:
        rows.setdefault((row["target"], *row["items"]), dict(row))["coverage"] = row["coverage"]
    ordered = sorted(
        rows.values(), key=lambda row: (not row["is_finding"], -row["information_gain"])
    )
    return [
        row | {"rank": rank}
        for target in TARGETS
        for rank, row in enumerate((row for row in ordered if row["target"] == target), 1)
    ]
