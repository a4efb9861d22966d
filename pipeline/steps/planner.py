"""The planner: what is fresh, what is due, and in which order to build it."""

import json
import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import xxhash

from pipeline.steps.lifetimes import outlives_visitors
from pipeline.steps.registry import STEPS
from pipeline.steps.step import Calendar, Needs, Stage, Step
from pipeline.warehouse.contracts import table_names
from pipeline.warehouse.layout import (
    RECORD_TABLES,
    failure_key,
    output_key,
    receipt_key,
    report_key,
)
from pipeline.warehouse.ledger import ExpiredDay, Part, read_ledger
from pipeline.warehouse.project import Project
from pipeline.warehouse.storage import Store, Survey, digest_of

MEMORY_PER_SHARD_ROW = 400
STEP_BY_NAME = {step.name: step for step in STEPS}

State = Literal["fresh", "due", "failed", "blocked"]
DayState = Literal["complete", "provisional", "stale", "failed", "missing", "expired"]


class Task(NamedTuple):
    step: str
    day: date


@dataclass(frozen=True)
class DayStatus:
    day: date
    state: DayState
    requests: int
    reason: str | None


def all_outputs(step: Step) -> tuple[str, ...]:
    checked = any(output in table_names() for output in step.outputs)
    return (*step.outputs, f"checks_{step.name}") if checked else step.outputs


PRODUCERS = {output: step.name for step in STEPS for output in all_outputs(step)}


class Planner:
    """A view of the warehouse, read as needed and then remembered. Make a new one to look again."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.parts: dict[tuple[str, date], list[Part]] = defaultdict(list)
        ledger = read_ledger(project.store)
        for part in ledger.parts:
            self.parts[part.table_name, part.day].append(part)
        self.expired = {one.day: one for one in ledger.expired}
        """These stay in the calendar and keep their digests, so later days see no change."""
        held: list[Part | ExpiredDay] = [p for p in ledger.parts if p.table_name == "requests"]
        held += self.expired.values()
        self.calendar = Calendar(
            days=sorted({one.day for one in held}),
            newest_microsecond=max((one.newest_microsecond for one in held), default=0),
        )
        self._receipts: dict[Task, dict[str, Any] | None] = {}
        self._digests: dict[str, dict[date, str]] = defaultdict(dict)
        self._states: dict[Task, State] = {}
        self._needs: dict[Task, Needs] = {}
        self._survey = cache(lambda store: store.survey())
        self.copied_days: set[date] = set()
        """Days with outputs that are whole, but no longer bear the stamp in their receipt."""

    def needs(self, task: Task) -> Needs:
        if task not in self._needs:
            step = STEP_BY_NAME[task.step]
            self._needs[task] = step.needs(self.project.settings, self.calendar, task.day)
        return self._needs[task]

    def fingerprint(self, task: Task) -> str:
        """Of the task's settings and of the content of its inputs, as they are stored now."""
        needs = self.needs(task)
        described = [task.step, str(task.day), str(STEP_BY_NAME[task.step].revision)]
        described += [self._sections[name] for name in needs.sections]
        described.append(json.dumps(needs.facts, sort_keys=True) if needs.facts else "")
        for name, days in needs.inputs.items():
            known = self._digests[name]
            described += [known.get(day) or self._digest(name, day) for day in days]
        return xxhash.xxh3_128_hexdigest("\n".join(described).encode())

    def receipt(self, task: Task) -> dict[str, Any] | None:
        """What was last published, unless an output has since been lost or damaged.

        An expired day cannot be built again, so its receipts stand whatever is left of it.
        """
        if task not in self._receipts:
            outputs = all_outputs(STEP_BY_NAME[task.step])
            receipt = _read_receipt(self._survey(self.project.store), task, outputs)
            if receipt and task.day not in self.expired:
                noted = receipt["outputs"]
                if not all(self._is_intact(name, task.day, noted[name]) for name in outputs):
                    receipt = None
            self._receipts[task] = receipt
        return self._receipts[task]

    def is_published(self, task: Task, fingerprint: str) -> bool:
        if task.day in self.expired:
            return True
        receipt = self.receipt(task)
        return receipt is not None and receipt["fingerprint"] == fingerprint

    def failure(self, task: Task) -> str | None:
        """Why the task failed, if it did so on the inputs that it has now."""
        match _read_json(self._survey(self.project.store), failure_key(*task)):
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

    def request_count(self, day: date) -> int:
        if day in self.expired:
            return self.expired[day].rows
        return sum(part.rows for part in self.parts.get(("requests", day), ()))

    def statuses(self) -> Iterator[DayStatus]:
        """Each calendar day from the first with requests to the last."""
        days = self.calendar.days
        for offset in range((days[-1] - days[0]).days + 1 if days else 0):
            day = days[0] + timedelta(days=offset)
            state, reason = self._day_state(day)
            yield DayStatus(day, state, self.request_count(day), reason)

    def location(self, output: str, day: date) -> tuple[Store, str]:
        if output.startswith("report."):
            return self.project.reports, report_key(output, day)
        return self.project.store, output_key(output, day)

    def published_days(self, output: str, days: Sequence[date] | None = None) -> list[date]:
        chosen = self.calendar.days if days is None else days
        return [day for day in chosen if self._is_there(output, day)]

    def checked_file(self, output: str, day: date) -> Path:
        """A published output as a local file. Damage can leave the stamp as it was.

        A damaged file is deleted, which makes its task due, and FileNotFoundError is raised.
        """
        store, key = self.location(output, day)
        seen, file = (key, self._digest(output, day)), store.fetch(key)
        if seen not in self.project.checked_files:
            if not self._matches(output, day):
                # Unless another run has merely replaced it.
                with self.project.store.lock():
                    current = Planner(self.project)
                    if current._is_there(output, day) and not current._matches(output, day):
                        store.delete(key)
                raise FileNotFoundError(f"{store.url(key)} was damaged or replaced. Run again.")
            self.project.checked_files.add(seen)
        return file

    def refresh(self, task: Task) -> None:
        """Take note that this process has just built the task, or failed to."""
        self._survey.cache_clear()
        self._receipts.pop(task, None)
        for output in all_outputs(STEP_BY_NAME[task.step]):
            self._digests[output].pop(task.day, None)
        self._states.clear()

    @cached_property
    def _sections(self) -> dict[str, str]:
        values = self.project.settings.model_dump(mode="json")
        return {name: json.dumps(value, sort_keys=True) for name, value in values.items()}

    def _digest(self, name: str, day: date) -> str:
        if name == "requests" and day in self.expired:
            digests = sorted(self.expired[day].digests)
        elif name in RECORD_TABLES:
            digests = sorted(part.digest for part in self.parts.get((name, day), ()))
        else:
            noted = self._noted(name, day)
            digests = [noted["digest"]] if noted else []
        self._digests[name][day] = f"{name} {day} {' '.join(digests)}"
        return self._digests[name][day]

    def _noted(self, output: str, day: date) -> dict[str, Any] | None:
        receipt = self.receipt(Task(PRODUCERS[output], day))
        return receipt["outputs"][output] if receipt else None

    def _is_there(self, output: str, day: date) -> bool:
        noted = self._noted(output, day)
        if noted and day in self.expired:
            return outlives_visitors(output) and self._is_intact(output, day, noted)
        return noted is not None

    def _matches(self, output: str, day: date) -> bool:
        (store, key), noted = self.location(output, day), self._noted(output, day)
        return noted is not None and digest_of(store.fetch(key)) == noted["digest"]

    def _is_intact(self, output: str, day: date, noted: dict[str, Any]) -> bool:
        store, key = self.location(output, day)
        stamp = self._survey(store).stamp(key)
        if stamp is None:
            return False
        if list(stamp) == noted["stamp"]:
            return True
        whole = digest_of(store.fetch(key)) == noted["digest"]
        if whole:
            noted["stamp"] = list(stamp)
            self.copied_days.add(day)
        return whole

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


def _read_receipt(store: Survey, task: Task, outputs: Sequence[str]) -> dict[str, Any] | None:
    receipt = _read_json(store, receipt_key(*task))
    try:
        has_all = all(receipt["outputs"][name].keys() == {"digest", "stamp"} for name in outputs)
    except (KeyError, TypeError, AttributeError):
        return None
    return receipt if has_all and "fingerprint" in receipt else None


def _read_json(store: Survey, key: str) -> Any:
    """A damaged record is as good as none: the task is built again."""
    try:
        return json.loads(store.read(key) or b"null")
    except ValueError:
        return None
