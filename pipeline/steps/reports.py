"""The daily report. A step cannot read its own earlier days, so each day is first boiled down."""

from datetime import date
from typing import TYPE_CHECKING

from pipeline.engine.step import Calendar, Needs, Step
from pipeline.report.sections import sections_of
from pipeline.settings import Settings

if TYPE_CHECKING:
    from pipeline.engine.job import Job

SUMMARISED = ("traffic", "rejects", "sessions", "landings", "predictions", "metrics", "patterns")
SHOWN = (
    "landings",
    "predictions",
    "metrics",
    "comparisons",
    "curves",
    "next_page_paths",
    "next_page_exits",
    "next_page_rules",
    "next_page_metrics",
)


def _summary_needs(settings: Settings, calendar: Calendar, day: date) -> Needs:
    return Needs({name: [day] for name in SUMMARISED}, ("attributes", "model"))


def _report_needs(settings: Settings, calendar: Calendar, day: date) -> Needs:
    return Needs(
        inputs={name: [day] for name in (*SHOWN, "checks")}
        | {
            name: calendar.window(day, back + 1)
            for section in sections_of("day")
            for name, back in section.inputs.items()
        },
        sections=("attributes", "goal", "model", "sessions", "timezone"),
        facts={"is_provisional": calendar.is_provisional(day, settings)},
    )


def _summarise(job: "Job") -> None:
    from pipeline.steps.report_summaries import summarise_day

    summarise_day(job)


def _report(job: "Job") -> None:
    from pipeline.steps.report_writing import write_report

    write_report(job)


SUMMARY = Step(
    "day_summary",
    "report",
    ("day_summary.json", "kept_landings"),
    _summary_needs,
    _summarise,
    sql=("report",),
    lasting=("day_summary.json",),
)
REPORT = Step(
    "report",
    "report",
    ("report.html", "report.json", "headline.json", "pattern_results"),
    _report_needs,
    _report,
    lasting=("report.html", "report.json", "headline.json", "pattern_results"),
    pages={"report.html": "%Y-%m-%d.html", "report.json": "%Y-%m-%d.json"},
)
STEPS = (SUMMARY, REPORT)
