"""Building one task: write aside, check, then publish if the inputs are still the same."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from datetime import date
from pathlib import Path
from threading import Lock
from typing import Literal

import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection
from threadpoolctl import threadpool_limits

from pipeline.engine.graph import checked_tables, checks_name, has_checks
from pipeline.engine.job import Job
from pipeline.engine.pieces import delete_pieces, store_pieces, stored_pieces
from pipeline.engine.planner import Planner
from pipeline.engine.shard import Shard
from pipeline.engine.step import Task
from pipeline.errors import DataError
from pipeline.tuning import release_freed_memory
from pipeline.warehouse.contracts import contract, table_names
from pipeline.warehouse.database import FOR_FEW_ROWS, open_database
from pipeline.warehouse.layout import CHECKS, RECORD_TABLES, Output, new_version_key
from pipeline.warehouse.ledger import Part, checked_part
from pipeline.warehouse.macros import define_macros
from pipeline.warehouse.project import Project
from pipeline.warehouse.receipts import Failure, File, changing_receipt
from pipeline.warehouse.storage import digest_of

Outcome = Literal["built", "fresh", "superseded"]
"""Superseded: the inputs changed meanwhile, so nothing was published. Plan again."""
Files = dict[str, dict[date, list[Path]]]
SMALL_INPUT_BYTES = 2 * 10**6


@contextmanager
def open_builder(project: Project) -> Iterator["Builder"]:
    # A sum split over threads depends on their number in its last digits.
    with threadpool_limits(1, "blas"), ExitStack() as resources:
        yield Builder(project, resources)


class Builder:
    def __init__(self, project: Project, resources: ExitStack) -> None:
        self.project = project
        self._resources = resources
        self._databases: dict[bool, DuckDBPyConnection] = {}
        self._opening = Lock()

    def build(self, planner: Planner, task: Task) -> Outcome:
        """The whole task, but for the shards that are stored already."""
        store, fingerprint = self.project.store, planner.fingerprint(task)
        if planner.is_published(task, fingerprint):
            return "fresh"
        count = planner.shard_count(task.day) if planner.graph.steps[task.step].build_shard else 0
        shards = [Shard(index, count) for index in range(count)]
        stored = [stored_pieces(store, task, fingerprint, shard) for shard in shards]
        try:
            with store.scratch() as scratch:
                pieces = []
                for shard, keys in zip(shards, stored, strict=True):
                    if keys:
                        pieces.append({Path(key).name: store.fetch(key) for key in keys})
                        continue
                    (folder := scratch / f"shard-{shard.index}").mkdir()
                    self._fill_shard(planner, task, shard, folder)
                    pieces.append({file.name: file for file in folder.iterdir()})
                outcome = self._finish(planner, task, pieces, scratch)
        except Exception as error:
            return self._give_up(planner, task, error)
        finally:
            planner.refresh(task)
        for shard in shards if any(stored) else ():
            delete_pieces(store, task, fingerprint, shard)
        return outcome

    def build_shard(self, planner: Planner, task: Task, shard: Shard) -> Outcome:
        """Store one shard's pieces, where `build` will look for them."""
        store, fingerprint = self.project.store, planner.fingerprint(task)
        if planner.is_published(task, fingerprint):
            return "fresh"
        try:
            with store.scratch() as folder:
                self._fill_shard(planner, task, shard, folder)
                # Pieces are filed by fingerprint, so they must truly come from those inputs.
                if outcome := _overtaken(planner.again(), task, fingerprint):
                    return outcome
                store_pieces(store, task, fingerprint, shard, folder)
        except Exception as error:
            return self._give_up(planner, task, error)
        return "built"

    def _fill_shard(self, planner: Planner, task: Task, shard: Shard, folder: Path) -> None:
        build_shard = planner.graph.steps[task.step].build_shard
        assert build_shard is not None
        with self._job(planner, task, folder) as job:
            job.shard = shard
            build_shard(job)

    def _finish(
        self, planner: Planner, task: Task, pieces: Sequence[Mapping[str, Path]], folder: Path
    ) -> Outcome:
        step = planner.graph.steps[task.step]
        with self._job(planner, task, folder) as job:
            job.shard_pieces = {
                name.removesuffix(".parquet"): [piece[name] for piece in pieces]
                for name in (pieces[0] if pieces else ())
            }
            for table in step.checked:
                if table in RECORD_TABLES:
                    job.check(table, job.files(table))
            step.build(job)
            for table in checked_tables(step):
                if table in step.outputs:
                    job.check(table, [job.path(table)])
                elif table not in RECORD_TABLES:
                    job.check_unstored(table, step.outputs)
            if has_checks(step):
                job.write(CHECKS, [asdict(check) for check in job.checks])
                job.path(CHECKS).rename(job.path(checks_name(step)))
            return self._publish(planner, task, job)

    @contextmanager
    def _job(self, planner: Planner, task: Task, folder: Path) -> Iterator[Job]:
        inputs: Files = {}
        by_goal: Files = defaultdict(dict)
        for declared, output, days in planner.inputs(task):
            files = inputs.setdefault(declared, {})
            for day in days:
                if found := self._fetch(planner, output, day):
                    files[day] = files.get(day, []) + found
                    by_goal[str(output)][day] = found
        paths = (path for files in by_goal.values() for own in files.values() for path in own)
        is_small = sum(path.stat().st_size for path in paths) <= SMALL_INPUT_BYTES
        with self._connect(is_small) as connection:
            connection.execute("set enable_progress_bar = false")
            yield Job(
                project=self.project,
                day=task.day,
                inputs=inputs,
                facts=planner.needs(task).facts,
                folder=folder,
                connection=connection,
                goal=task.goal,
                inputs_by_goal=by_goal,
                sql_folders=planner.graph.steps[task.step].sql,
            )
        release_freed_memory(self.project.settings.memory)

    def _connect(self, is_small: bool) -> DuckDBPyConnection:
        """Small and large jobs have a database each, since its settings hold for all its users."""
        settings, enter = self.project.settings, self._resources.enter_context
        with self._opening:
            if is_small not in self._databases:
                database = enter(open_database(settings, enter(self.project.store.scratch())))
                if is_small:
                    database.execute(FOR_FEW_ROWS)
                define_macros(database, settings)
                self._databases[is_small] = database
            return self._databases[is_small].cursor()

    def _fetch(self, planner: Planner, output: Output, day: date) -> list[Path]:
        if output.name in RECORD_TABLES:
            return [self._fetch_part(part) for part in planner.parts.get((output.name, day), ())]
        return [planner.checked_file(output, day)] if planner.file(output, day) else []

    def _fetch_part(self, part: Part) -> Path:
        if part.key not in self.project.checked_files:
            checked_part(self.project.store, part)
            self.project.checked_files.add(part.key)
        return self.project.store.fetch(part.key)

    def _publish(self, planner: Planner, task: Task, job: Job) -> Outcome:
        store, fingerprint = self.project.store, planner.fingerprint(task)
        files = {
            output: describe(job.path(output.name), output, task.day)
            for output in planner.graph.outputs(task)
        }
        with store.lock():
            current = planner.again()
            if outcome := _overtaken(current, task, fingerprint):
                return outcome
            with changing_receipt(store, task.day, job.folder) as receipt:
                for output, file in files.items():
                    stored = current.file(output, task.day)
                    if not stored or stored.digest != file.digest:
                        store.publish(job.path(output.name), file.key)
                        receipt.files[output] = file
                receipt.fingerprints[task.name] = fingerprint
                receipt.failures.pop(task.name, None)
        return "built"

    def _give_up(self, planner: Planner, task: Task, error: Exception) -> Outcome:
        """An error means nothing if another run changed or removed the files in use."""
        store, fingerprint = self.project.store, planner.fingerprint(task)
        with store.lock():
            current = planner.again()
            if outcome := _overtaken(current, task, fingerprint):
                return outcome
            # These take files away, yet leave the fingerprint as this task found it.
            own = [other for other in current.prerequisites(task) if other.day == task.day]
            if current.expired != planner.expired or not all(map(current.has_outputs, own)):
                return "superseded"
            if not isinstance(error, DataError):
                raise error
            message = f"{task.day}{f', goal {task.goal}' if task.goal else ''}: {error}"
            with changing_receipt(store, task.day) as receipt:
                receipt.failures[task.name] = Failure(fingerprint, message)
        raise type(error)(message) from None


def describe(path: Path, output: Output, day: date) -> File:
    """The receipt's entry for a file that is about to be published."""
    further = []
    if output.table in table_names() and (described := contract(output.table)).open_prefix:
        further = sorted({*pq.read_schema(path).names} - {*described.schema.names})
    return File(new_version_key(output, day), path.stat().st_size, digest_of(path), further)


def _overtaken(planner: Planner, task: Task, fingerprint: str) -> Outcome | None:
    if not planner.request_count(task.day) or planner.fingerprint(task) != fingerprint:
        return "superseded"
    return "fresh" if planner.is_published(task, fingerprint) else None
