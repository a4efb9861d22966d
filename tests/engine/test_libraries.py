"""Threads import as they go, which is safe only while no two can meet in the same library."""

import subprocess
import sys

NEW_LIBRARIES = """
import pkgutil, sys
from importlib import import_module
import pipeline.engine.scheduling, pipeline.steps
from pipeline.tuning import load_shared_libraries

def libraries():
    return {name.partition(".")[0] for name in sys.modules} - sys.stdlib_module_names

load_shared_libraries()
before = libraries()
%s
print(*libraries() - before)
"""
STEPS = """
for module in pkgutil.iter_modules(pipeline.steps.__path__):
    import_module(f"pipeline.steps.{module.name}")
"""


def loaded_by(code):
    command = [sys.executable, "-c", NEW_LIBRARIES % code]
    return set(subprocess.check_output(command, text=True).split())


def test_what_both_steps_and_great_expectations_import_is_loaded_beforehand():
    of_steps, of_checks = loaded_by(STEPS), loaded_by("import great_expectations")
    assert "polars" in of_steps
    assert "great_expectations" in of_checks
    assert not of_steps & of_checks
