"""The DAG files, parsed in a process of their own, and the day that a run stands for."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from datetime import date, datetime, timedelta
from itertools import pairwise
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from pipeline.orchestration.phases import phases_of
from pipeline.orchestration.runs import day_of
from pipeline.resources import DAGS
from pipeline.steps.registry import STEPS
from tests.support import Site

# Its clocks change at midnight: 6 September 2026 has no 00:00, and 4 April has 25 hours.
ZONE = "America/Santiago"
DESCRIBE = """
import json, pathlib, runpy, sys
dags = [runpy.run_path(str(path))["dag"] for path in sorted(pathlib.Path(sys.argv[1]).glob("*.py"))]
modules = sorted({name.partition(".")[0] for name in sys.modules})

import pendulum
from airflow.serialization.encoders import coerce_to_core_timetable
from airflow.timetables.base import TimeRestriction
timetable, interval, runs = coerce_to_core_timetable(dags[-1].timetable), None, []
year = TimeRestriction(pendulum.datetime(2026, 1, 1), pendulum.datetime(2027, 1, 1), True)
while run := timetable.next_dagrun_info(last_automated_data_interval=interval, restriction=year):
    interval = run.data_interval
    runs.append([run.logical_date.isoformat(), run.run_after.isoformat()])

tasks = {
    dag.dag_id: {
        task.task_id: {
            "mapped": task.is_mapped,
            "after": sorted(task.upstream_task_ids),
            "guarded": bool(task.retries and task.execution_timeout),
            "assets": [asset.name for asset in task.outlets],
        }
        for task in dag.tasks
    }
    for dag in dags
}
print(json.dumps({"modules": modules, "runs": runs, "tasks": tasks}))
"""


def describe(site):
    environment = os.environ | {
        "AIRFLOW_HOME": str(site.folder / "airflow"),
        "CLICKSIFT_PROJECT": str(site.folder),
    }
    command = [sys.executable, "-c", DESCRIBE, DAGS]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def described(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("dags"))
    site.configure(f'timezone = "{ZONE}"\n[airflow]\nhour = 0')
    result = describe(site)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout.splitlines()[-1])


def run_at(logical_date, run_after, conf=None):
    logical_date = logical_date and datetime.fromisoformat(logical_date)
    return SimpleNamespace(
        logical_date=logical_date, run_after=datetime.fromisoformat(run_after), conf=conf
    )


def test_parsing_imports_nothing_heavy(described):
    heavy = {"duckdb", "great_expectations", "numpy", "pandas", "polars", "pyarrow", "sklearn"}
    assert heavy.isdisjoint(described["modules"])


def test_each_sharded_step_is_mapped_and_then_merged(described):
    sharded = [step for step in STEPS if step.build_shard]
    assert sharded
    for step in sharded:
        tasks = described["tasks"][f"clicksift_{step.stage}"]
        assert tasks[f"shard_{step.name}"]["mapped"]
        assert f"shard_{step.name}" in tasks[f"merge_{step.name}"]["after"]
    assert "clicksift.sessions" in tasks["merge_sessions"]["assets"]


def test_every_task_has_retries_and_a_time_out(described):
    assert len(described["tasks"]) == 3
    assert all(task["guarded"] for dag in described["tasks"].values() for task in dag.values())


def test_a_year_of_scheduled_runs_has_each_local_day_once(described):
    days = [day_of(run_at(*run), ZoneInfo(ZONE)) for run in described["runs"]]
    assert days == [date(2026, 1, 1) + timedelta(days=number) for number in range(365)]


def test_each_model_step_is_a_task_after_those_that_it_reads(described):
    tasks = described["tasks"]["clicksift_model"]
    chain = ["draw_patterns", "select_patterns", "train_models", "evaluate_models"]
    assert all(tasks[name]["mapped"] for name in chain)
    assert all(earlier in tasks[later]["after"] for earlier, later in pairwise(chain))
    assert tasks["next_page_counts"]["after"] == ["list_goals"]
    assert tasks["next_page_models"]["after"] == ["next_page_counts"]


@pytest.mark.parametrize("fault", ["shrads = 2", "[", '[[airflow.notifiers]]\nuse = "no.Such"'])
def test_wrong_settings_leave_the_dags_there_to_say_so(site, described, fault):
    site.configure(fault)
    assert json.loads(describe(site).stdout.splitlines()[-1])["tasks"] == described["tasks"]


@pytest.mark.parametrize(
    ("logical_date", "conf", "day"),
    [
        (None, {"day": "2026-02-03"}, "2026-02-03"),
        (None, {"day": None}, "2026-03-10"),
        ("2026-03-10T16:00Z", None, "2026-03-10"),
        ("2026-03-01T16:00Z", {}, "2026-03-02"),
    ],
)
def test_a_manual_run_takes_the_given_day_or_one_that_has_ended(logical_date, conf, day):
    run = run_at(logical_date, "2026-03-10T16:00Z", conf)
    assert str(day_of(run, ZoneInfo("Asia/Tokyo"))) == day


def test_plain_steps_share_a_task_with_the_merge_before_them():
    plain = next(step for step in STEPS if not step.build_shard)
    steps = [
        replace(plain, name=name, stage="model", build_shard=print if name.isupper() else None)
        for name in "xAbcDe"
    ]
    phases = phases_of(steps)
    assert [phase.task_id for phase in phases] == ["build_x", "merge_A", "merge_D"]
    assert ["".join(step.name for step in phase.steps) for phase in phases] == ["x", "Abc", "De"]
