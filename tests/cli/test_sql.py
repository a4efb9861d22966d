import csv
import os
import pty
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

from tests.support import hit

AGENTS = "select user_agent, -1 as n from requests order by position"


@pytest.fixture(autouse=True)
def requests(site):
    site.write("a.log", hit(agent="=6*7"), hit(agent=r"\x1b[2Jwiped"))
    site.call("ingest")


def test_formulas_stay_text_in_csv(site, tmp_path):
    site.call("sql", AGENTS, "--output", tmp_path / "out.csv")
    rows = list(csv.reader((tmp_path / "out.csv").open()))
    assert rows[:2] == [["user_agent", "n"], ["'=6*7", "-1"]]


def test_control_characters_do_not_reach_the_terminal(site):
    assert r"\x1b[2Jwiped" in site.call("sql", AGENTS).stdout


def test_json_keeps_types_and_columns_of_one_name(site):
    query = "select 1 as a, 2.5 as a, 'nan'::double as b, [date '2026-03-10'] as c"
    assert site.json("sql", query) == [{"a": 1, "a_1": 2.5, "b": None, "c": ["2026-03-10"]}]


def test_a_failed_export_keeps_the_earlier_file(site, tmp_path):
    target = tmp_path / "out.parquet"
    site.call("sql", "-o", target, input=AGENTS)
    site.call("sql", "select user_agent::int from requests", "-o", target, status=2)
    assert pq.read_table(target)["n"].to_pylist() == [-1, -1]


def test_a_wrong_query_gets_duckdbs_message(site):
    assert "Did you mean" in site.call("sql", "from sesions", status=2).stderr


def test_the_shell_survives_a_wrong_query(site):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"from nowhere;\nselect 6 * 7\nas answer;\n\x04")
    command = [sys.executable, "-c", "from pipeline.cli import main; main()", "sql"]
    done = subprocess.run(command, cwd=site.folder, stdin=terminal, capture_output=True, timeout=60)
    assert (done.returncode, b"nowhere" in done.stderr, b"42" in done.stdout) == (0, True, True)
