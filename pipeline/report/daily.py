"""A day's report: the figures that both its page and its JSON show."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from pipeline.report.evidence import Evidence as Sources
from pipeline.report.faults import Cause, data_faults, hours_due
from pipeline.report.groups import Group
from pipeline.report.movements import (
    Movement,
    auc_movement,
    comparable_days,
    count_movement,
    rate_movement,
)
from pipeline.report.patterns import PatternResult
from pipeline.report.ranking import Curves, Ranking, judged, stated_ranking
from pipeline.report.sections import findings
from pipeline.report.segments import Segmentation
from pipeline.report.shifts import Miss, MixShift, Shifts, miss_cause, worst_misses
from pipeline.report.summary import Row, Summary
from pipeline.report.traffic import Traffic, traffic_of
from pipeline.settings import Settings

SETTLED_SHARE = 0.9


@dataclass(frozen=True)
class Evidence:
    """All that a report is made from."""

    settings: Settings
    today: Summary
    earlier: Sequence[Summary]
    is_provisional: bool
    metrics: list[Row]
    comparisons: list[Row]
    curves: dict[str, Curves]
    checks: list[Row]
    next_pages: dict[str, dict[str, list[Row]]]


@dataclass(frozen=True)
class Report:
    day: date
    previous_day: date | None
    is_provisional: bool
    hours_compared: int
    landings: Movement
    click_rate: Movement
    auc: Movement
    faults: list[Cause]
    causes: list[Cause]
    mix: list[MixShift]
    misses: list[Miss]
    basis: findings.Basis | None
    to_look_at: list[str]
    patterns: list[PatternResult]
    groups: list[Group]
    segmentation: Segmentation | None
    metrics: list[Row]
    comparisons: list[Row]
    pooled_ranking: Ranking | None
    """On a thin site, the champion's over the days of the basis."""
    curves: dict[str, Curves]
    """Over those days too, if there is a pooled ranking."""
    traffic: Traffic
    checks: list[Row]
    next_pages: dict[str, dict[str, list[Row]]]

    @property
    def has_holes(self) -> bool:
        return any(
            one.kind in ("missing_server", "missing_hours", "rejects") for one in self.faults
        )

    @property
    def champion(self) -> Row | None:
        return next((row for row in self.metrics if row["model"] == "champion"), None)


def make_report(evidence: Evidence, sources: Sources) -> Report:
    today, earlier = evidence.today, evidence.earlier
    is_cut_short = evidence.is_provisional and today.last_hour < 23
    hours_compared = today.last_hour if is_cut_short else 24
    comparable = comparable_days(today, earlier)
    volume = Movement(None)
    if hours_compared:
        volume = count_movement(
            lambda d: sum(d.landings_by_hour[:hours_compared]), today, comparable
        )
    rate, auc = rate_movement(today, earlier), auc_movement(today, earlier)
    shifts = Shifts(today, earlier)
    # Many open labels inflate every group's click rate, and are then cause enough.
    is_settled = today.labelled >= SETTLED_SHARE * today.landings
    causes, misses = (shifts.causes(volume, rate), worst_misses(today)) if is_settled else ([], [])
    if misses and (auc.verdict == "down" or rate.moved or causes):
        causes.append(miss_cause(misses[0]))

    found = findings.build(sources)
    basis = found["basis"]
    pooled_ranking, curves = None, evidence.curves if stated_ranking(today.champion) else {}
    if basis and basis.first_day < today.day:
        pooled_ranking, pooled_curves = judged(findings._pool(sources, [*earlier, today]))
        curves = {"champion": pooled_curves} if pooled_ranking else curves
    hours = hours_due(today, evidence.is_provisional, evidence.settings.zone)
    return Report(
        day=today.day,
        previous_day=earlier[-1].day if earlier else None,
        is_provisional=evidence.is_provisional,
        hours_compared=hours_compared,
        landings=volume,
        click_rate=rate,
        auc=auc,
        faults=data_faults(today, earlier, evidence.checks, hours),
        causes=causes,
        mix=shifts.mix,
        misses=misses,
        **found,
        metrics=evidence.metrics,
        comparisons=evidence.comparisons,
        pooled_ranking=pooled_ranking,
        curves=curves,
        traffic=traffic_of(today, comparable),
        checks=evidence.checks,
        next_pages=evidence.next_pages,
    )
