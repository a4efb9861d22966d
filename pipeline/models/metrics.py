"""Judging probabilities against labels. A row may stand for several landings, by its weight."""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from sklearn import config_context, metrics

from pipeline.patterns.statistics import Z_95

CURVE_POINTS = 40
# With fewer in a class, the spread of the scores says little about the AUC's variance.
FEW, TOO_FEW = 30, 5
CLASSES = [False, True]


class ScoreCounts:
    """The positives and negatives at each distinct probability, from the highest down."""

    def __init__(self, probabilities: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> None:
        negated, self.ranks = np.unique(-probabilities, return_inverse=True)
        self.probabilities = -negated
        self.positives = np.bincount(self.ranks, weights * labels, len(negated))
        self.negatives = np.bincount(self.ranks, weights * ~labels, len(negated))
        self.positive_count, self.negative_count = self.positives.sum(), self.negatives.sum()
        self.has_both_classes = bool(self.positive_count and self.negative_count)

    @cached_property
    def rows(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Probabilities, labels and weights: the fewest rows that say the same."""
        weights = np.column_stack([self.negatives, self.positives]).ravel()
        cells = np.flatnonzero(weights)
        return self.probabilities[cells // 2], cells % 2 == 1, weights[cells]

    @cached_property
    def auc(self) -> float:
        return min(1.0, float(metrics.auc(*self._roc)))

    @property
    def log_loss(self) -> float:
        probabilities, labels, weights = self.rows
        return metrics.log_loss(labels, probabilities, sample_weight=weights, labels=CLASSES)

    @property
    def mean_probability(self) -> float:
        return float(np.average(self.probabilities, weights=self.positives + self.negatives))

    def placements(self) -> np.ndarray:
        """At each score, for a negative and a positive: the other class's share rightly ranked."""
        false_rates, true_rates = ((rates[1:] + rates[:-1]) / 2 for rates in self._roc)
        return np.array([true_rates, 1 - false_rates])

    @config_context(assume_finite=True, skip_parameter_validation=True)
    def figures(self, threshold: float) -> dict[str, Any]:
        """All but the AUC. A probability above `threshold` counts as predicting the goal."""
        if not (total := self.positive_count + self.negative_count):
            return {}
        probabilities, labels, weights = self.rows
        rate = self.positive_count / total
        # The base rate, once stored and read again, differs from the threshold in late digits.
        flagged = probabilities > threshold * (1 + 1e-5)
        precisions, recalls, f_measures, sizes = metrics.precision_recall_fscore_support(
            [False, False, True, True],
            CLASSES * 2,
            sample_weight=np.bincount(2 * labels + flagged, weights, 4),
            zero_division=np.nan,
        )
        _, expected, actual = self._deciles()
        larger = max(rate, 1 - rate)
        figures = {
            "pr_auc": metrics.average_precision_score(labels, probabilities, sample_weight=weights)
            if self.has_both_classes
            else math.nan,
            "log_loss": self.log_loss,
            "base_log_loss": -rate * math.log(threshold) - (1 - rate) * math.log1p(-threshold),
            "click_rate": rate,
            "mean_probability": self.mean_probability,
            "calibration_error": np.abs(expected - actual).sum() / total,
            "click_precision": precisions[1],
            "click_recall": recalls[1],
            "leave_precision": precisions[0],
            "leave_recall": recalls[0],
            "weighted_f": np.nansum(f_measures * sizes) / total,
            "trivial_weighted_f": 2 * larger**2 / (1 + larger),
        }
        return {name: None if math.isnan(one) else float(one) for name, one in figures.items()}

    def curves(self) -> Iterator[dict[str, Any]]:
        if not self.has_both_classes:
            return
        false_rates, recalls = self._roc
        steps = np.linspace(0, 2, CURVE_POINTS + 1)[1:]
        marks = np.unique(np.searchsorted(false_rates + recalls, steps).clip(max=len(recalls) - 1))
        false_rates, recalls = false_rates[marks], recalls[marks]
        hits = recalls * self.positive_count
        flagged = hits + false_rates * self.negative_count
        sizes, expected, actual = self._deciles()
        curves = {
            "roc": ([0, *false_rates], [0, *recalls], [0, *flagged]),
            "precision_recall": (recalls, hits / flagged, flagged),
            "calibration": ((expected / sizes)[::-1], (actual / sizes)[::-1], sizes),
            "lift": (range(1, 11), actual / self.positive_count * 10, sizes),
        }
        for curve, columns in curves.items():
            for point, (x, y, size) in enumerate(np.column_stack(columns).tolist(), 1):
                yield {"curve": curve, "point": point, "x": x, "y": y, "landings": size}

    @cached_property
    def _roc(self) -> tuple[np.ndarray, np.ndarray]:
        """False and true positive rates, from (0, 0) and then after each distinct score."""
        probabilities, labels, weights = self.rows
        return metrics.roc_curve(
            labels, probabilities, sample_weight=weights, drop_intermediate=False
        )[:2]

    def _deciles(self) -> list[np.ndarray]:
        """Landings, and expected and actual positives, in each tenth. Ties are shared out."""
        sizes = self.positives + self.negatives
        sums = [
            np.append(0, one.cumsum())
            for one in (sizes, sizes * self.probabilities, self.positives)
        ]
        cuts = np.linspace(0, sums[0][-1], 11)
        return [np.diff(np.interp(cuts, sums[0], one)) for one in sums]


class Evaluation:
    """Several models' probabilities for the same landings."""

    def __init__(
        self,
        probabilities: Mapping[str, np.ndarray],
        labels: np.ndarray,
        visitors: np.ndarray,
        weights: np.ndarray | None = None,
    ) -> None:
        self._labels = labels
        self._weights = np.ones(len(labels)) if weights is None else weights
        self._visitors = pa.array(visitors).dictionary_encode().indices.to_numpy()
        self._class_sizes = int(labels.sum()), int((~labels).sum())
        self._influences: dict[str, np.ndarray] = {}
        self.counts = {
            name: ScoreCounts(values, labels, self._weights)
            for name, values in probabilities.items()
        }

    def metrics(self, name: str, threshold: float) -> dict[str, Any]:
        counts = self.counts[name]
        sizes = {
            "landings": round(counts.positive_count + counts.negative_count),
            "clicks": round(counts.positive_count),
        }
        return sizes | {"threshold": threshold} | self.auc(name) | counts.figures(threshold)

    def auc(self, name: str) -> dict[str, float | None]:
        """With Wilson's interval, for as many trials as would give the AUC its variance."""
        positives, negatives = self._class_sizes
        if not (positives and negatives):
            return dict.fromkeys(("auc", "auc_low", "auc_high"))
        auc, variance = self.counts[name].auc, float(np.square(self._influence(name)).sum())
        by_chance = 3 * positives * negatives / (positives + negatives + 1)
        trials = auc * (1 - auc) / variance if variance > 1e-18 else by_chance
        pull = Z_95**2 / (min(trials, by_chance) if min(positives, negatives) < FEW else trials)
        centre = (auc + pull / 2) / (1 + pull)
        reach = math.sqrt(pull * auc * (1 - auc) + pull**2 / 4) / (1 + pull)
        return {
            "auc": auc,
            "auc_low": max(0.0, min(auc, centre - reach)),
            "auc_high": min(1.0, max(auc, centre + reach)),
        }

    def difference(self, name: str, rival: str) -> dict[str, float | None] | None:
        """How much higher the model's AUC is, with a paired interval; None with one class."""
        if not all(self._class_sizes):
            return None
        gain = self.counts[name].auc - self.counts[rival].auc
        variance = np.square(self._influence(name) - self._influence(rival)).sum()
        error = math.sqrt(variance) if min(self._class_sizes) >= TOO_FEW else None
        return {
            "auc_difference": gain,
            "standard_error": error,
            "difference_low": None if error is None else gain - Z_95 * error,
            "difference_high": None if error is None else gain + Z_95 * error,
        }

    def curves(self, name: str) -> Iterator[dict[str, Any]]:
        return self.counts[name].curves()

    def _influence(self, name: str) -> np.ndarray:
        """How far each visitor moves the AUC; the squares add up to DeLong's variance.

        A visitor's landings are alike, so it is visitors that count as independent.
        """
        if name not in self._influences:
            counts = self.counts[name]
            sizes = [[counts.negative_count], [counts.positive_count]]
            moves = (counts.placements() - counts.auc) / sizes
            by_row = moves[self._labels.astype(int), counts.ranks] * self._weights
            self._influences[name] = np.bincount(self._visitors, by_row)
        return self._influences[name]


def labelled_evaluation(rows: pa.Table, probabilities: Mapping[str, np.ndarray]) -> Evaluation:
    """On those of the rows whose label is settled."""
    settled = rows["reached"].is_valid().to_numpy()
    return Evaluation(
        {name: values[settled] for name, values in probabilities.items()},
        rows["reached"].drop_null().to_numpy(),
        rows["visitor_id"].to_numpy()[settled],
    )
