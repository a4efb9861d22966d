"""Runs in parallel, without Airflow: their tasks are interleaved here, in chosen orders."""

import random
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from datetime import date

import pytest

from pipeline.engine.building import Builder
from pipeline.errors import DataError
from pipeline.orchestration.notes import as_note, below_users_words
from pipeline.orchestration.phases import phases_of, steps_of
from pipeline.orchestration.runs import STAGES, Run, dag_id_of, run_of
from pipeline.orchestration.turns import end_turn, take_turn
from pipeline.orchestration.work import Work
from pipeline.simulation import simulate_logs
from pipeline.steps.registry import GRAPH, plan
from tests.orchestration.tables import assert_same_tables
from tests.support import Site

DAYS = [date(2026, 3, day) for day in (10, 11, 12)]
STAGE_OF = {dag_id_of(stage): stage for stage in STAGES}


def backfill_run(day):
    return Run(dag_id_of("warehouse"), f"backfill {day}")


class Scheduler:
    """Each run is a generator that yields after each of its tasks."""

    def __init__(self, site):
        self.site, self.live, self.started, self.reasons = site, {}, Counter(), {}

    def is_live(self, run):
        return run in self.live

    def any_live_for(self, days):
        return any(backfill_run(day) in self.live for day in days)

    def start(self, day, run=None):
        run = run or backfill_run(day)
        self.live[run] = self._tasks(run, day)
        self.started[run] += 1
        self.reasons.pop(run, None)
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

        stage, store = STAGE_OF[run.dag_id], self.site.project.store
        while not take_turn(store, run, self):
            yield
        with suppress(DataError):
            for phase in phases_of(steps_of(stage)):
                work().build([step.name for step in phase.steps])
                for pieces in work().split(phase.split.name) if phase.split else ():
                    yield
                    work().build_pieces(pieces)
                yield
        try:
            work().build([step.name for step in steps_of(stage)])
        except DataError as error:
            self.reasons[run] = str(error)
        work().wrap_up()
        end_turn(store, run)
        if later := work().next_run(stage):
            self.start(date.fromisoformat(later.run_id), later)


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


def test_a_backfill_in_any_order_builds_each_thing_once(scheduler, reference, monkeypatch):
    finish, built = Builder._finish, Counter()

    def counted(builder, planner, task, *rest):
        built[task] += 1
        return finish(builder, planner, task, *rest)

    monkeypatch.setattr(Builder, "_finish", counted)
    for day in DAYS:
        scheduler.start(day)
    scheduler.finish(seed=1)
    assert_same_tables(scheduler.site, reference)
    assert built == Counter(task for day in DAYS for task in plan(reference.project).tasks(day))
    later = [run_of(stage, DAYS[-1]) for stage in STAGES[1:]]
    assert scheduler.started == Counter([*map(backfill_run, DAYS), *later])


def test_a_run_waits_for_a_live_run_and_takes_over_from_a_dead_one(scheduler):
    first, second = scheduler.start(DAYS[0]), scheduler.start(DAYS[1])
    scheduler.step(first)
    for _ in range(8):
        scheduler.step(second)
    assert plan(scheduler.site.project).published_days("sessions") == []

    del scheduler.live[first]
    while second in scheduler.live:
        scheduler.step(second)
    assert plan(scheduler.site.project).published_days("reservoirs") == DAYS[:2]
    assert set(scheduler.live) == {run_of("model", DAYS[1])}


def test_small_days_share_a_task_and_shards_do_not(scheduler):
    def shares(settings):
        scheduler.site.configure(settings)
        work = Work(scheduler.site.project, DAYS[-1], backfill_run(DAYS[-1]), scheduler)
        work.build(["traffic"])
        return list(map(len, work.split("sessions")))

    assert (shares(""), shares("shards = 2")) == ([3], [1] * 6)


def test_a_note_keeps_the_users_words_and_only_our_last():
    old = below_users_words("Asked the\nhosting company.", as_note("failed"))
    note = below_users_words(old, as_note("<b>[x](y)\n3"))
    assert note == "Asked the\nhosting company.\n\nClicksift: \\<b>[x\\](y) 3"
    assert below_users_words("x" * 995, as_note("failed")) == "x" * 995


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


def test_a_failure_stops_its_day_alone_and_any_run_mends_it(scheduler, reference, monkeypatch):
    step = GRAPH.steps["sessions"]

    def doubling(job):
        job.shard_pieces["sessions"] *= 1 + (job.day == DAYS[1])
        step.build(job)

    def failure_of(day):
        run = scheduler.start(day)
        scheduler.finish()
        return scheduler.reasons.get(run)

    with monkeypatch.context() as patch:
        patch.setitem(GRAPH.steps, "sessions", replace(step, build=doubling))
        reason = failure_of(DAYS[2])
        assert reason.startswith("2026-03-11: sessions failed its checks. session_id is unique")
        states = [day.state for day in plan(scheduler.site.project).statuses()]
        assert states == ["complete", "failed", "provisional"]
        # The run that found it and the day's own stay red. Others do not turn so.
        assert list(map(failure_of, DAYS)) == [None, reason, reason]

    assert failure_of(DAYS[2]) is None
    assert_same_tables(scheduler.site, reference)
