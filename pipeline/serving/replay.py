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
from duckdb import DuckDBPyConnection

from pipeline.engine.job import Job
from pipeline.engine.planner import MEMORY_PER_SHARD_ROW, Planner
from pipeline.engine.shard import Shard
from pipeline.engine.step import Needs, Step
from pipeline.models.landings import among, joined, read_coded
from pipeline.warehouse.database import open_database
from pipeline.warehouse.macros import define_macros

STEPS = ("traffic", "sessions", "outcomes", "visits", "landings", "goal_history")
# About so many of a day's stored requests show the site's habits as well as all of them do.
SAMPLED_REQUESTS = 50_000


def landings_in(
    planner: Planner, requests: pl.DataFrame, goal: str
) -> Iterator[tuple[date, pa.Table]]:
    """Day by day, the goal's landings whose first page view is among the requests."""
    settings = planner.project.settings
    with TemporaryDirectory() as scratch, open_database(settings, Path(scratch)) as database:
        define_macros(database, settings)
        replay = _Replay(planner, database, Path(scratch), requests, goal)
        for name in STEPS:
            for day in replay.days:
                replay.build(planner.graph.steps[name], day)
        for day in replay.days:
            yield day, replay.given_landings(day)


class _Replay:
    def __init__(
        self,
        planner: Planner,
        database: DuckDBPyConnection,
        scratch: Path,
        requests: pl.DataFrame,
        goal: str,
    ) -> None:
        self._planner, self._database, self._scratch, self._goal = planner, database, scratch, goal
        requests.write_parquet(given := scratch / "given.parquet")
        self.days: list[date] = sorted(requests["day"].unique())
        newest = int(requests["occurred_at"].dt.epoch("us").to_numpy().max(initial=0))
        stored = planner.calendar
        self._calendar = replace(
            stored,
            days=sorted({*stored.days, *self.days}),
            newest_microsecond=max(stored.newest_microsecond, newest),
        )
        self._files: dict[tuple[str, date], Sequence[Path]] = {}
        self._sizes: dict[date, int] = {}
        # A session may begin the day before, or end the day after.
        for day in {near for one in self.days for near in self._calendar.around(one, 1, 1)}:
            self._files["given", day] = [given]
            self._choose_requests(day)

    def build(self, step: Step, day: date) -> None:
        settings, goal = self._planner.project.settings, [self._goal] * step.per_goal
        needs, pieces = step.needs(settings, self._calendar, day, *goal), dict[str, list[Path]]()
        if step.build_shard:
            count = 1 + self._sizes[day] * MEMORY_PER_SHARD_ROW // settings.memory
            for index in range(count):
                step.build_shard(shard := replace(self._job(day, needs), shard=Shard(index, count)))
                for file in shard.folder.iterdir():
                    pieces.setdefault(file.name.removesuffix(".parquet"), []).append(file)
        step.build(job := replace(self._job(day, needs), shard_pieces=pieces, goal="".join(goal)))
        self._files |= {(name, day): [job.path(name)] for name in step.outputs}

    def given_landings(self, day: date) -> pa.Table:
        job = self._job(day, Needs({name: [day] for name in ("given", "landings", "outcomes")}))
        rows = among(read_coded(job.files("landings")[0]), job.select("serving/given_landings"))
        return joined(rows, read_coded(self._files["goal_history", day][0]))

    def _choose_requests(self, day: date) -> None:
        job = self._job(day, Needs({"given": [day], "requests": [day]}))
        share = min(1.0, SAMPLED_REQUESTS / max(1, self._planner.request_count(day)))
        job.keep("serving/requests_in_play", day=day, last_sampled=int(share * 2**63) - 1)
        chosen = job.connection.table("requests_in_play")
        chosen.to_parquet(str(job.path("requests")))
        self._files["requests", day], self._sizes[day] = [job.path("requests")], len(chosen)

    def _job(self, day: date, needs: Needs) -> Job:
        inputs = {name: self._input(name, days) for name, days in needs.inputs.items()}
        folder = Path(mkdtemp(dir=self._scratch))
        connection = self._database.cursor()
        connection.execute("set enable_progress_bar = false")
        return Job(self._planner.project, day, inputs, needs.facts, folder, connection)

    def _input(self, name: str, days: Sequence[date]) -> Mapping[date, Sequence[Path]]:
        found = {
            day: self._files.get((name, day)) or self._planner.stored_files(name, day, self._goal)
            for day in days
        }
        return {day: files for day, files in found.items() if files}
