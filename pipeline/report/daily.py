"""A day's report: the figures that both its page and its JSON show."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from pipeline.report.faults import Cause, data_faults, hours_due
from pipeline.report.groups import Group, largest_groups
from pipeline.report.movements import (
    Movement,
    auc_movement,
    comparable_days,
    count_movement,
    rate_movement,
)
from pipeline.report.patterns import PatternResult, Trial
from pipeline.report.ranking import Curves, Ranking, judged, stated_ranking
from pipeline.report.scored import ScoredLandings
from pipeline.report.segments import Segmentation, segmentation
from pipeline.report.shifts import Miss, MixShift, Shifts, miss_cause, worst_misses
from pipeline.report.summary import KEPT_LANDINGS, THIN_BELOW, Row, Summary
from pipeline.report.traffic import Traffic, traffic_of
from pipeline.settings import Settings

POOLED_OUTCOMES = 3 * THIN_BELOW
SETTLED_SHARE = 0.9
SEARCHED_DAYS = 5


@dataclass(frozen=True)
class Evidence:
    """All that a report is made from."""

    settings: Settings
    today: Summary
    earlier: Sequence[Summary]
    is_provisional: bool
    landings: Callable[[], ScoredLandings]
    kept_landings: Mapping[date, Path]
    """An expired day still has its summary, but not these."""
    metrics: list[Row]
    comparisons: list[Row]
    curves: dict[str, Curves]
    checks: list[Row]
    next_pages: dict[str, dict[str, list[Row]]]


@dataclass(frozen=True)
class Basis:
    """The landings on which patterns were measured."""

    first_day: date
    landings: int
    click_rate: float
    sampled_share: float
    found_on: date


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
    basis: Basis | None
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


def make_report(evidence: Evidence) -> Report:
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

    trial = Trial(_pool(evidence) if today.is_thin else evidence.landings(), today)
    # With nothing found before today, today's own findings are shown as untested.
    searches = {day.day: day.findings for day in earlier}
    if not any(searches.values()):
        searches = {today.day: today.findings}
    basis, patterns = _basis(trial, max(searches)), trial.results(searches)
    pooled_ranking, curves = None, evidence.curves if stated_ranking(today.champion) else {}
    if basis and basis.first_day < today.day:
        pooled_ranking, pooled_curves = judged(trial.rows)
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
        basis=basis,
        patterns=patterns,
        groups=[]
        if any(one.status not in ("faded", "unclear") for one in patterns)
        else list(largest_groups(trial.rows, today.scale)),
        segmentation=segmentation(trial, lambda: _searched(evidence, trial), evidence.settings),
        metrics=evidence.metrics,
        comparisons=evidence.comparisons,
        pooled_ranking=pooled_ranking,
        curves=curves,
        traffic=traffic_of(today, comparable),
        checks=evidence.checks,
        next_pages=evidence.next_pages,
    )


def _pool(evidence: Evidence) -> ScoredLandings:
    """The day and as many thin days before it as it takes to have enough of both outcomes."""
    files, clicks, leaves = [], 0, 0
    for summary in reversed([*evidence.earlier, evidence.today]):
        file = evidence.kept_landings.get(summary.day)
        if not file or summary.labelled > KEPT_LANDINGS or min(clicks, leaves) >= POOLED_OUTCOMES:
            break
        files.append(file)
        clicks, leaves = clicks + summary.clicks, leaves + summary.labelled - summary.clicks
    return ScoredLandings.pooled(files[::-1])


def _searched(evidence: Evidence, trial: Trial) -> ScoredLandings:
    files = [file for day, file in sorted(evidence.kept_landings.items()) if day < trial.today.day]
    if trial.today.is_thin or not files:
        return trial.rows
    return ScoredLandings.pooled(files[-SEARCHED_DAYS:])


def _basis(trial: Trial, found_on: date) -> Basis | None:
    rows, today = trial.rows, trial.today
    if not len(rows):
        return None
    return Basis(
        first_day=rows.first_day,
        landings=round(len(rows) * today.scale),
        click_rate=float(rows.clicked.mean()),
        sampled_share=1 / today.scale,
        found_on=found_on,
    )
