"""What the tasks of one DAG run do to the warehouse. Airflow is only asked which runs are live.

Each task plans afresh and builds whatever its steps still lack, so any task may be cleared.
"""

import logging
from bisect import bisect_left
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property
from typing import NamedTuple

from pipeline.engine.building import open_builder
from pipeline.engine.planner import Planner
from pipeline.engine.release import release
from pipeline.engine.settled import QuickPlanner
from pipeline.engine.shard import Shard
from pipeline.engine.step import Stage, Task
from pipeline.errors import DataError
from pipeline.orchestration.alerts import failures_to_tell
from pipeline.orchestration.phases import steps_of
from pipeline.orchestration.runs import STAGES, Run, Runs, run_of
from pipeline.runs.running import build_due, wrap_up
from pipeline.steps.registry import GRAPH, plan
from pipeline.warehouse.catalog import refresh_catalog
from pipeline.warehouse.project import Project

REQUESTS_PER_TASK = 1_000_000
"""Small days share a mapped task up to this size, because a task takes seconds to start."""

log = logging.getLogger(__name__)


class Piece(NamedTuple):
    """One shard of one task, as plain values that can pass between Airflow's tasks."""

    task: str
    day: str
    shard: int
    shards: int

    def __str__(self) -> str:
        shard = f"shard {self.shard + 1} of {self.shards}"
        return " ".join(filter(None, [self.day, self.task.partition(":")[2], shard]))


class Work:
    def __init__(self, project: Project, day: date, run: Run, runs: Runs) -> None:
        self.project, self.day, self.run, self.runs = project, day, run, runs

    def due(self, steps: Collection[str], goal: str = "") -> list[Task]:
        return self._due(self._planner(), steps, goal)

    def build(self, steps: Collection[str], goal: str = "") -> None:
        """DataError if one of these steps has failed, on a day that this run is to tell of."""
        summary, planner = build_due(self.project, lambda planner: self._due(planner, steps, goal))
        for task in summary.built:
            log.info("Built %s.", task)
        if summary.built:
            release(planner)
            refresh_catalog(self.project)
        self._raise_failures(planner, self._due(planner, steps, goal, with_earlier=False))

    def split(self, step: str) -> list[list[Piece]]:
        """The shards that are due, a list for each mapped task."""
        planner, shares, size = self._planner(), list[list[Piece]](), REQUESTS_PER_TASK
        due = self._due(planner, [step], with_earlier=False)
        for task in sorted(filter(planner.is_ready, due), key=lambda task: task.goal):
            count, requests = planner.shard_count(task.day), planner.request_count(task.day)
            pieces = [Piece(task.name, str(task.day), index, count) for index in range(count)]
            if count > 1:
                shares, size = shares + [[piece] for piece in pieces], REQUESTS_PER_TASK
            elif size + requests <= REQUESTS_PER_TASK and shares[-1][0].task == task.name:
                shares[-1], size = shares[-1] + pieces, size + requests
            else:
                shares, size = [*shares, pieces], requests
        return shares

    def build_pieces(self, pieces: Sequence[Piece]) -> None:
        """A piece that fails does not stop the others."""
        failed = []
        with open_builder(self.project) as builder:
            for piece in pieces:
                planner = plan(self.project)
                task = Task.parse(piece.task, date.fromisoformat(piece.day))
                if task.day in planner.calendar.days and task in planner.tasks(task.day):
                    failed.append(task)
                    with suppress(DataError):
                        builder.build_shard(planner, task, Shard(piece.shard, piece.shards))
                        failed.pop()
        self._raise_failures(plan(self.project), failed)

    def wrap_up(self) -> None:
        """One run at a time, so that an older view of the days never overwrites a newer."""
        with self.project.store.lock("wrap-up"):
            for day in wrap_up(self.project):
                log.info("%s has expired.", day)

    def next_run(self, stage: Stage) -> Run | None:
        """The run of a later DAG that has work to do and is not under way."""
        later, planner = STAGES[STAGES.index(stage) + 1 :], self._planner()
        due = planner.due(self._days(planner), later)
        due = [task for task in due if GRAPH.steps[task.step].stage in later]
        # A failure alone starts a run again only from its own day's.
        due = [task for task in due if planner.state(task) == "due" or self._retries(planner, task)]
        stages = {GRAPH.steps[task.step].stage for task in due}
        first = next((one for one in later if one in stages), None)
        if first is None:
            return None
        day = max(task.day for task in due)
        is_under_way = any(self.runs.is_live(run_of(one, day)) for one in later)
        return None if is_under_way else run_of(first, day)

    def _retries(self, planner: Planner, task: Task) -> bool:
        return task.day == self.day and planner.state(task) == "failed"

    def _planner(self) -> Planner:
        return QuickPlanner(self.project, GRAPH)

    def _due(
        self, planner: Planner, steps: Collection[str], goal: str = "", with_earlier: bool = True
    ) -> list[Task]:
        def is_own(task: Task) -> bool:
            return task.step in steps and goal in ("", task.goal)

        due = planner.due(self._days(planner), wanted=is_own)
        return due if with_earlier else list(filter(is_own, due))

    def _days(self, planner: Planner) -> set[date]:
        """Its own day, all earlier days, and later ones that were built or are being backfilled."""
        days = planner.calendar.days
        if self.run.dag_id != run_of(STAGES[0], self.day).dag_id:
            return {day for day in days if day <= self.day}
        last_output = steps_of(STAGES[0])[-1].outputs[0]
        later = (day for day in reversed(days) if day > self.day)
        built = next((day for day in later if planner.published_days(last_output, [day])), self.day)
        return {day for day in days if day <= max(built, self._last_day_asked_for)}

    @cached_property
    def _last_day_asked_for(self) -> date:
        """One run does a whole backfill's work, in far fewer tasks than a run a day would take."""
        later = [day for day in plan(self.project).calendar.days if day > self.day]
        asked = bisect_left(
            range(len(later)), True, key=lambda at: not self.runs.any_live_for(later[at:])
        )
        return later[asked - 1] if asked else self.day

    def _raise_failures(self, planner: Planner, tasks: Collection[Task]) -> None:
        days = {task.day for task in tasks if planner.state(task) in ("failed", "blocked")}
        if reasons := failures_to_tell(planner, days, self.day, self.run):
            raise DataError("\n".join(reasons))
