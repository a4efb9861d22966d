"""How well the champion ranks any set of landings."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pipeline.models.metrics import Contest
from pipeline.report.scored import ScoredLandings
from pipeline.report.summary import Row

FEWEST_OF_AN_OUTCOME = 10

Curves = dict[str, list[tuple[float, float]]]


@dataclass(frozen=True)
class Ranking:
    auc: float
    auc_low: float
    auc_high: float


def stated_ranking(metrics: Row | None) -> Ranking | None:
    """From a row of `metrics`, unless it has too few clicks or leaves to mean anything."""
    if not metrics or metrics.get("status") == "base_rate":
        return None
    if min(metrics["clicks"], metrics["landings"] - metrics["clicks"]) < FEWEST_OF_AN_OUTCOME:
        return None
    return Ranking(metrics["auc"], metrics["auc_low"], metrics["auc_high"])


def judged(rows: ScoredLandings) -> tuple[Ranking | None, Curves]:
    scored = np.flatnonzero(~np.isnan(rows.probability))
    scored = scored[np.argsort(rows.visitors[scored], kind="stable")]
    probability = rows.probability[scored]
    log_odds = np.log(probability / (1 - probability)).astype(np.float16)
    contest = Contest({"champion": log_odds}, rows.clicked[scored], rows.visitors[scored])
    ranking = stated_ranking(contest.metrics("champion", threshold=0.5))
    return ranking, curves_from(contest.tallies["champion"].curves() if ranking else [])


def curves_from(points: Iterable[Row]) -> Curves:
    curves: Curves = {}
    for point in points:
        curves.setdefault(point["curve"], []).append((point["x"], point["y"]))
    return curves
