"""Comparing any two ranges of days, from their stored totals."""

from datetime import date
from functools import cache
from pathlib import Path

from pipeline.errors import UsageError
from pipeline.report.evidence import Evidence, Row
from pipeline.report.periods import Period
from pipeline.report.reports import Report
from pipeline.runs.report_index import write_index
from pipeline.steps.registry import plan
from pipeline.steps.reports import HISTORY_DAYS
from pipeline.warehouse.project import Project


def compare_ranges(
    project: Project, before: Period, after: Period, goal: str
) -> tuple[list[Row], str]:
    """A row for each figure, and the address of the page."""
    planner, settings = plan(project), project.settings
    if goal not in settings.goal_names:
        raise UsageError(f"There is no goal {goal!r}. The goals: {', '.join(settings.goal_names)}.")
    if before.first <= after.last and after.first <= before.last:
        raise UsageError(f"{before.name} and {after.name} overlap. Give ranges that share no day.")
    calendar, built = planner.calendar, planner.published_days("totals.json")
    for period in (before, after):
        if not any(day in period for day in built):
            known = f"from {built[0]} to {built[-1]}" if built else "none yet: use `clicksift run`"
            raise UsageError(f"No day of {period.name} has a report. Those that do are {known}.")
    before, after = (
        Period("range", max(one.first, built[0]), min(one.last, built[-1]))
        for one in (before, after)
    )
    days = [day for day in built if day in before or day in after]
    days = sorted(
        {*days, *planner.published_days("totals.json", calendar.before(days[0], HISTORY_DAYS))}
    )

    @cache
    def stored(name: str) -> dict[date, list[Path]]:
        return {day: planner.stored_files(name, day) for day in planner.published_days(name, days)}

    evidence = Evidence(
        period=after,
        settings=settings,
        stored=stored,
        goals=list(dict.fromkeys([goal, *settings.goal_names])),
        provisional_days=[day for day in days if calendar.is_provisional(day, settings)],
        next_day=next((day for day in built if day > after.last), None),
        notes={day: calendar.record.notes_on(day) for day in days},
        chosen_baseline=before,
    )
    report, name = Report(evidence), f"compare-{before.name}_with_{after.name}"
    project.reports.write(f"{name}.html", report.html().encode())
    write_index(planner)
    return _rows(evidence, before, goal), project.reports.url(f"{name}.html")


def _rows(evidence: Evidence, before: Period, goal: str) -> list[Row]:
    totals = [evidence.total(goal, period) for period in (before, evidence.period)]
    rows = []
    for figure in ("landings", "rate", "value"):
        change = getattr(evidence.comparisons[goal], figure)
        rows.append(
            {
                "figure": figure,
                "before": getattr(totals[0], figure),
                "after": getattr(totals[1], figure),
                "change": change.change,
                "verdict": change.verdict if change.moved else "noise",
                "causes": [vars(cause) for cause in change.causes],
            }
        )
    return rows
