import os
import shutil
from dataclasses import replace
from datetime import date

import pytest

from pipeline.engine.building import open_builder
from pipeline.engine.settled import QuickPlanner
from pipeline.engine.step import LOOK_AHEAD, Task, start_microsecond
from pipeline.runs.running import run_steps
from pipeline.steps import registry
from pipeline.steps.registry import plan
from tests.safety.contents import stored_file
from tests.support import Site, hit, last_hit


def day(number):
    return date(2026, 3, number)


def write_days(site, *numbers):
    for number in numbers:
        text = str(day(number))
        site.write(f"{text}.log", hit(day=text), hit(ip="192.0.2.2", day=text), last_hit(text))
    site.call("ingest")


def build(site, **limits):
    return run_steps(site.project, stages=["warehouse"], **limits)


def days_of(summary, step):
    return sorted(task.day.day for task in summary.built if task.step == step)


def test_a_second_run_builds_nothing(site):
    write_days(site, 10, 11)
    assert days_of(build(site), "sessions") == [10, 11]
    assert build(site).built == []


def test_a_late_file_rebuilds_its_day_and_the_neighbours_only(site):
    write_days(site, 10, 11, 12, 13, 14, 15)
    build(site)
    site.write("late.log", hit("10:05:00", "/a", day="2026-03-12"))
    site.call("ingest")
    summary = build(site)
    assert (days_of(summary, "traffic"), days_of(summary, "sessions")) == ([12], [11, 12, 13])


@pytest.mark.parametrize("damage", [os.remove, lambda path: path.write_bytes(b"PAR1")])
def test_a_lost_output_is_rebuilt_and_nothing_after_it(site, damage):
    write_days(site, 10, 11)
    build(site)
    damage(stored_file(site, "sessions", 10))
    assert build(site).built == [Task("sessions", day(10))]


def test_days_taken_on_trust_are_those_that_a_full_plan_finds_fresh(site):
    write_days(site, 10, 11, 12, 13, 14, 17)
    run_steps(site.project)
    changes = [
        (lambda: write_days(site, 18), day(15)),
        (lambda: write_days(site, 15), day(12)),
        (lambda: stored_file(site, "metrics", 14).unlink(), day(11)),
        (lambda: site.configure("[bots]\nby_behaviour = false"), date.min),
    ]
    for change, fresh_before in changes:
        change()
        quick = QuickPlanner(site.project, registry.GRAPH)
        assert quick.trusted_before == fresh_before
        assert quick.due() == plan(site.project).due() != []
        if fresh_before > date.min:
            run_steps(site.project)
            assert not plan(site.project).due()


def test_no_step_looks_further_ahead_than_is_trusted(site):
    site.configure("[sessions]\ngap_minutes = 720")
    settings, days = site.project.settings, [day(number) for number in range(1, 31)]
    last_seen = day(10) + LOOK_AHEAD
    empty = plan(site.project).calendar
    so_far, later = (
        replace(empty, days=days[: last.day], newest_microsecond=start_microsecond(last, settings))
        for last in (last_seen, day(30))
    )
    for step in registry.STEPS:
        goal = ["click"] * step.per_goal
        if step.occurs(later, day(9)):
            first, second = (step.needs(settings, one, day(9), *goal) for one in (so_far, later))
            assert first == second, step.name


def test_a_copied_project_is_fresh(site, tmp_path):
    write_days(site, 10)
    build(site)
    shutil.copytree(site.folder, tmp_path / "copy", copy_function=shutil.copy)
    copy = Site(tmp_path / "copy")
    shutil.rmtree(site.folder)
    assert build(copy).built == []
    assert copy.value("select count(*) from sessions") == 2


def test_a_range_builds_what_it_depends_on_and_no_later_day(site):
    write_days(site, 10, 11, 14)
    summary = build(site, first_day=day(11), last_day=day(11))
    assert days_of(summary, "traffic") == [10, 11]
    assert max(task.day for task in summary.built) == day(11)


def test_a_result_from_older_inputs_is_not_published(site):
    write_days(site, 10)
    before = plan(site.project)
    site.write("late.log", hit("11:00:00"))
    site.call("ingest")
    with open_builder(site.project) as builder:
        assert builder.build(before, Task("traffic", day(10))) == "superseded"
    assert site.value("select count(*) from traffic") == 0


def test_a_failed_check_stops_its_day_and_keeps_the_last_good_partition(site, monkeypatch):
    write_days(site, 10, 11)
    build(site)
    step = registry.GRAPH.steps["sessions"]

    def build_twice_over(job):
        job.shard_pieces["sessions"] *= 1 + (job.day == day(10))
        step.build(job)

    with monkeypatch.context() as patch:
        patch.setitem(registry.GRAPH.steps, "sessions", replace(step, build=build_twice_over))
        site.configure("[sessions]\ngap_minutes = 20")
        message = site.call("run", status=1).stderr
        states = [row["state"] for row in site.json("status")]

    assert "2026-03-10: sessions failed its checks. session_id is unique: 2 rows" in message
    assert states == ["failed", "provisional"]
    assert site.value("select count(*) from sessions") == 4
    site.call("run")
    assert [row["state"] for row in site.json("status")] == ["complete", "provisional"]


def test_status_tells_missing_and_stale_days(site):
    write_days(site, 10, 12)
    assert [row["state"] for row in site.json("status")] == ["stale", "missing", "stale"]


def test_a_stray_old_line_is_in_no_window_and_takes_two_rows_of_status(site):
    write_days(site, 10, 11)
    build(site)
    site.write("stray.log", hit(day="2000-01-01"))
    site.call("ingest")
    assert {task.day for task in build(site).built} == {date(2000, 1, 1)}
    planner = plan(site.project)
    for task in planner.tasks(day(11)):
        assert all(date(2000, 1, 1) not in days for *_, days in planner.inputs(task)), task
    assert [row["state"] for row in site.json("status")][:2] == ["stale", "missing"]
    assert len(site.json("status")) == 4
