"""The reports. Each day is boiled down to totals, from which days, weeks and months are told."""

from datetime import date
from functools import partial
from typing import TYPE_CHECKING

from pipeline.engine.step import LONGEST_GAP, Calendar, Needs, Step
from pipeline.report.periods import PAGE_NAMES, Kind, Period
from pipeline.report.sections import sections_of
from pipeline.settings import Settings
from pipeline.steps import findings

if TYPE_CHECKING:
    from pipeline.engine.job import Job

HISTORY_DAYS = 21
TOTALLED = (
    *("requests", "rejects", "traffic", "sessions", "landings", "outcomes"),
    *("goal_days", "predictions", "metrics", "checks"),
)


def _totals_needs(settings: Settings, calendar: Calendar, day: date) -> Needs:
    return Needs(
        inputs={name: [day] for name in TOTALLED},
        sections=("attributes", "model", "timezone"),
        facts={
            "fewest_visitors": settings.privacy.fewest_visitors,
            "goals": settings.goal_names,
            "lines": calendar.record.lines_on(day),
        },
    )


def _report_needs(kind: Kind, settings: Settings, calendar: Calendar, day: date) -> Needs:
    period = Period.around(day, kind)
    days = calendar.around(day, (day - period.first).days)
    looks_back = {"totals.json": HISTORY_DAYS}
    for section in sections_of(kind):
        looks_back |= {k: max(n, looks_back.get(k, 0)) for k, n in section.inputs.items()}
    # A month is compared with the whole month before.
    least = 31 if kind == "month" else 0
    later = calendar.around(day, -1, LONGEST_GAP.days)
    return Needs(
        inputs={
            name: [*calendar.before(period.first, back and max(back, least)), *days]
            for name, back in looks_back.items()
        },
        sections=("attributes", "goal", "goals", "model", "sessions", "timezone"),
        facts={
            "provisional_days": [
                str(one) for one in days if calendar.is_provisional(one, settings)
            ],
            "notes": {str(one): calendar.record.notes_on(one) for one in days},
            "next_day": str(later[0]) if later else None,
            "fewest_visitors": settings.privacy.fewest_visitors,
        },
    )


def _ends_period(kind: Kind, calendar: Calendar, day: date) -> bool:
    return calendar.around(day, 0, (Period.around(day, kind).last - day).days)[-1:] == [day]


def _total(job: "Job") -> None:
    from pipeline.steps.report_totals import total_day

    total_day(job)


def _report(kind: Kind, job: "Job") -> None:
    from pipeline.steps.report_writing import write_report

    write_report(job, kind, *outputs_of(kind))


def outputs_of(kind: Kind) -> tuple[str, str, str]:
    """The page, its JSON and its headline."""
    prefix = "" if kind == "day" else f"{kind}_"
    return f"{prefix}report.html", f"{prefix}report.json", f"{prefix}headline.json"


def _report_step(kind: Kind) -> Step:
    page, figures, _ = outputs = outputs_of(kind)
    return Step(
        page.removesuffix(".html"),
        "report",
        outputs,
        partial(_report_needs, kind),
        partial(_report, kind),
        sql=("report",),
        lasting=outputs,
        occurs=partial(_ends_period, kind),
        pages={page: f"{PAGE_NAMES[kind]}.html", figures: f"{PAGE_NAMES[kind]}.json"},
    )


TOTALS = Step(
    "totals",
    "report",
    ("totals.json", "segment_totals"),
    _totals_needs,
    _total,
    sql=("marts",),
    lasting=("totals.json", "segment_totals"),
)
STEPS = (*findings.STEPS, TOTALS, *map(_report_step, PAGE_NAMES))
