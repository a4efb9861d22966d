"""How well the champion ranks landings, where there are enough of them to say."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pipeline.models.metrics import Evaluation
from pipeline.report.totals import Row

FEWEST_OF_AN_OUTCOME = 10

Curves = dict[str, list[tuple[float, float]]]


@dataclass(frozen=True)
class Ranking:
    auc: float
    auc_low: float
    auc_high: float


def stated_ranking(metrics: Row | None) -> Ranking | None:
    """From a row of `metrics`, unless it has too few of either outcome to mean anything."""
    if not metrics or metrics.get("status") == "base_rate":
        return None
    if min(metrics["clicks"], metrics["landings"] - metrics["clicks"]) < FEWEST_OF_AN_OUTCOME:
        return None
    return Ranking(metrics["auc"], metrics["auc_low"], metrics["auc_high"])


def judged(
    probability: np.ndarray, reached: np.ndarray, visitors: np.ndarray
) -> tuple[Ranking | None, Curves]:
    """Landings without a score have NaN, and are left out."""
    scored = ~np.isnan(probability)
    if min(reached[scored].sum(), (~reached[scored]).sum()) < FEWEST_OF_AN_OUTCOME:
        return None, {}
    evaluation = Evaluation({"champion": probability[scored]}, reached[scored], visitors[scored])
    figures: Row = evaluation.auc("champion")
    return Ranking(**figures), curves_from(evaluation.curves("champion"))


def curves_from(points: Iterable[Row]) -> Curves:
    curves: Curves = {}
    for point in points:
        curves.setdefault(point["curve"], []).append((point["x"], point["y"]))
    return curves
