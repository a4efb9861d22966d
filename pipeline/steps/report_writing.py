"""Writing a period's report in its several forms."""

from datetime import date
from functools import cache
from pathlib import Path

from pipeline.engine.job import Job
from pipeline.report.evidence import Evidence
from pipeline.report.periods import Kind, Period
from pipeline.report.reports import Report


def write_report(job: Job, kind: Kind, page: str, figures: str, headline: str) -> None:
    @cache
    def stored(name: str) -> dict[date, list[Path]]:
        return {day: job.files(name, [day]) for day in job.days(name)}

    facts = job.facts
    report = Report(
        Evidence(
            period=Period.around(job.day, kind),
            settings=job.settings,
            stored=stored,
            goals=job.settings.goal_names,
            select=job.select,
            provisional_days=list(map(date.fromisoformat, facts["provisional_days"])),
            next_day=facts["next_day"] and date.fromisoformat(facts["next_day"]),
            notes={date.fromisoformat(day): notes for day, notes in facts["notes"].items()},
            fewest_visitors=facts["fewest_visitors"],
        )
    )
    job.path(page).write_text(report.html(), encoding="utf-8")
    job.path(figures).write_text(report.json(), encoding="utf-8")
    job.write_json(headline, report.headline())
