"""`clicksift experiment`: put the models on trial."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

import click

from pipeline.cli.options import DAY, project_option
from pipeline.cli.output import format_option, print_rows, say
from pipeline.cli.progress import progress_bar
from pipeline.settings.goals import CLICK

if TYPE_CHECKING:
    from pipeline.warehouse.project import Project

GAIN = ("auc_difference", "difference_low", "difference_high")

goal_option = click.option("--goal", default=CLICK, show_default=True, help="The goal to study.")
most_per_day_option = click.option(
    "--most-per-day",
    type=click.IntRange(min=100),
    default=500_000,
    show_default=True,
    help="Of a larger day, use this many landings.",
)


@click.group()
def experiment() -> None:
    """The thesis's experiments on this project's data."""


@experiment.command()
@click.option("--day", type=DAY, help="The day to test on.  [default: the latest complete one]")
@click.option(
    "--train-days",
    type=click.IntRange(1, 365),
    default=1,
    show_default=True,
    help="How many days before it to learn from.",
)
@goal_option
@most_per_day_option
@format_option
@project_option
def offline(
    project: "Project",
    day: datetime | None,
    train_days: int,
    goal: str,
    most_per_day: int,
    output_format: str,
) -> None:
    """Undersampling, coverage, sample size and classifiers, on one test day."""
    from pipeline.experiments.studies import Landings, run_offline

    landings = Landings(project, goal, most_per_day)
    with progress_bar() as progress:
        results = run_offline(landings, _date(day), train_days, progress)
    _show(results, "classifiers", ("classifier", "auc", "weighted_f", *GAIN), output_format)


@experiment.command()
@click.option("--from", "first", type=DAY, help="The first day to learn from.")
@click.option("--to", "last", type=DAY, help="The last day to test on.")
@click.option(
    "--window",
    "windows",
    type=click.IntRange(1, 365),
    multiple=True,
    help="A window's length in days; may be repeated.  [default: 1 and model.window_days]",
)
@goal_option
@most_per_day_option
@format_option
@project_option
def online(
    project: "Project",
    first: datetime | None,
    last: datetime | None,
    windows: tuple[int, ...],
    goal: str,
    most_per_day: int,
    output_format: str,
) -> None:
    """Sliding windows, the thesis's extensions and the champion, day after day."""
    from pipeline.experiments.studies import Landings, run_online

    landings = Landings(project, goal, most_per_day)
    with progress_bar() as progress:
        results = run_online(landings, (_date(first), _date(last)), windows, progress)
    _show(results, "methods", ("method", "auc", "weighted_f", "rival", *GAIN), output_format)


def _date(moment: datetime | None) -> date | None:
    return moment.date() if moment else None


def _show(results: Mapping[str, Any], table: str, columns: Sequence[str], form: str) -> None:
    print_rows(columns, ([row[name] for name in columns] for row in results[table]), form)
    say(f"Page: {results['page']}")
