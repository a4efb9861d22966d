"""Judging scores against labels. Scores have 16 bits, so all follows from a count of each."""

import math
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from pipeline.arrays import logistic
from pipeline.models.model import log_odds_of
from pipeline.patterns.statistics import Z_95

SCORE_COUNT = 2**16
CHUNK_ROWS = 2**17
CURVE_POINTS = 40
# With fewer in a class, the spread of the scores says little about the AUC's variance.
FEW, TOO_FEW = 30, 5


def count_scores(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    counts = np.zeros(2 * SCORE_COUNT, np.int64)
    np.add.at(counts, _cells(scores, labels), 1)
    return counts


def _cells(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return labels * np.int32(SCORE_COUNT) + scores.view(np.uint16)


class Tally:
    """Clicks and leaves at each distinct score, from the highest score down."""

    def __init__(self, counts: np.ndarray) -> None:
        """`counts` come from `count_scores`; those of several days may be added up."""
        self.counts = counts
        leaves, clicks = counts.reshape(2, -1)
        self._bits = np.flatnonzero(leaves + clicks > 0)
        values = self._bits.astype(np.uint16).view(np.float16).astype(float)
        negated, self._ranks = np.unique(-values, return_inverse=True)
        self.log_odds = -negated
        self.clicks = np.bincount(self._ranks, clicks[self._bits])
        self.leaves = np.bincount(self._ranks, leaves[self._bits])
        self.click_count, self.leave_count = int(clicks.sum()), int(leaves.sum())
        self.has_both_classes = bool(self.click_count and self.leave_count)

    @property
    def auc(self) -> float:
        return min(1.0, float((self.clicks * self._placements()[1]).sum() / self.click_count))

    def influences(self) -> np.ndarray:
        """How far a landing of each cell moves the AUC; the squares add up to DeLong's variance."""
        table = np.zeros((2, SCORE_COUNT), np.float32)
        sizes = [[self.leave_count], [self.click_count]]
        table[:, self._bits] = ((self._placements() - self.auc) / sizes)[:, self._ranks]
        return table.ravel()

    def figures(self, threshold: float) -> dict[str, Any]:
        """All but the AUC. A probability above `threshold` counts as predicting a click."""
        clicks, leaves = self.click_count, self.leave_count
        total = clicks + leaves
        if not total:
            return {}
        cut = float(np.float16(log_odds_of(threshold)))
        hits, alarms = (side[self.log_odds > cut].sum() for side in (self.clicks, self.leaves))
        sizes, expected, actual = self._deciles()
        losses = self.clicks * np.logaddexp(0, -self.log_odds)
        losses += self.leaves * np.logaddexp(0, self.log_odds)
        precisions = self.clicks.cumsum() / (self.clicks + self.leaves).cumsum()
        larger = max(clicks, leaves)
        click_f = _ratio(2 * hits, hits + alarms + clicks) or 0
        leave_f = _ratio(2 * (leaves - alarms), total - hits - alarms + leaves) or 0
        return {
            "pr_auc": float((self.clicks * precisions).sum() / clicks)
            if self.has_both_classes
            else None,
            "log_loss": float(losses.sum() / total),
            "base_log_loss": -(clicks * math.log(threshold) + leaves * math.log1p(-threshold))
            / total,
            "click_rate": clicks / total,
            "mean_probability": float(expected.sum() / sizes.sum()),
            "calibration_error": float(np.abs(expected - actual).sum() / total),
            "click_precision": _ratio(hits, hits + alarms),
            "click_recall": _ratio(hits, clicks),
            "leave_precision": _ratio(leaves - alarms, total - hits - alarms),
            "leave_recall": _ratio(leaves - alarms, leaves),
            "weighted_f": (clicks * click_f + leaves * leave_f) / total,
            "trivial_weighted_f": larger / total * 2 * larger / (total + larger),
        }

    def curves(self) -> Iterator[dict[str, Any]]:
        if not self.has_both_classes:
            return
        hits, alarms = self.clicks.cumsum(), self.leaves.cumsum()
        along = hits / self.click_count + alarms / self.leave_count
        marks = np.unique(np.searchsorted(along, np.linspace(0, 2, CURVE_POINTS + 1)[1:]))
        hits, alarms = hits[marks], alarms[marks]
        recalls, flagged = hits / self.click_count, hits + alarms
        sizes, expected, actual = self._deciles()
        curves = {
            "roc": ([0, *alarms / self.leave_count], [0, *recalls], [0, *flagged]),
            "precision_recall": (recalls, hits / flagged, flagged),
            "calibration": ((expected / sizes)[::-1], (actual / sizes)[::-1], sizes),
            "lift": (range(1, 11), actual / self.click_count * 10, sizes),
        }
        for curve, columns in curves.items():
            for point, (x, y, size) in enumerate(np.column_stack(columns).tolist(), 1):
                yield {"curve": curve, "point": point, "x": x, "y": y, "landings": size}

    def _placements(self) -> np.ndarray:
        """At each score, for a leave and a click: the share of the other class rightly ranked."""
        clicks_above = (self.clicks.cumsum() - self.clicks / 2) / self.click_count
        leaves_above = (self.leaves.cumsum() - self.leaves / 2) / self.leave_count
        return np.array([clicks_above, 1 - leaves_above])

    def _deciles(self) -> list[np.ndarray]:
        """Landings, expected clicks and actual clicks in each tenth. Ties are shared out."""
        sizes = self.clicks + self.leaves
        sums = [
            np.append(0, one.cumsum())
            for one in (sizes, sizes * logistic(self.log_odds), self.clicks)
        ]
        cuts = np.linspace(0, sums[0][-1], 11)
        return [np.diff(np.interp(cuts, sums[0], one)) for one in sums]


class Contest:
    """Several models' scores for the same landings, which come in order of visitor."""

    def __init__(
        self, scores: Mapping[str, np.ndarray], labels: np.ndarray, visitors: np.ndarray
    ) -> None:
        self.tallies = {
            name: Tally(count_scores(values, labels)) for name, values in scores.items()
        }
        self._smaller_class = min(int(labels.sum()), int((~labels).sum()))
        self._places = {name: place for place, name in enumerate(scores)}
        self._covariance = np.zeros((len(scores), len(scores)))
        if not (self._smaller_class and scores):
            return
        # A visitor's landings are alike, so it is visitors that count as independent.
        cuts = [*np.unique(np.searchsorted(visitors, visitors[::CHUNK_ROWS])), len(visitors)]
        influences = {name: tally.influences() for name, tally in self.tallies.items()}
        for rows in (slice(*ends) for ends in pairwise(cuts)):
            owners = np.append(0, np.cumsum(np.diff(visitors[rows]) != 0))
            sums = np.array(
                [
                    np.bincount(owners, table.take(_cells(scores[name][rows], labels[rows])))
                    for name, table in influences.items()
                ]
            )
            self._covariance += np.einsum("iv,jv->ij", sums, sums)

    @classmethod
    def of(cls, landings: pa.Table, scores: Mapping[str, np.ndarray]) -> "Contest":
        """On the landings whose label is settled."""
        labels = landings["clicked"]
        settled = labels.is_valid().to_numpy() if labels.null_count else slice(None)
        return cls(
            {name: values[settled] for name, values in scores.items()},
            labels.drop_null().to_numpy(),
            landings["visitor_id"].to_numpy()[settled],
        )

    def metrics(self, name: str, threshold: float) -> dict[str, Any]:
        tally = self.tallies[name]
        counts = {"landings": tally.click_count + tally.leave_count, "clicks": tally.click_count}
        return counts | {"threshold": threshold} | self._auc(name) | tally.figures(threshold)

    def difference(self, name: str, rival: str) -> dict[str, float | None] | None:
        """How much higher the model's AUC is, with a paired interval; None with one class."""
        if not self._smaller_class:
            return None
        gain = self.tallies[name].auc - self.tallies[rival].auc
        a, b = self._places[name], self._places[rival]
        variance = self._covariance[a, a] + self._covariance[b, b] - 2 * self._covariance[a, b]
        error = math.sqrt(max(0, variance)) if self._smaller_class >= TOO_FEW else None
        return {
            "auc_difference": gain,
            "standard_error": error,
            "difference_low": None if error is None else gain - Z_95 * error,
            "difference_high": None if error is None else gain + Z_95 * error,
        }

    def _auc(self, name: str) -> dict[str, float | None]:
        """Wilson's interval, for as many trials as would give the AUC its variance."""
        if not self._smaller_class:
            return dict.fromkeys(("auc", "auc_low", "auc_high"))
        tally, place = self.tallies[name], self._places[name]
        auc, variance = tally.auc, float(self._covariance[place, place])
        clicks, leaves = tally.click_count, tally.leave_count
        by_chance = 3 * clicks * leaves / (clicks + leaves + 1)
        trials = auc * (1 - auc) / variance if variance > 1e-18 else by_chance
        pull = Z_95**2 / (min(trials, by_chance) if self._smaller_class < FEW else trials)
        centre = (auc + pull / 2) / (1 + pull)
        reach = math.sqrt(pull * auc * (1 - auc) + pull**2 / 4) / (1 + pull)
        return {
            "auc": auc,
            "auc_low": max(0.0, min(auc, centre - reach)),
            "auc_high": min(1.0, max(auc, centre + reach)),
        }


def _ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
