"""What the tasks of one DAG run do to the warehouse. Airflow is only asked which runs are live."""

import logging
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from typing import NamedTuple

from pipeline.engine.building import Builder, open_builder
from pipeline.engine.planner import Planner
from pipeline.engine.step import Shard, Stage, Task
from pipeline.errors import DataError
from pipeline.orchestration.claims import Claims, claim_name
from pipeline.orchestration.phases import Phase
from pipeline.orchestration.runs import STAGES, Run, Runs, dag_id_of, run_of
from pipeline.runs.running import wrap_up
from pipeline.steps.registry import STEP_BY_NAME, plan
from pipeline.warehouse.project import Project

log = logging.getLogger(__name__)


class Piece(NamedTuple):
    """One shard of one day, as plain values that can pass between tasks."""

    day: str
    shard: int
    shards: int

    def __str__(self) -> str:
        return f"{self.day} shard {self.shard + 1} of {self.shards}"


class Work:
    def __init__(self, project: Project, day: date, run: Run, runs: Runs) -> None:
        self.project, self.day, self.runs = project, day, runs
        self.claims = Claims(project.store, run, runs)
        self._failed: set[Task] = set()

    def advance(self, phase: Phase, pieces: Sequence[Piece] = ()) -> bool:
        """Merge the pieces, and build all that precedes the phase's sharded step.

        False if some of it is in the hands of another run: call again later. No claim is held
        while waiting, so runs cannot wait for each other in a circle.
        """
        try:
            with open_builder(self.project) as builder:
                if phase.merged:
                    self._merge(builder, phase.merged.name, pieces)
                while True:
                    planner = plan(self.project)
                    tasks = self._unfinished(planner, phase)
                    if not tasks:
                        return True
                    if not self._build_unclaimed(builder, planner, tasks, phase.stage):
                        log.info("Waiting for another run to build %s.", tasks[0])
                        return False
        finally:
            self.claims.release()

    def split(self, phase: Phase) -> list[Piece]:
        """Claim the days on which the phase's sharded step is due, and list their shards."""
        assert phase.split is not None
        planner = plan(self.project)
        due = [t for t in self._wanted(planner, phase.stage) if t.step == phase.split.name]
        mine = self.claims.take(map(claim_name, due))
        pieces = []
        for task in (task for task in due if claim_name(task) in mine):
            planner.refresh(task)
            if planner.is_ready(task):
                count = planner.shard_count(task.day)
                pieces += [Piece(str(task.day), index, count) for index in range(count)]
        return pieces

    def build_pieces(self, step: str, pieces: Sequence[Piece]) -> None:
        """A failure is only recorded here, so that the other days are still merged."""
        with open_builder(self.project) as builder:
            for piece in pieces:
                planner, task = plan(self.project), Task(step, date.fromisoformat(piece.day))
                if not planner.is_published(task, planner.fingerprint(task)):
                    with self._noting_failure(planner, task):
                        builder.build_shard(planner, task, Shard(piece.shard, piece.shards))

    def hand_overs(self) -> list[Run]:
        """The model and report runs to start. A model run starts its own day's report."""
        planner = plan(self.project)
        first_due: dict[date, Stage] = {}
        for task in planner.due(self._days(planner, "warehouse"), STAGES[1:]):
            if self._wants(planner, task):
                first_due.setdefault(task.day, STEP_BY_NAME[task.step].stage)
        runs = [
            run_of(stage, day)
            for day, stage in sorted(first_due.items())
            if stage != "warehouse" and not self._is_on_its_way(stage, day)
        ]
        mine = self.claims.take(map(claim_name, runs))
        return [run for run in runs if claim_name(run) in mine]

    def wrap_up(self) -> None:
        """One run at a time, so that an older view of the days never overwrites a newer."""
        with self.project.store.lock("wrap-up"):
            wrap_up(self.project)

    def _is_on_its_way(self, stage: Stage, day: date) -> bool:
        earlier = STAGES[1 : STAGES.index(stage) + 1]
        return any(self.runs.is_live(run_of(other, day)) for other in earlier)

    def _days(self, planner: Planner, stage: Stage) -> Collection[date]:
        """A warehouse run also mends gaps before its day, and later days that went stale."""
        if stage != "warehouse":
            return {self.day}
        [name for name, step in STEP_BY_NAME.items() if step.stage == stage][-1]
        later = (day for day in reversed(planner.calendar.days) if day > self.day)
        horizon = next(
            (day for day in later if planner.published_days("landings", [day])), self.day
        )
        return {day for day in planner.calendar.days if day <= horizon}

    def _wants(self, planner: Planner, task: Task) -> bool:
        """What has failed is tried again only by a run of its own day."""
        state = planner.state(task)
        retried = state == "failed" and task.day == self.day
        return (state == "due" or retried) and task not in self._failed

    def _wanted(self, planner: Planner, stage: Stage) -> list[Task]:
        due = planner.due(self._days(planner, stage), [stage])
        return [task for task in due if self._wants(planner, task)]

    def _unfinished(self, planner: Planner, phase: Phase) -> list[Task]:
        steps = list(STEP_BY_NAME)
        end = steps.index(phase.split.name) if phase.split else len(steps)
        # An earlier phase has already tried again what failed there.
        own = {step.name for step in phase.built}
        return [
            task
            for task in self._wanted(planner, phase.stage)
            if steps.index(task.step) < end and (task.step in own or planner.state(task) == "due")
        ]

    def _merge(self, builder: Builder, step: str, pieces: Sequence[Piece]) -> None:
        planner = plan(self.project)
        for day, count in sorted({(piece.day, piece.shards) for piece in pieces}):
            task = Task(step, date.fromisoformat(day))
            if not planner.is_ready(task):
                continue
            # Pieces are absent if a shard failed, or if the inputs have changed since.
            with self._noting_failure(planner, task), suppress(FileNotFoundError):
                log.info("%s: %s.", task, builder.merge(planner, task, count))

    def _build_unclaimed(
        self, builder: Builder, planner: Planner, tasks: Sequence[Task], stage: Stage
    ) -> bool:
        """Whether any could be taken on. An earlier stage is left to its DAG while that runs."""
        others = {STEP_BY_NAME[task.step].stage for task in tasks} - {stage}
        busy = {other for other in others if self.runs.any_running(dag_id_of(other))}
        took_any = False
        for task in tasks:
            if STEP_BY_NAME[task.step].stage in busy or not planner.is_ready(task):
                continue
            if self.claims.take([claim_name(task)]):
                took_any = True
                planner.refresh(task)
                with self._noting_failure(planner, task):
                    outcome = builder.build(planner, task)
                    log.info("%s: %s.", task, outcome)
                    if outcome == "superseded":
                        break
        return took_any

    @contextmanager
    def _noting_failure(self, planner: Planner, task: Task) -> Iterator[None]:
        try:
            yield
        except DataError as error:
            log.error("%s", error)
            self._failed.add(task)
            planner.refresh(task)
