"""Many small days are shared with worker processes."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from pipeline.engine import scheduling
from pipeline.runs.running import run_steps
from tests.safety.contents import copy_of, day_files, litter, ordinary_day, states, visit

pytestmark = pytest.mark.skipif(scheduling.THREADS < 2, reason="one core has no worker")
# A shell's background job ignores Ctrl-C, and so would its children.
COMMAND = ["env", "--default-signal=INT", Path(sys.executable).with_name("clicksift"), "run"]


@pytest.fixture
def days(site):
    for number in range(1, 15):
        site.write(f"{number}.log", *ordinary_day(number))
    site.call("ingest")
    return site


def started(site):
    """A run, and one of its workers that has begun a task."""
    run = subprocess.Popen(
        COMMAND, cwd=site.folder, stderr=subprocess.PIPE, text=True, process_group=0
    )
    while True:
        assert run.poll() is None, run.stderr.read()
        children = psutil.Process(run.pid).children()
        workers = [child for child in children if "spawn_main" in " ".join(child.cmdline())]
        if workers and any(".scratch" in file.path for file in workers[0].open_files()):
            return run, workers[0]
        time.sleep(0.01)


def test_a_run_survives_the_death_of_either_process_and_stores_the_same_bytes(days, tmp_path):
    calm = copy_of(days, tmp_path / "calm")
    run_steps(calm.project)

    run, worker = started(days)
    with run:
        worker.kill()
        assert run.stderr.read().endswith("for fewer workers.\n")
    assert run.returncode == 1

    run, worker = started(days)
    with run:
        os.killpg(run.pid, signal.SIGINT)
        assert run.stderr.read().endswith("unchanged.\n\nAborted!\n")
    assert not worker.is_running()

    run, worker = started(days)
    with run:
        run.kill()
        # The pipe stays open for as long as a worker lives.
        run.communicate(timeout=60)

    days.call("run")
    assert (day_files(days), litter(days)) == (day_files(calm), [])


def test_a_day_that_fails_in_a_worker_stops_no_other(days):
    # The first day's first task stays in the parent, and the second day's goes to a worker.
    days.write("more.log", *visit(2, "192.0.2.99", *(f"/{page}" for page in range(40))))
    days.configure(
        '[[checks]]\ntable = "requests"\nexpectation = "expect_table_row_count_to_be_between"\n'
        "arguments = { max_value = 40 }\nblocking = true"
    )
    assert "2026-03-02: requests failed its checks" in days.call("run", status=1).stderr
    assert states(days) == ["complete", "failed", *["complete"] * 11, "provisional"]
