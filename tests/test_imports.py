import subprocess
import sys

import pytest

from tests.support import hit

HEAVY = {"airflow", "duckdb", "great_expectations", "numpy", "pandas", "polars", "sklearn"}


def loaded_by(code, folder="."):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return HEAVY & set(done.stdout.splitlines()[-1].split())


def command(*arguments):
    return f"from pipeline.cli import main\ntry: main({list(arguments)})\nexcept SystemExit: pass"


@pytest.mark.parametrize("code", ["import pipeline", command("--help")])
def test_nothing_heavy_loads_until_it_is_needed(code):
    assert not loaded_by(code)


def test_a_run_with_nothing_new_loads_no_engine(site):
    site.write("a.log", hit())
    site.call("run")
    assert loaded_by(command("run"), site.folder) <= {"numpy", "duckdb"}
