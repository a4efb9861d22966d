"""A fault at every kind of point in a run, and a few runs that are truly killed."""

import random
import re
import subprocess
import sys
import time
from pathlib import Path
from zlib import crc32

import pytest

import pipeline
from tests.safety.contents import copy_of, day_files, litter, ordinary_day, states, tables, visit
from tests.safety.faults import attempt

COMMAND = Path(sys.executable).with_name("clicksift")
COUNTS = "select day, count(*) from requests group by all order by all"


def new_logs(site):
    site.configure("shards = 2")
    site.write("12.log", *ordinary_day(12), "no request\n")
    site.write("11.log", *ordinary_day(11), *visit(11, "192.0.2.50", "/", "/late", hour=23))
    return ["run"]


def erasure(site):
    site.write("alone.log", *visit(8, "192.0.2.2", "/", "/only-theirs"))
    site.call("run")
    return ["erase", "--ip", "192.0.2.2", "--yes"]


def expiry(site):
    site.configure("[privacy]\nretention_days = 2")
    return ["run"]


def kind_of(point):
    """Derived files are all written alike, so a few of those stand for the rest."""
    operation, key, visit = point
    if re.match(r"versions/|listings/(?!requests)|(?!requests|rejects)\w+/day=", key):
        return (
            operation,
            re.sub(r"^(?!versions|listings)\w+", "table", key.partition("/")[0]),
            (crc32(key.encode()) % 6),
        )
    return operation, key, min(visit, 3)


@pytest.mark.parametrize(("change", "least_faults"), [(new_logs, 40), (erasure, 40), (expiry, 10)])
def test_a_fault_at_each_point_loses_and_doubles_nothing(
    built, tmp_path, set_today, change, least_faults
):
    set_today(13)
    arguments, rng = change(built), random.Random(0)
    start, calm = copy_of(built, tmp_path / "start"), copy_of(built, tmp_path / "calm")
    points = attempt(calm, arguments, lambda point: None).points
    before, after = day_files(built), day_files(calm)
    counts = [site.rows(COUNTS) for site in (built, calm)]
    assert counts[0] != counts[1]

    def next_command(site):
        """Once an erasure has been ordered, any run must finish it."""
        return ["run"] if site.project.store.stamp("tombstones.json") else arguments

    def assert_finished(site):
        assert day_files(site) == after
        assert (site.rows(COUNTS), states(site), litter(site)) == (counts[1], states(calm), [])

    struck = set()

    def at_each_new_point(point):
        if (kind := kind_of(point)) not in struck:
            struck.add(kind)
            return "disk full" if point[0] == "publish" and rng.random() < 0.25 else "kill"
        return None

    with pipeline.connect(built.folder) as reader:
        command = arguments
        while attempt(built, command, at_each_new_point).fault:
            assert reader.execute(COUNTS).fetchall() in counts
            for name, content in day_files(built).items():
                assert content in (before.get(name), after.get(name)), name
            command = command if command == ["run"] else next_command(built)
    assert len(struck) >= least_faults
    assert_finished(built)

    # Above, each recovery was itself struck. Here a single run must do it.
    for number, point in enumerate(rng.sample(points, 3)):
        site = copy_of(start, tmp_path / str(number))
        assert attempt(site, arguments, {point: "kill"}.get).fault
        site.call(*next_command(site))
        assert_finished(site)


def test_real_kills_and_two_runs_at_once(built, tmp_path):
    for number in (12, 13):
        built.write(f"{number}.log", *ordinary_day(number))
    calm = copy_of(built, tmp_path / "calm")
    calm.call("run")

    def start():
        return subprocess.Popen([COMMAND, "run"], cwd=built.folder, stderr=subprocess.PIPE)

    for sign in ("requests/day=2026-03-12/*", "versions/sessions/2026-03-12.*"):
        with start() as process:
            while not any(built.folder.glob(f"warehouse/{sign}")):
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.001)
            process.kill()
    assert "stale" in states(built)

    with start() as first, start() as second:
        ends = [(process.stderr.read(), process.wait()) for process in (first, second)]
    assert [status for _, status in ends] == [0, 0], ends
    assert (tables(built), litter(built)) == (tables(calm), [])
