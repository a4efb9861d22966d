"""Building one task: write aside, check, then publish if the inputs are still the same."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import Literal

from duckdb import DuckDBPyConnection
from threadpoolctl import threadpool_limits

from pipeline.engine.job import Job
from pipeline.engine.planner import Planner
from pipeline.engine.step import Shard, Task
from pipeline.errors import DataError
from pipeline.steps.registry import STEP_BY_NAME, all_outputs
from pipeline.tuning import release_freed_memory
from pipeline.warehouse.contracts import table_names
from pipeline.warehouse.database import open_database
from pipeline.warehouse.layout import RECORD_TABLES, failure_key, piece_prefix, receipt_key
from pipeline.warehouse.ledger import Part, checked_part
from pipeline.warehouse.macros import define_macros
from pipeline.warehouse.project import Project
from pipeline.warehouse.storage import digest_of

Outcome = Literal["built", "fresh", "superseded"]
"""Superseded: the inputs changed meanwhile, so nothing was published. Plan again."""


@contextmanager
def open_builder(project: Project) -> Iterator["Builder"]:
    with (
        # A sum split over threads depends on their number in its last digits.
        threadpool_limits(1, "blas"),
        project.store.scratch() as spill_folder,
        open_database(project.settings, spill_folder) as database,
    ):
        define_macros(database, project.settings)
        yield Builder(project, database)


class Builder:
    def __init__(self, project: Project, database: DuckDBPyConnection) -> None:
        self.project = project
        self._database = database
        self._verified: set[Part] = set()

    def build(self, planner: Planner, task: Task) -> Outcome:
        """The whole task in this process."""
        if planner.is_published(task, planner.fingerprint(task)):
            return "fresh"
        count = planner.shard_count(task.day) if STEP_BY_NAME[task.step].build_shard else 0
        for index in range(count):
            if (outcome := self.build_shard(planner, task, Shard(index, count))) != "built":
                return outcome
        return self.finish(planner, task, count)

    def build_shard(self, planner: Planner, task: Task, shard: Shard) -> Outcome:
        """Store one shard's pieces, where `finish` will look for them."""
        build_shard = STEP_BY_NAME[task.step].build_shard
        assert build_shard is not None
        fingerprint = planner.fingerprint(task)
        try:
            with self._job(planner, task) as job:
                job.shard = shard
                build_shard(job)
                # Pieces are filed by fingerprint, so they must truly come from those inputs.
                if outcome := self._overtaken(task, fingerprint):
                    return outcome
                for file in job.folder.iterdir():
                    key = f"{_shard_prefix(task, fingerprint, shard)}/{file.name}"
                    self.project.store.publish(file, key)
        except Exception as error:
            return self._give_up(planner, task, error)
        return "built"

    def finish(self, planner: Planner, task: Task, shard_count: int = 0) -> Outcome:
        """Build an unsharded task, or merge a sharded one; then check and publish it."""
        step, fingerprint = STEP_BY_NAME[task.step], planner.fingerprint(task)
        try:
            with self._job(planner, task) as job:
                job.shard_pieces = self._pieces(task, fingerprint, shard_count)
                for table in step.checked:
                    job.check(table, job.files(table))
                step.build(job)
                _check_outputs(job, task)
                return self._publish(job, task, fingerprint)
        except Exception as error:
            return self._give_up(planner, task, error)
        finally:
            planner.refresh(task)

    @contextmanager
    def _job(self, planner: Planner, task: Task) -> Iterator[Job]:
        needs = planner.needs(task)
        inputs = {name: self._fetch(planner, name, days) for name, days in needs.inputs.items()}
        with self.project.store.scratch() as folder, self._database.cursor() as connection:
            connection.execute("set enable_progress_bar = false")
            yield Job(self.project, task.day, inputs, needs.facts, folder, connection)
        release_freed_memory(self.project.settings.memory)

    def _fetch(
        self, planner: Planner, name: str, days: Sequence[date]
    ) -> dict[date, Sequence[Path]]:
        if name in RECORD_TABLES:
            return {
                day: [self._fetch_part(part) for part in planner.parts[name, day]]
                for day in days
                if planner.parts.get((name, day))
            }
        return {
            day: [planner.checked_file(name, day)] for day in planner.published_days(name, days)
        }

    def _fetch_part(self, part: Part) -> Path:
        store = self.project.store
        if part not in self._verified:
            checked_part(store, part)
            self._verified.add(part)
        return store.fetch(part.key)

    def _pieces(self, task: Task, fingerprint: str, count: int) -> dict[str, list[Path]]:
        store = self.project.store
        pieces: dict[str, list[Path]] = {}
        for index in range(count):
            for key in store.keys(_shard_prefix(task, fingerprint, Shard(index, count))):
                name = Path(key).name.removesuffix(".parquet")
                pieces.setdefault(name, []).append(store.fetch(key))
        if count and {len(files) for files in pieces.values()} != {count}:
            raise FileNotFoundError(f"Not all {count} shards of {task.step} {task.day} are built.")
        return pieces

    def _publish(self, job: Job, task: Task, fingerprint: str) -> Outcome:
        store = self.project.store
        digests = {name: digest_of(job.path(name)) for name in all_outputs(STEP_BY_NAME[task.step])}
        with store.lock():
            planner = Planner(self.project)
            if outcome := _overtaken(planner, task, fingerprint):
                return outcome
            outputs = {}
            for name, digest in digests.items():
                home, key = planner.location(name, task.day)
                (store if home is store else self.project.reports).publish(job.path(name), key)
                outputs[name] = {"digest": digest, "stamp": home.stamp(key)}
            receipt = {"fingerprint": fingerprint, "outputs": outputs}
            store.write(receipt_key(*task), json.dumps(receipt).encode())
            for key in [failure_key(*task), *store.keys(piece_prefix(*task, fingerprint))]:
                store.delete(key)
        return "built"

    def _overtaken(self, task: Task, fingerprint: str) -> Outcome | None:
        with self.project.store.lock():
            return _overtaken(Planner(self.project), task, fingerprint)

    def _give_up(self, planner: Planner, task: Task, error: Exception) -> Outcome:
        """An error means nothing if another run changed or removed the files in use."""
        fingerprint = planner.fingerprint(task)
        with self.project.store.lock():
            current = Planner(self.project)
            if outcome := _overtaken(current, task, fingerprint):
                return outcome
            # These take files away, yet leave the fingerprint as this task found it.
            own = [other for other in current.prerequisites(task) if other.day == task.day]
            if current.expired != planner.expired or not all(map(current.receipt, own)):
                return "superseded"
        if not isinstance(error, DataError):
            raise error
        message = f"{task.day}: {error}"
        record = {"fingerprint": fingerprint, "message": message}
        self.project.store.write(failure_key(*task), json.dumps(record).encode())
        raise type(error)(message) from None


def _overtaken(planner: Planner, task: Task, fingerprint: str) -> Outcome | None:
    if planner.fingerprint(task) != fingerprint:
        return "superseded"
    return "fresh" if planner.is_published(task, fingerprint) else None


def _shard_prefix(task: Task, fingerprint: str, shard: Shard) -> str:
    return f"{piece_prefix(*task, fingerprint)}/{shard.index}-of-{shard.count}"


def _check_outputs(job: Job, task: Task) -> None:
    tables = [name for name in STEP_BY_NAME[task.step].outputs if name in table_names()]
    for table in tables:
        job.check(table, [job.path(table)])
    if tables:
        job.write("checks", [asdict(check) for check in job.checks])
        job.path("checks").rename(job.path(f"checks_{task.step}"))
