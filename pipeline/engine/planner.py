"""The planner: what is fresh, what is due, and in which order to build it."""

import json
import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Literal

import xxhash

from pipeline.engine.inventory import Inventory
from pipeline.engine.step import Needs, Stage, Task
from pipeline.steps.registry import PRODUCERS, STEP_BY_NAME, STEPS, all_outputs
from pipeline.warehouse.layout import RECORD_TABLES
from pipeline.warehouse.project import Project

MEMORY_PER_SHARD_ROW = 400

State = Literal["fresh", "due", "failed", "blocked"]
DayState = Literal["complete", "provisional", "stale", "failed", "missing", "expired"]


@dataclass(frozen=True)
class DayStatus:
    day: date
    state: DayState
    requests: int
    reason: str | None


class Planner(Inventory):
    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._states: dict[Task, State] = {}
        self._needs: dict[Task, Needs] = {}

    def needs(self, task: Task) -> Needs:
        if task not in self._needs:
            step = STEP_BY_NAME[task.step]
            needs = step.needs(self.project.settings, self.calendar, task.day)
            inputs = dict(needs.inputs)
            if days := inputs.pop("checks", None):
                earlier = [name for one in STEPS[: STEPS.index(step)] for name in all_outputs(one)]
                inputs |= {name: days for name in earlier if name.startswith("checks_")}
            self._needs[task] = Needs(inputs, needs.sections, needs.facts)
        return self._needs[task]

    def fingerprint(self, task: Task) -> str:
        """Of the task's settings and of the content of its inputs, as they are stored now."""
        needs = self.needs(task)
        described = [task.step, str(task.day), str(STEP_BY_NAME[task.step].revision)]
        described += [self._sections[name] for name in needs.sections]
        described.append(json.dumps(needs.facts, sort_keys=True) if needs.facts else "")
        for name, days in needs.inputs.items():
            described += [self.digest(name, day) for day in days]
        return xxhash.xxh3_128_hexdigest("\n".join(described).encode())

    def is_published(self, task: Task, fingerprint: str) -> bool:
        if task.day in self.expired:
            return True
        receipt = self.receipt(task)
        return receipt is not None and receipt["fingerprint"] == fingerprint

    def failure(self, task: Task) -> str | None:
        """Why the task failed, if it did so on the inputs that it has now."""
        match self.failure_record(task):
            case {"fingerprint": fingerprint, "message": str(message)}:
                return message if fingerprint == self.fingerprint(task) else None
        return None

    def prerequisites(self, task: Task) -> set[Task]:
        wanted: dict[str, set[date]] = defaultdict(set)
        for name, days in self.needs(task).inputs.items():
            if name not in RECORD_TABLES:
                wanted[PRODUCERS[name]].update(days)
        return {Task(step, day) for step, days in wanted.items() for day in days}

    def state(self, task: Task) -> State:
        """A failure blocks the later steps of its own day only; other days do without it."""
        if task not in self._states:
            self._states[task] = self._work_out_state(task)
        return self._states[task]

    def is_ready(self, task: Task) -> bool:
        """Whether all that it reads is settled, so that building it now is not wasted."""
        return self.state(task) in ("due", "failed") and not any(
            self.state(earlier) == "due" for earlier in self.prerequisites(task)
        )

    def due(
        self, days: Collection[date] | None = None, stages: Collection[Stage] | None = None
    ) -> list[Task]:
        """What these days and stages still need, failed tasks included, prerequisites first."""
        steps = [step.name for step in STEPS if stages is None or step.stage in stages]
        chosen = [day for day in self.calendar.days if days is None or day in days]
        pending = [Task(step, day) for day in chosen for step in steps]
        found = {task for task in pending if self.state(task) != "fresh"}
        pending = list(found)
        while pending:
            earlier = self.prerequisites(pending.pop()) - found
            stale = [task for task in earlier if self.state(task) == "due"]
            found.update(stale)
            pending += stale
        order = list(STEP_BY_NAME)
        return sorted(found, key=lambda task: (order.index(task.step), task.day))

    def shard_count(self, day: date) -> int:
        settings = self.project.settings
        fitted = math.ceil(self.request_count(day) * MEMORY_PER_SHARD_ROW / settings.memory)
        return settings.shards or max(1, fitted)

    def statuses(self) -> Iterator[DayStatus]:
        """Each calendar day from the first with requests to the last."""
        days = self.calendar.days
        for offset in range((days[-1] - days[0]).days + 1 if days else 0):
            day = days[0] + timedelta(days=offset)
            state, reason = self._day_state(day)
            yield DayStatus(day, state, self.request_count(day), reason)

    def refresh(self, task: Task) -> None:
        super().refresh(task)
        self._states.clear()

    @cached_property
    def _sections(self) -> dict[str, str]:
        values = self.project.settings.model_dump(mode="json")
        return {name: json.dumps(value, sort_keys=True) for name, value in values.items()}

    def _work_out_state(self, task: Task) -> State:
        if task.day in self.expired:
            return "fresh"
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
        states = {step.name: self.state(Task(step.name, day)) for step in STEPS}
        for step, state in states.items():
            if state == "failed":
                return "failed", self.failure(Task(step, day))
        if due := [step for step, state in states.items() if state != "fresh"]:
            return "stale", f"to build: {', '.join(due)}"
        if self.calendar.is_provisional(day, self.project.settings):
            return "provisional", "the logs do not reach past the end of the day yet"
        return "complete", None
