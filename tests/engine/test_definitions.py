"""Editing what defines a table rebuilds it, and what follows from it, and no more."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import hit, last_hit

ROOT = Path(__file__).parents[2]
RUN = """
from pipeline.runs.running import run_steps
from pipeline.warehouse.project import Project
print(*sorted({task.step for task in run_steps(Project(%r), stages=["warehouse"]).built}))
"""


@pytest.fixture
def checkout(tmp_path):
    for name in ("pipeline", "sql", "data_contracts"):
        shutil.copytree(ROOT / name, tmp_path / "checkout" / name)
    return tmp_path / "checkout"


def run(checkout, site):
    command = [sys.executable, "-c", RUN % str(site.folder)]
    return subprocess.run(command, cwd=checkout, capture_output=True, text=True)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_an_edited_query_or_contract_rebuilds_what_depends_on_it(site, checkout):
    site.write("a.log", hit(), hit("10:01:00", "/a", status=304), last_hit())
    site.build_warehouse()
    assert site.value("select pageview_count from sessions") == 2

    edit(checkout / "data_contracts/landings.yaml", "version: 1.0.0", "version: 1.0.1")
    built = run(checkout, site).stdout.split()
    assert "landings" in built and "sessions" not in built

    [rules] = (path for path in checkout.glob("sql/staging/*") if "304" in path.read_text())
    edit(rules, "304", "305")
    assert "sessions" in run(checkout, site).stdout.split()
    assert site.value("select pageview_count from sessions") == 1

    edit(checkout / "sql/traffic/traffic.sql", "count(*)", "cuont(*)")
    assert "sql/traffic/traffic.sql: " in run(checkout, site).stderr.rpartition("UsageError")[2]
