"""Processes that build tasks beside this one, each with an interpreter and a DuckDB of its own."""

import atexit
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager

from pipeline.engine.building import Outcome, open_builder
from pipeline.engine.planner import Planner
from pipeline.engine.step import Task
from pipeline.tuning import note_libraries_loaded, tune_process
from pipeline.warehouse.project import Project

Plan = Callable[[Project], Planner]
"""A function at the top of a module, so that a worker can import it."""
Submit = Callable[[Task], Future[Outcome]]

_build_here: Callable[[Task], Outcome]


@contextmanager
def open_workers(project: Project, plan: Plan, count: int) -> Iterator[Submit]:
    # A fork would lose the threads of Polars and DuckDB.
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(count, context, _set_up, (project, plan)) as pool:
        yield lambda task: pool.submit(_build, task)


def _set_up(project: Project, plan: Plan) -> None:
    global _build_here
    # Ctrl-C reaches every process of the terminal's job. The parent ends the run.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    tune_process()
    note_libraries_loaded()
    atexit.register((resources := ExitStack()).close)
    builder = resources.enter_context(open_builder(project))
    _build_here = lambda task: builder.build(plan(project), task)  # noqa: E731


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _build(task: Task) -> Outcome:
    return _build_here(task)
