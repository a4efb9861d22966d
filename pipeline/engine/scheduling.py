"""Building planned tasks on a few threads, as many at once as the memory setting allows."""

import os
from bisect import insort
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from datetime import date
from graphlib import TopologicalSorter

from pipeline.engine.building import Outcome, open_builder
from pipeline.engine.planner import Planner
from pipeline.engine.step import Task
from pipeline.errors import DataError
from pipeline.tuning import load_shared_libraries, note_libraries_loaded

# Part of each task is Python, so more threads would mostly wait for the interpreter.
THREADS = min(4, os.cpu_count() or 1)
MEMORY_OF_LIBRARIES = 500 * 10**6
SMALL_DAY_REQUESTS = 100_000


def build_tasks(
    planner: Planner, tasks: Sequence[Task], on_start: Callable[[Task], None]
) -> Generator[tuple[Task, Outcome | DataError], None, None]:
    """Each task with its outcome. Those that a failure blocks are left out."""
    project = planner.project
    rank = {task: (_turn(planner, task.day), number) for number, task in enumerate(tasks)}
    before = {task: planner.prerequisites(task) for task in tasks}
    stopped = {
        other
        for other in set().union(*before.values()) - rank.keys()
        if planner.state(other) != "fresh"
    }
    graph = TopologicalSorter({task: before[task] & rank.keys() for task in tasks})
    graph.prepare()
    ready: list[Task] = []
    running: dict[Future[Outcome], Task] = {}
    budget = project.settings.memory - MEMORY_OF_LIBRARIES
    load_shared_libraries()
    note_libraries_loaded()

    def fits(task: Task) -> bool:
        return not running or sum(_memory(planner, t) for t in (task, *running.values())) <= budget

    with (
        open_builder(project) as builder,
        ThreadPoolExecutor(THREADS) as pool,
    ):
        while graph.is_active():
            for task in graph.get_ready():
                insort(ready, task, key=rank.__getitem__)
            chosen = next(filter(fits, ready), None) if len(running) < THREADS else None
            if chosen is None:
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    ended = running.pop(future)
                    graph.done(ended)
                    if error := future.exception():
                        stopped.add(ended)
                    yield ended, error if isinstance(error, DataError) else future.result()
                continue
            ready.remove(task := chosen)
            if any(other.day == task.day for other in before[task] & stopped):
                stopped.add(task)
                graph.done(task)
            else:
                on_start(task)
                # A planner remembers what it reads, so each thread needs its own.
                running[pool.submit(builder.build, planner.again(), task)] = task


def _turn(planner: Planner, day: date) -> date:
    """Small days go one by one, so that one day's queries run beside another's Python.

    Large days go first and step by step, or the last one's long chain would have to run alone.
    """
    return day if planner.request_count(day) <= SMALL_DAY_REQUESTS else date.min


def _memory(planner: Planner, task: Task) -> int:
    rows = planner.request_count(task.day) // planner.shard_count(task.day)
    return rows * planner.graph.steps[task.step].bytes_per_request
