"""The landings of a file that is not to be stored: the daily steps, run in a temporary folder.

The file's requests join the stored ones, so that sessions, bots and history come out as they
would after an ingest.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection

from pipeline.engine.job import Job
from pipeline.engine.planner import Planner
from pipeline.engine.step import Calendar, Needs, Shard, Step
from pipeline.models.samples import read_coded
from pipeline.steps import landings
from pipeline.steps.registry import STEPS
from pipeline.warehouse.database import open_database
from pipeline.warehouse.macros import define_macros


def landings_in(planner: Planner, requests: pl.DataFrame) -> Iterator[tuple[date, pa.Table]]:
    """Day by day, the landings whose first page view is among the requests."""
    settings = planner.project.settings
    with TemporaryDirectory() as scratch, open_database(settings, Path(scratch)) as database:
        define_macros(database, settings)
        replay = _Replay(planner, database, Path(scratch), requests)
        for step in STEPS[: STEPS.index(landings.STEP) + 1]:
            for day in replay.days:
                replay.build(step, day)
        for day in replay.days:
            yield day, replay.given_landings(day)


class _UncheckedJob(Job):
    def check(self, table: str, files: Sequence[Path]) -> None:
        """Checks guard what is published, and take seconds to start."""


class _Replay:
    def __init__(
        self, planner: Planner, database: DuckDBPyConnection, scratch: Path, requests: pl.DataFrame
    ) -> None:
        self._planner, self._database, self._scratch = planner, database, scratch
        requests.write_parquet(given := scratch / "given.parquet")
        self.days: list[date] = sorted(requests["day"].unique())
        newest = int(requests["occurred_at"].dt.epoch("us").to_numpy().max(initial=0))
        stored = planner.calendar
        self._calendar = Calendar(
            sorted({*stored.days, *self.days}), max(stored.newest_microsecond, newest)
        )
        self._files: dict[tuple[str, date], Sequence[Path]] = {}
        for day in self.days:
            self._files["given", day] = [given]
            job = self._job(day, Needs({"given": [day], "requests": [day]}))
            if len(unstored := job.select("serving/unstored_requests", day=day)):
                job.write("unstored", unstored)
                self._files["requests", day] = [*job.files("requests"), job.path("unstored")]

    def build(self, step: Step, day: date) -> None:
        needs = step.needs(self._planner.project.settings, self._calendar, day)
        pieces: dict[str, list[Path]] = {}
        if step.build_shard:
            count = self._planner.shard_count(day)
            for index in range(count):
                step.build_shard(shard := replace(self._job(day, needs), shard=Shard(index, count)))
                for file in shard.folder.iterdir():
                    pieces.setdefault(file.name.removesuffix(".parquet"), []).append(file)
        step.build(job := replace(self._job(day, needs), shard_pieces=pieces))
        self._files |= {(name, day): [job.path(name)] for name in step.outputs}

    def given_landings(self, day: date) -> pa.Table:
        job = self._job(day, Needs({"given": [day], "landings": [day]}))
        rows = read_coded(job.files("landings")[0])
        wanted = job.select("serving/given_landings")["session_id"]
        return rows.filter(pc.is_in(rows["session_id"], wanted))

    def _job(self, day: date, needs: Needs) -> Job:
        inputs = {name: self._input(name, days) for name, days in needs.inputs.items()}
        folder = Path(mkdtemp(dir=self._scratch))
        connection = self._database.cursor()
        connection.execute("set enable_progress_bar = false")
        return _UncheckedJob(self._planner.project, day, inputs, needs.facts, folder, connection)

    def _input(self, name: str, days: Sequence[date]) -> Mapping[date, Sequence[Path]]:
        found = {
            day: self._files.get((name, day)) or self._planner.stored_files(name, day)
            for day in days
        }
        return {day: files for day, files in found.items() if files}
