"""Building planned tasks on a few threads, as many at once as the memory setting allows."""

import os
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from graphlib import TopologicalSorter

from pipeline.engine.building import Outcome, open_builder
from pipeline.engine.planner import Planner
from pipeline.engine.step import Task
from pipeline.errors import DataError
from pipeline.quality.checks import load_judge
from pipeline.steps.registry import STEP_BY_NAME
from pipeline.tuning import note_libraries_loaded

# Part of each task is Python, so more threads would mostly wait for the interpreter.
THREADS = min(4, os.cpu_count() or 1)
MEMORY_OF_LIBRARIES = 500 * 10**6


def build_tasks(
    planner: Planner, tasks: Sequence[Task], on_start: Callable[[Task], None]
) -> Generator[tuple[Task, Outcome | DataError], None, None]:
    """Each task with its outcome. Those that a failure blocks are left out."""
    project, rank = planner.project, {task: number for number, task in enumerate(tasks)}
    graph = TopologicalSorter({task: planner.prerequisites(task) & rank.keys() for task in tasks})
    graph.prepare()
    ready: list[Task] = []
    running: dict[Future[Outcome], Task] = {}
    budget = project.settings.memory - MEMORY_OF_LIBRARIES
    # Two threads that import the same libraries at once can see them half made.
    load_judge()
    note_libraries_loaded()

    def fits(task: Task) -> bool:
        return not running or sum(_memory(planner, t) for t in (task, *running.values())) <= budget

    with (
        open_builder(project) as builder,
        ThreadPoolExecutor(THREADS) as pool,
    ):
        while graph.is_active():
            ready = sorted([*ready, *graph.get_ready()], key=rank.__getitem__)
            task = next(filter(fits, ready), None) if len(running) < THREADS else None
            if task is None:
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    ended = running.pop(future)
                    planner.refresh(ended)
                    graph.done(ended)
                    error = future.exception()
                    yield ended, error if isinstance(error, DataError) else future.result()
                continue
            ready.remove(task)
            if planner.state(task) in ("fresh", "blocked"):
                graph.done(task)
            else:
                on_start(task)
                # A planner remembers what it reads, so each thread needs its own.
                running[pool.submit(builder.build, Planner(project), task)] = task


def _memory(planner: Planner, task: Task) -> int:
    rows = planner.request_count(task.day) // planner.shard_count(task.day)
    return rows * STEP_BY_NAME[task.step].bytes_per_request
