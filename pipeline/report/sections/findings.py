"""Who clicks and who leaves: patterns, measured on landings that the search had not seen."""

from dataclasses import dataclass
from datetime import date

from pipeline.report.evidence import Evidence, Row
from pipeline.report.groups import largest_groups
from pipeline.report.patterns import Trial
from pipeline.report.scored import ScoredLandings
from pipeline.report.segments import segmentation
from pipeline.report.summary import KEPT_LANDINGS, THIN_BELOW, Summary, sample_size

POOLED_OUTCOMES = 3 * THIN_BELOW
SEARCHED_DAYS = 5


@dataclass(frozen=True)
class Basis:
    """The landings on which patterns were measured."""

    first_day: date
    landings: int
    click_rate: float
    sampled_share: float
    found_on: date


def build(evidence: Evidence) -> Row:
    """`to_look_at` holds sentences for the top of the page."""
    stored = evidence.documents("day_summary.json")
    *earlier, today = days = [Summary.from_json(*one) for one in stored.items()]
    trial = Trial(_pool(evidence, days) if today.is_thin else _sample(evidence, today), today)
    # With nothing found before today, today's own findings are shown as untested.
    searches = {day.day: day.findings for day in earlier}
    if not any(searches.values()):
        searches = {today.day: today.findings}
    patterns = trial.results(searches)
    holds = any(one.status not in ("faded", "unclear") for one in patterns)
    return {
        "basis": _basis(trial, max(searches)),
        "patterns": patterns,
        "groups": [] if holds else list(largest_groups(trial.rows, today.scale)),
        "segmentation": segmentation(trial, lambda: _searched(evidence, trial), evidence.settings),
        "to_look_at": [],
    }


def _sample(evidence: Evidence, today: Summary) -> ScoredLandings:
    landings, predictions = evidence.files("landings")[0], evidence.files("predictions")[0]
    return ScoredLandings.of_day(landings, predictions, sample_size(today.labelled, today.clicks))


def _pool(evidence: Evidence, days: list[Summary]) -> ScoredLandings:
    """The day and as many thin days before it as it takes to have enough of both outcomes."""
    kept, files, clicks, leaves = evidence.stored("kept_landings"), [], 0, 0
    for summary in reversed(days):
        is_enough = min(clicks, leaves) >= POOLED_OUTCOMES
        if summary.day not in kept or summary.labelled > KEPT_LANDINGS or is_enough:
            break
        files.append(kept[summary.day][0])
        clicks, leaves = clicks + summary.clicks, leaves + summary.labelled - summary.clicks
    return ScoredLandings.pooled(files[::-1])


def _searched(evidence: Evidence, trial: Trial) -> ScoredLandings:
    kept = evidence.stored("kept_landings")
    files = [file for day, [file] in kept.items() if day < trial.today.day]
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
