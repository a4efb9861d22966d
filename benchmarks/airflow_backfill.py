"""A backfill of the blog through Airflow's scheduler, beside `clicksift run` on the same days."""

import json
import os
import tempfile
import time
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path

import click
import psutil

from pipeline.ingest.intake import ingest
from pipeline.orchestration.launcher import HOME, local_airflow
from pipeline.runs.running import run_steps
from pipeline.settings import SETTINGS_FILE
from pipeline.steps.registry import plan
from pipeline.warehouse.project import Project

ORDERS = {
    "parallel": ("Backfill, 8 runs at once", 8, False),
    "backwards": ("Backfill, backwards, 8 runs at once", 8, True),
    "serial": ("Backfill, one run at a time", 1, False),
}


def new_project(folder: Path, log: Path) -> Project:
    folder.mkdir()
    settings = f'timezone = "America/New_York"\n[[sources]]\npaths = [{json.dumps(str(log))}]\n'
    (folder / SETTINGS_FILE).write_text(settings)
    return Project(folder)


def digests(project: Project, days: list[date]) -> list[object]:
    """Of the content of every output of these days."""
    planner = plan(project)
    return [
        {name: file.digest for name, file in planner.receipt(day).files.items()} for day in days
    ]


def cpu_seconds_of_children() -> float:
    total = 0.0
    for member in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += sum(member.cpu_times()[:4])
    return total


def backfill(project: Project, days: list[date], order: str) -> tuple[float, float, int, int]:
    """Seconds, CPU seconds, tasks run, and the most times that training can have run."""
    _, at_once, backwards = ORDERS[order]
    zone, hour = project.settings.zone, project.settings.airflow.hour
    first, last = (datetime(*day.timetuple()[:3], hour, tzinfo=zone) for day in (days[0], days[-1]))
    with local_airflow(project, options={"SCHEDULER__USE_JOB_SCHEDULE": "False"}) as airflow:
        started, cpu = time.monotonic(), cpu_seconds_of_children()
        airflow.client.backfill(first.isoformat(), last.isoformat(), at_once, backwards)
        airflow.services.wait_for(airflow.client.is_idle, pause=2)
        seconds, cpu = time.monotonic() - started, cpu_seconds_of_children() - cpu
        tasks = sum(bool(task["pid"]) for task in airflow.client.task_instances())
    logs = (project.folder / HOME / "logs").glob("dag_id=*/**/*.log")
    return seconds, cpu, tasks, sum(log.read_text().count("Built train_models:") for log in logs)


@click.command()
@click.argument("data", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--days", "count", default=4, help="The first so many days that have logs.")
@click.option("--order", "orders", type=click.Choice(ORDERS), multiple=True, default=["parallel"])
def main(data: Path, count: int, orders: tuple[str, ...]) -> None:
    """DATA holds blog/access.log.gz."""
    os.environ["CLICKSIFT_KEY"] = "a key for the benchmark"
    log = data / "blog" / "access.log.gz"
    with tempfile.TemporaryDirectory() as scratch:
        reference = new_project(Path(scratch) / "command", log)
        started = time.monotonic()
        ingest(reference)
        days = list(plan(reference).calendar.days[:count])
        run_steps(reference, last_day=days[-1], may_spawn=True)
        plain = time.monotonic() - started
        print(f"{len(days)} days with logs, of {(days[-1] - days[0]).days + 1} calendar days.\n")
        print("| Way | Seconds | Against the command | CPU, s | Tasks | Trainings | Same bytes |")
        print("|---|---:|---:|---:|---:|---:|---|")
        print(f"| `clicksift run` | {plain:.0f} | 1.0 | | | {len(days)} | |", flush=True)
        for order in orders:
            project = new_project(Path(scratch) / order, log)
            seconds, cpu, tasks, trained = backfill(project, days, order)
            same = digests(project, days) == digests(reference, days)
            print(
                f"| {ORDERS[order][0]} | {seconds:.0f} | {seconds / plain:.1f} | {cpu:.0f} "
                f"| {tasks} | {trained} | {'yes' if same else 'no'} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
