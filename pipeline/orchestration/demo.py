"""A simulated week through the real DAGs, and the patterns that they find."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from pipeline.attributes.items import attribute_of, values_in
from pipeline.errors import DataError, UsageError
from pipeline.orchestration.launcher import HOME, local_airflow
from pipeline.resources import query
from pipeline.runs.opening import connect
from pipeline.settings import SETTINGS_FILE
from pipeline.simulation import ORDER, PLANTED, simulate_logs
from pipeline.steps.registry import plan
from pipeline.warehouse.project import Project

FIRST_DAY = date(2026, 3, 2)
SETTINGS = f"""\
# Made by `clicksift demo`. The logs are simulated.
shards = 2

[[sources]]
paths = ["logs/*"]

[goals.purchase]
request = ["{ORDER}"]

[airflow]
silence_hours = 0
"""


@dataclass(frozen=True)
class Finding:
    goal: str
    target: str
    items: list[str]
    rate: float
    overall_rate: float

    def says(self, conditions: Sequence[set[str]]) -> bool:
        """Whether it has one item for each condition, alone or in a group, and no other."""
        named = {
            f"{attribute_of(item)}={value}" for item in self.items for value in values_in(item)
        }
        named.update(self.items)
        return len(self.items) == len(conditions) and all(named & one for one in conditions)


def create_demo(folder: Path, days: int) -> Project:
    settings = folder / SETTINGS_FILE
    is_demo = settings.is_file() and settings.read_bytes() == SETTINGS.encode()
    if not is_demo and folder.exists() and any(folder.iterdir()):
        raise UsageError(
            f"{folder} is neither empty nor an unchanged demo, so it is left alone. "
            "Name another folder with --project."
        )
    folder.mkdir(parents=True, exist_ok=True)
    settings.write_text(SETTINGS, encoding="utf-8")
    simulate_logs(folder / "logs", FIRST_DAY, days, sells=True)
    project = Project(folder)
    project.prepare()
    return project


def run_dags(project: Project, days: int, on_progress: Callable[[str, int, int], None]) -> None:
    """Start Airflow, trigger the warehouse DAG for the last day, and wait for all three DAGs."""
    on_progress("Starting Airflow", 0, 1)
    with local_airflow(project, options={"SCHEDULER__USE_JOB_SCHEDULE": "False"}) as airflow:

        def is_finished() -> bool:
            planner = plan(project)
            due = planner.due()
            label = f"{due[0].step} {due[0].day}" if due else "Waiting for Airflow"
            total = sum(len(planner.tasks(day)) for day in planner.calendar.days)
            on_progress(label, total - len(due), max(total, 1))
            return airflow.client.is_idle()

        airflow.client.trigger(FIRST_DAY + timedelta(days=days - 1))
        airflow.services.wait_for(is_finished, pause=1.5)
    built = [day for day in plan(project).statuses() if day.state in ("complete", "provisional")]
    if len(built) < days:
        raise DataError(
            f"Only {len(built)} of {days} days were built. "
            f"The tasks' logs are in {project.folder / HOME / 'logs'}."
        )


def planted_and_found(project: Project) -> Iterator[tuple[str, Finding | None]]:
    with connect(project) as database:
        found = [Finding(*row) for row in database.execute(query("demo/findings")).fetchall()]
    found.sort(key=lambda one: any(map(values_in, one.items)))
    for words, (goal, target, conditions) in PLANTED.items():
        of_target = (one for one in found if (one.goal, one.target) == (goal, target))
        yield words, next((one for one in of_target if one.says(conditions)), None)
