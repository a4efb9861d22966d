"""Runs in parallel, without Airflow: their tasks are interleaved here, in chosen orders."""

import random
from collections import Counter
from dataclasses import replace
from datetime import date

import pytest

from pipeline.engine.building import Builder
from pipeline.orchestration.alerts import failures_of_day, untold_failures
from pipeline.orchestration.phases import phases_of
from pipeline.orchestration.runs import STAGES, Run, dag_id_of, run_of
from pipeline.orchestration.work import Work
from pipeline.simulation import simulate_logs
from pipeline.steps.registry import STEP_BY_NAME, plan
from tests.orchestration.tables import assert_same_tables
from tests.support import Site

DAYS = [date(2026, 3, day) for day in (10, 11, 12)]
STAGE_OF = {dag_id_of(stage): stage for stage in STAGES}


class Scheduler:
    """Each run is a generator that yields after each of its tasks."""

    def __init__(self, site):
        self.site, self.live, self.started = site, {}, Counter()

    def is_live(self, run):
        return run in self.live

    def any_running(self, dag_id):
        return any(run.dag_id == dag_id for run in self.live)

    def start(self, day, run=None):
        run = run or Run(dag_id_of("warehouse"), f"backfill {day}")
        if run not in self.live:
            self.live[run] = self._tasks(run, day)
            self.started[run] += 1
        return run

    def step(self, run):
        if next(self.live[run], "ended") == "ended":
            del self.live[run]

    def finish(self, seed=0):
        rng = random.Random(seed)
        for _ in range(2000):
            if not self.live:
                return
            self.step(rng.choice(list(self.live)))
        pytest.fail(f"These wait for each other: {list(self.live)}")

    def _tasks(self, run, day):
        def work():
            return Work(self.site.project, day, run, self)

        stage, pieces = STAGE_OF[run.dag_id], []
        for phase in phases_of(stage):
            while not work().advance(phase, pieces):
                yield
            pieces = work().split(phase) if phase.split else []
            for piece in pieces:
                yield
                work().build_pieces(phase.split.name, [piece])
            yield
        if stage == "warehouse":
            for later in work().hand_overs():
                yield
                self.start(date.fromisoformat(later.run_id), later)
        elif stage == "model":
            self.start(day, run_of("report", day))
        else:
            work().wrap_up()


def simulated(folder):
    site = Site(folder)
    simulate_logs(site.logs, DAYS[0], len(DAYS), sessions_per_day=150)
    return site


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    site = simulated(tmp_path_factory.mktemp("reference"))
    site.call("run")
    return site


@pytest.fixture
def scheduler(tmp_path):
    site = simulated(tmp_path)
    site.configure("shards = 2")
    site.call("ingest")
    return Scheduler(site)


@pytest.mark.parametrize("seed", [1, 2])
def test_runs_in_any_order_build_each_thing_once(scheduler, reference, monkeypatch, seed):
    finish, built = Builder.finish, Counter()

    def counted(builder, planner, task, *rest):
        built[task] += 1
        return finish(builder, planner, task, *rest)

    monkeypatch.setattr(Builder, "finish", counted)
    for day in DAYS:
        scheduler.start(day)
    scheduler.finish(seed)
    assert_same_tables(scheduler.site, reference)
    assert list(built.values()) == [1] * len(DAYS) * len(STEP_BY_NAME)
    assert set(scheduler.started.values()) == {1}


def test_a_run_waits_for_a_live_claim_and_takes_over_a_dead_one(scheduler):
    first, second = scheduler.start(DAYS[0]), scheduler.start(DAYS[1])
    scheduler.step(first)
    for _ in range(8):
        scheduler.step(second)
    planner = plan(scheduler.site.project)
    assert planner.published_days("sessions") == [DAYS[1]]
    assert planner.published_days("landings") == []

    del scheduler.live[first]
    while second in scheduler.live:
        scheduler.step(second)
    assert plan(scheduler.site.project).published_days("landings") == DAYS[:2]
    assert set(scheduler.live) == {run_of("model", day) for day in DAYS[:2]}


def test_logs_that_arrive_between_the_shards_and_the_merge_are_included(tmp_path, reference):
    site = simulated(tmp_path)
    log = sorted(site.logs.iterdir())[1]
    late = log.rename(site.folder / "late")
    site.call("ingest")
    scheduler = Scheduler(site)
    run = scheduler.start(DAYS[-1])
    while not site.project.store.keys("pieces"):
        scheduler.step(run)
    late.rename(log)
    site.call("ingest")
    scheduler.finish()
    assert_same_tables(site, reference)


def test_a_failed_check_stops_its_day_alone_and_is_told_once(scheduler, reference, monkeypatch):
    step = STEP_BY_NAME["sessions"]

    def doubling(job):
        job.shard_pieces = {"sessions": job.shard_pieces["sessions"] * (1 + (job.day == DAYS[1]))}
        step.build(job)

    with monkeypatch.context() as patch:
        patch.setitem(STEP_BY_NAME, "sessions", replace(step, build=doubling))
        scheduler.start(DAYS[2])
        scheduler.finish()
    planner = plan(scheduler.site.project)
    assert [day.state for day in planner.statuses()] == ["complete", "failed", "provisional"]
    [reason] = untold_failures(planner)
    assert reason.startswith("2026-03-11: sessions failed its checks. session_id is unique")
    assert untold_failures(planner) == []
    assert failures_of_day(planner, DAYS[1], "warehouse") == [reason]

    scheduler.start(DAYS[1])
    scheduler.finish()
    assert_same_tables(scheduler.site, reference)
