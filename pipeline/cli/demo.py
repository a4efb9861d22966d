"""`demo`."""

import sys
import time

import click

from pipeline.cli.airflow import interruptible
from pipeline.cli.output import say
from pipeline.cli.progress import progress_bar
from pipeline.report.wording import counted, goal_verb


@click.command()
@click.option("--project", metavar="DIR", help="A new or empty folder.  [default: ./demo]")
@click.option("--days", type=click.IntRange(2, 60), default=7, show_default=True)
def demo(project: str | None, days: int) -> None:
    """Simulate a shop's logs with planted patterns, and run them through the DAGs on Airflow."""
    from pipeline.orchestration.demo import create_demo, planted_and_found, run_dags
    from pipeline.settings import project_folder

    started = time.monotonic()
    chosen = project or click.get_current_context().find_root().params.get("project")
    opened = create_demo(project_folder(chosen or "demo"), days)
    say(f"Simulated {counted(days, 'day')} of logs in {opened.folder / 'logs'}")
    say("Running the three DAGs on an embedded Airflow. This takes a minute or two.")
    with interruptible(), progress_bar() as show:
        run_dags(opened, days, show)
    say(f"Done in {time.monotonic() - started:.0f} s.\n")

    compared = list(planted_and_found(opened))
    for words, found in compared:
        click.echo(f"Planted: {words}")
        if found:
            verb = goal_verb(found.goal)
            rates = f"{found.rate:.1%} {verb}, against {found.overall_rate:.1%} of all"
            click.echo(f"Found:   {' and '.join(found.items)}: {rates}\n")
        else:
            click.echo("Not found.\n")
    click.echo(f"Reports: {opened.reports.url('index.html')}")
    say(f"To see the runs in Airflow's UI: clicksift airflow --project {opened.folder}")
    sys.exit(0 if all(found for _, found in compared) else 1)
