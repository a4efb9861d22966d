"""From the graph of steps to Airflow's tasks."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from pipeline.engine.step import Calendar, Stage, Step
from pipeline.settings import Settings
from pipeline.steps.registry import GRAPH, STEPS
from pipeline.warehouse.contracts import table_names


@dataclass(frozen=True)
class Phase:
    """One task of the warehouse DAG: it builds steps, and plans the next one's shards."""

    steps: tuple[Step, ...]
    split: Step | None

    @property
    def task_id(self) -> str:
        first = self.steps[0]
        return f"{'merge' if first.build_shard else 'build'}_{first.name}"


def steps_of(stage: Stage) -> list[Step]:
    return [step for step in STEPS if step.stage == stage]


def phases_of(steps: Sequence[Step]) -> list[Phase]:
    """As few as the sharded steps allow: a plain step shares a task with the merge before it."""
    phases, current = [], list[Step]()
    for step in steps:
        if step.build_shard and current:
            phases.append(Phase(tuple(current), step))
            current = []
        current.append(step)
    return [*phases, Phase(tuple(current), None)]


def steps_read_by(step: Step, settings: Settings) -> set[str]:
    day = date(2000, 1, 2)
    calendar = Calendar([day - timedelta(days=1), day], 0)
    inputs = {
        name.partition(":")[0]
        for goal in ([[name] for name in settings.goal_names] if step.per_goal else [[]])
        for name in step.needs(settings, calendar, day, *goal).inputs
    }
    return {GRAPH.producer(name).name for name in inputs if GRAPH.makes(name)}


def tables_of(steps: Sequence[Step]) -> list[str]:
    return [output for step in steps for output in step.outputs if output in table_names()]
