"""How well the champion ranks any set of landings."""

from dataclasses import dataclass

from pipeline.report.scored import ScoredLandings


@dataclass(frozen=True)
class Ranking:
    auc: float
    auc_low: float
    auc_high: float


def ranking_of(rows: ScoredLandings) -> Ranking | None:
    return None
