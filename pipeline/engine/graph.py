"""The steps taken together: who makes what, and which tasks a day has."""

from collections.abc import Iterator, Sequence
from datetime import date

from pipeline.engine.step import Calendar, Step, Task
from pipeline.settings import Settings
from pipeline.warehouse.contracts import table_names
from pipeline.warehouse.layout import CHECKS, Output


class Graph:
    def __init__(self, steps: Sequence[Step]) -> None:
        """Each step comes after those that it reads."""
        self.steps = {step.name: step for step in steps}
        self._producers = {name: step.name for step in steps for name in output_names(step)}

    def producer(self, name: str) -> Step:
        return self.steps[self._producers[name]]

    def makes(self, name: str) -> bool:
        return name in self._producers

    def is_lasting(self, output: Output) -> bool:
        """What an earlier release kept of an expired day stays, though no step makes it now."""
        if output.table == CHECKS or not self.makes(output.name):
            return True
        return output.name in self.producer(output.name).lasting

    def tasks(self, settings: Settings, calendar: Calendar, day: date) -> Iterator[Task]:
        for step in self.steps.values():
            if step.occurs(calendar, day):
                yield from (Task(step.name, day, goal) for goal in goals_of(step, settings))

    def outputs(self, task: Task) -> list[Output]:
        return [Output(name, task.goal) for name in output_names(self.steps[task.step])]

    def checks_before(self, step: Step) -> list[str]:
        earlier = list(self.steps.values())[: list(self.steps).index(step.name)]
        return [checks_name(one) for one in earlier if has_checks(one)]


def goals_of(step: Step, settings: Settings) -> list[str]:
    return settings.goal_names if step.per_goal else [""]


def checked_tables(step: Step) -> list[str]:
    return [*step.checked, *(name for name in step.outputs if name in table_names())]


def has_checks(step: Step) -> bool:
    return step.warns or bool(checked_tables(step))


def checks_name(step: Step) -> str:
    return f"{CHECKS}_{step.name}"


def output_names(step: Step) -> tuple[str, ...]:
    return (*step.outputs, checks_name(step)) if has_checks(step) else step.outputs
