"""What the warehouse holds: the record's parts, and the outputs that receipts vouch for."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from pipeline.engine.graph import Graph
from pipeline.engine.step import Calendar
from pipeline.warehouse.contracts import table_names
from pipeline.warehouse.layout import RECORD_TABLES, Output, table_key
from pipeline.warehouse.project import Project
from pipeline.warehouse.receipts import File, Receipt, read_receipt
from pipeline.warehouse.record import read_record
from pipeline.warehouse.storage import Store, digest_of


class Inventory:
    """A view of the warehouse, read as needed and then remembered. Make a new one to look again."""

    def __init__(self, project: Project, graph: Graph) -> None:
        self.project, self.graph = project, graph
        record = read_record(project.store)
        self.parts, self.expired = record.parts, record.expired
        self.calendar = Calendar(record.days, record.newest_microsecond, record.expired, record)
        self._survey = project.store.survey()
        self._receipts: dict[date, Receipt] = {}
        self._is_whole: dict[str, bool] = {}

    def receipt(self, day: date) -> Receipt:
        if day not in self._receipts:
            self._receipts[day] = read_receipt(self._survey, day)
        return self._receipts[day]

    def file(self, output: Output, day: date) -> File | None:
        """What was last published, unless it has since expired, or been lost or cut short."""
        file = self.receipt(day).files.get(output)
        if file is None or (day in self.expired and not self.graph.is_lasting(output)):
            return None
        if file.key not in self._is_whole:
            stamp = self._survey.stamp(file.key)
            self._is_whole[file.key] = stamp is not None and stamp.size == file.size
        return file if self._is_whole[file.key] else None

    def digest(self, output: Output, day: date) -> str:
        """Names the content of a day of a table or output. It is empty if there is none."""
        if output.name == "requests" and day in self.expired:
            return " ".join(sorted(self.expired[day].digests))
        if output.name in RECORD_TABLES:
            return " ".join(sorted(part.digest for part in self.parts.get((output.name, day), ())))
        # An expired day cannot be built again, so its receipt stands whatever is left of it.
        file = (
            self.receipt(day).files.get(output) if day in self.expired else self.file(output, day)
        )
        return file.digest if file else ""

    def request_count(self, day: date) -> int:
        if day in self.expired:
            return self.expired[day].rows
        return sum(part.rows for part in self.parts.get(("requests", day), ()))

    def published_days(
        self, name: str, days: Sequence[date] | None = None, goal: str = ""
    ) -> list[date]:
        chosen, output = self.calendar.days if days is None else days, self._output(name, goal)
        return [day for day in chosen if self.file(output, day)]

    def stored_files(self, name: str, day: date, goal: str = "") -> list[Path]:
        """Local paths of a day of a table or output; none if it is not there."""
        if name in RECORD_TABLES:
            return [self.project.store.fetch(part.key) for part in self.parts.get((name, day), ())]
        file = self.file(self._output(name, goal), day)
        return [self.project.store.fetch(file.key)] if file else []

    def checked_file(self, output: Output, day: date) -> Path:
        """A published output as a local file. Damage can leave its size as it was.

        A damaged file is deleted, which makes its task due, and FileNotFoundError is raised.
        """
        store, file = self.project.store, self.receipt(day).files[output]
        path = store.fetch(file.key)
        if file.key not in self.project.checked_files:
            if digest_of(path) != file.digest:
                if output.table in table_names():
                    store.delete(table_key(output, day))
                store.delete(file.key)
                raise FileNotFoundError(f"{store.url(file.key)} was damaged. Run again.")
            self.project.checked_files.add(file.key)
        return path

    def public_place(self, output: Output, day: date) -> tuple[Store, str] | None:
        """Where users find a copy of the current version, if they do."""
        if output.table in table_names():
            return self.project.store, table_key(output, day)
        if self.graph.makes(output.name):
            pattern = self.graph.producer(output.name).pages.get(output.name)
            return (self.project.reports.store, day.strftime(pattern)) if pattern else None
        return None

    def look_again(self, day: date) -> None:
        self._survey = self.project.store.survey()
        self._receipts.pop(day, None)

    def _output(self, name: str, goal: str) -> Output:
        """The first goal's, unless one is named."""
        if not self.graph.producer(name).per_goal:
            return Output(name)
        return Output(name, goal or self.project.settings.goal_names[0])
