"""How well the champion ranks any set of landings."""

from dataclasses import dataclass

import numpy as np

from pipeline.click.metrics import Contest
from pipeline.report.scored import ScoredLandings

FEWEST_OF_AN_OUTCOME = 10


@dataclass(frozen=True)
class Ranking:
    auc: float
    auc_low: float
    auc_high: float


def ranking_of(rows: ScoredLandings) -> Ranking | None:
    """None if the scored landings have too few clicks or too few leaves."""
    scored = np.flatnonzero(~np.isnan(rows.probability))
    scored = scored[np.argsort(rows.visitors[scored], kind="stable")]
    clicked, probability = rows.clicked[scored], rows.probability[scored]
    if min(clicked.sum(), (~clicked).sum()) < FEWEST_OF_AN_OUTCOME:
        return None
    log_odds = np.log(probability / (1 - probability)).astype(np.float16)
    contest = Contest({"champion": log_odds}, clicked, rows.visitors[scored])
    figures = contest.metrics("champion", float(clicked.mean()))
    return Ranking(figures["auc"], figures["auc_low"], figures["auc_high"])
