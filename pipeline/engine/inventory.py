"""What the warehouse holds: the ledger's parts, and the outputs that receipts vouch for."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from pipeline.engine.step import Calendar, Task
from pipeline.steps.registry import PRODUCERS, STEP_BY_NAME, all_outputs, outlives_visitors
from pipeline.warehouse.layout import (
    RECORD_TABLES,
    failure_key,
    output_key,
    receipt_key,
    report_key,
)
from pipeline.warehouse.ledger import ExpiredDay, Part, decode_ledger, ledger_bytes
from pipeline.warehouse.project import Project
from pipeline.warehouse.storage import Store, Survey, digest_of


class _Record(NamedTuple):
    parts: Mapping[tuple[str, date], Sequence[Part]]
    expired: Mapping[date, ExpiredDay]
    """These stay in the calendar and keep their digests, so later days see no change."""
    calendar: Calendar


# Each task looks at the warehouse several times, and the ledger grows with the years.
@lru_cache(maxsize=1)
def _record_in(content: bytes | None) -> _Record:
    ledger, parts = decode_ledger(content), defaultdict(list)
    for part in ledger.parts:
        parts[part.table_name, part.day].append(part)
    held: list[Part | ExpiredDay] = [p for p in ledger.parts if p.table_name == "requests"]
    held += ledger.expired
    calendar = Calendar(
        days=sorted({one.day for one in held}),
        newest_microsecond=max((one.newest_microsecond for one in held), default=0),
    )
    return _Record(dict(parts), {one.day: one for one in ledger.expired}, calendar)


class Inventory:
    """A view of the warehouse, read as needed and then remembered. Make a new one to look again."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.parts, self.expired, self.calendar = _record_in(ledger_bytes(project.store))
        self._receipts: dict[Task, dict[str, Any] | None] = {}
        self._digests: dict[str, dict[date, str]] = defaultdict(dict)
        self._survey = cache(lambda store: store.survey())
        self.copied_days: set[date] = set()
        """Days with outputs that are whole, but no longer bear the stamp in their receipt."""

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

    def failure_record(self, task: Task) -> Any:
        return _read_json(self._survey(self.project.store), failure_key(*task))

    def request_count(self, day: date) -> int:
        if day in self.expired:
            return self.expired[day].rows
        return sum(part.rows for part in self.parts.get(("requests", day), ()))

    def location(self, output: str, day: date) -> tuple[Store, str]:
        if output.startswith("report."):
            return self.project.reports.store, report_key(output, day)
        return self.project.store, output_key(output, day)

    def published_days(self, output: str, days: Sequence[date] | None = None) -> list[date]:
        chosen = self.calendar.days if days is None else days
        return [day for day in chosen if self._is_there(output, day)]

    def stored_files(self, name: str, day: date) -> list[Path]:
        """Local paths of a day of a table or output; none if it is not there."""
        if name in RECORD_TABLES:
            return [self.project.store.fetch(part.key) for part in self.parts.get((name, day), ())]
        store, key = self.location(name, day)
        return [store.fetch(key)] if self._is_there(name, day) else []

    def checked_file(self, output: str, day: date) -> Path:
        """A published output as a local file. Damage can leave the stamp as it was.

        A damaged file is deleted, which makes its task due, and FileNotFoundError is raised.
        """
        store, key = self.location(output, day)
        seen, file = (key, self.digest(output, day)), store.fetch(key)
        if seen not in self.project.checked_files:
            if not self._matches(output, day):
                # Unless another run has merely replaced it.
                with self.project.store.lock():
                    current = Inventory(self.project)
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

    def digest(self, name: str, day: date) -> str:
        """Names the content of a day of a table or output."""
        if known := self._digests[name].get(day):
            return known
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
