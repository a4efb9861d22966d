"""`clicksift compare`: what changed between two ranges of days, and why."""

from datetime import date
from typing import TYPE_CHECKING, Any

import click

from pipeline.cli.options import project_option
from pipeline.cli.output import format_option, print_records, say
from pipeline.report.periods import Period
from pipeline.report.wording import percent
from pipeline.settings.goals import CLICK

if TYPE_CHECKING:
    from pipeline.warehouse.project import Project


def _range(text: str) -> Period:
    first, _, last = text.partition("..")
    try:
        period = Period("range", date.fromisoformat(first), date.fromisoformat(last or first))
    except ValueError:
        raise ValueError(f"{text!r} is no range of days like 2026-03-02..2026-03-08.") from None
    if period.last < period.first:
        raise ValueError(f"{text!r} ends before it starts.")
    return period


@click.command()
@click.argument("before", type=_range, metavar="FROM..TO")
@click.argument("after", type=_range, metavar="FROM..TO")
@click.option("--goal", default=CLICK, show_default=True, help="The goal whose figures to print.")
@format_option
@project_option
def compare(
    project: "Project", before: Period, after: Period, goal: str, output_format: str
) -> None:
    """Whether landings, rate and value changed between two ranges of days, and who is behind it.

    `change` allows for weekdays, missing days and holes; `before` and `after` are plain totals.
    """
    from pipeline.runs.comparing import compare_ranges

    rows, page = compare_ranges(project, before, after, goal)
    if output_format == "table":
        for row in rows:
            row["change"] = row["change"] and f"{row['change']:+z.1%}"
            row["causes"] = "; ".join(map(_in_brief, row["causes"]))
    print_records(rows, output_format)
    say(f"`change` allows for weekdays and missing days; the totals do not. Page: {page}")


def _in_brief(cause: dict[str, Any]) -> str:
    who = " and ".join(cause["items"]) or "all else"
    return f"{who} ({cause['kind']}, {percent(cause['share'], 0)})"
