"""The planner: what is fresh, what is due, and in which order to build it."""

import json
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache
from itertools import pairwise
from typing import Literal

import xxhash

from pipeline.engine.definitions import definition_of
from pipeline.engine.graph import Graph, goals_of
from pipeline.engine.inventory import Inventory
from pipeline.engine.step import LONGEST_GAP, Needs, Stage, Task
from pipeline.warehouse.layout import CHECKS, RECORD_TABLES, Output
from pipeline.warehouse.project import Project

MEMORY_PER_SHARD_ROW = 500

State = Literal["fresh", "due", "failed", "blocked"]
DayState = Literal["complete", "provisional", "stale", "failed", "missing", "expired"]


@dataclass(frozen=True)
class DayStatus:
    day: date
    state: DayState
    requests: int
    reason: str | None


class Planner(Inventory):
    def __init__(self, project: Project, graph: Graph) -> None:
        super().__init__(project, graph)
        self.trusted_before = date.min
        """Earlier days are known to be fresh."""
        self._states: dict[Task, State] = {}
        self._needs: dict[Task, Needs] = {}
        self._fingerprints: dict[Task, str] = {}

    def again(self) -> "Planner":
        """A new look at the same warehouse."""
        return Planner(self.project, self.graph)

    def tasks(self, day: date) -> list[Task]:
        return list(self.graph.tasks(self.project.settings, self.calendar, day))

    def needs(self, task: Task) -> Needs:
        if task not in self._needs:
            step = self.graph.steps[task.step]
            goal = [task.goal] if step.per_goal else []
            self._needs[task] = step.needs(self.project.settings, self.calendar, task.day, *goal)
        return self._needs[task]

    def inputs(self, task: Task) -> Iterator[tuple[str, Output, Sequence[date]]]:
        """Each declared name, with each output that it stands for and the days."""
        step = self.graph.steps[task.step]
        for declared, days in self.needs(task).inputs.items():
            name, goal = Output.parse(declared)
            if name in RECORD_TABLES:
                yield declared, Output(name), days
                continue
            for member in self.graph.checks_before(step) if name == CHECKS else [name]:
                producer = self.graph.producer(member)
                chosen = producer.per_goal and (goal or task.goal)
                for one in [chosen] if chosen else goals_of(producer, self.project.settings):
                    yield declared, Output(member, one), days

    def fingerprint(self, task: Task) -> str:
        """Of the task's SQL, contracts and settings, and of its inputs as they are stored now."""
        if task not in self._fingerprints:
            self._fingerprints[task] = self._work_out_fingerprint(task)
        return self._fingerprints[task]

    def has_outputs(self, task: Task) -> bool:
        """Whether all are there, fresh or not."""
        return all(self.file(output, task.day) for output in self.graph.outputs(task))

    def is_published(self, task: Task, fingerprint: str) -> bool:
        if task.day in self.expired:
            return True
        is_same = self.receipt(task.day).fingerprints.get(task.name) == fingerprint
        return is_same and self.has_outputs(task)

    def failure(self, task: Task) -> str | None:
        """Why the task failed, if it did so on the inputs that it has now."""
        failure = self.receipt(task.day).failures.get(task.name)
        return (
            failure.message if failure and failure.fingerprint == self.fingerprint(task) else None
        )

    def prerequisites(self, task: Task) -> set[Task]:
        return {
            Task(producer.name, day, output.goal)
            for _, output, days in self.inputs(task)
            if output.name not in RECORD_TABLES
            for producer in [self.graph.producer(output.name)]
            for day in days
            if producer.occurs(self.calendar, day)
        }

    def state(self, task: Task) -> State:
        """A failure blocks the later steps of its own day only; other days do without it."""
        if task.day < self.trusted_before or task.day in self.expired:
            return "fresh"
        if task not in self._states:
            self._states[task] = self._work_out_state(task)
        return self._states[task]

    def is_ready(self, task: Task) -> bool:
        """Whether all that it reads is settled, so that building it now is not wasted."""
        return self.state(task) in ("due", "failed") and not any(
            self.state(earlier) == "due" for earlier in self.prerequisites(task)
        )

    def due(
        self,
        days: Collection[date] | None = None,
        stages: Collection[Stage] | None = None,
        wanted: Callable[[Task], bool] = lambda _: True,
    ) -> list[Task]:
        """What these days and stages still need, failed tasks included, prerequisites first."""
        found = {
            task
            for day in self.calendar.days
            if day >= self.trusted_before and (days is None or day in days)
            for task in self.tasks(day)
            if stages is None or self.graph.steps[task.step].stage in stages
            if wanted(task) and self.state(task) != "fresh"
        }
        pending = list(found)
        while pending:
            earlier = self.prerequisites(pending.pop()) - found
            stale = [task for task in earlier if self.state(task) == "due"]
            found.update(stale)
            pending += stale
        order = list(self.graph.steps)
        return sorted(found, key=lambda task: (order.index(task.step), task.day, task.goal))

    def shard_count(self, day: date) -> int:
        settings = self.project.settings
        fitted = math.ceil(self.request_count(day) * MEMORY_PER_SHARD_ROW / settings.memory)
        return settings.shards or max(1, fitted)

    def statuses(self) -> Iterator[DayStatus]:
        """Each day from the first with requests to the last. A long gap is a single row."""
        days = self.calendar.days
        for day, following in pairwise([*days, *days[-1:]]):
            yield self.status(day)
            gap = [day + timedelta(days=offset) for offset in range(1, (following - day).days)]
            if len(gap) > LONGEST_GAP.days:
                yield DayStatus(gap[0], "missing", 0, f"no requests up to {gap[-1]}")
            else:
                yield from map(self.status, gap)

    def status(self, day: date) -> DayStatus:
        state, reason = self._day_state(day)
        return DayStatus(day, state, self.request_count(day), reason)

    def refresh(self, task: Task) -> None:
        """Take note that the task has just been built, or has failed."""
        self.look_again(task.day)
        self._states.clear()
        self._fingerprints.clear()

    def _work_out_fingerprint(self, task: Task) -> str:
        needs, settings = self.needs(task), self.project.settings
        described = [task.name, str(task.day), definition_of(self.graph.steps[task.step], settings)]
        described += [_sections(self.project)[name] for name in needs.sections]
        described.append(json.dumps(needs.facts, sort_keys=True))
        described.append(str(self.calendar.record.returned_days))
        for _, output, days in self.inputs(task):
            described += [str(output), *(f"{day} {self.digest(output, day)}" for day in days)]
        return xxhash.xxh3_128_hexdigest("\n".join(described).encode())

    def _work_out_state(self, task: Task) -> State:
        earlier = [(other.day, self.state(other)) for other in self.prerequisites(task)]
        if any(day == task.day and state in ("failed", "blocked") for day, state in earlier):
            return "blocked"
        if any(state == "due" for _, state in earlier):
            return "due"
        if self.is_published(task, self.fingerprint(task)):
            return "fresh"
        return "failed" if self.failure(task) else "due"

    def _day_state(self, day: date) -> tuple[DayState, str | None]:
        if day in self.expired:
            return "expired", None
        if not self.request_count(day):
            return "missing", "no requests"
        unfresh = [task for task in self.tasks(day) if self.state(task) != "fresh"]
        for task in unfresh:
            if self.state(task) == "failed":
                return "failed", self.failure(task)
        if unfresh:
            return "stale", f"to build: {', '.join(dict.fromkeys(task.step for task in unfresh))}"
        if self.calendar.is_provisional(day, self.project.settings):
            return "provisional", "the logs do not reach past the end of the day yet"
        return "complete", None


@lru_cache(maxsize=1)
def _sections(project: Project) -> dict[str, str]:
    values = project.settings.model_dump(mode="json")
    return {name: json.dumps(value, sort_keys=True) for name, value in values.items()}
