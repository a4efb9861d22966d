"""Building planned tasks on a few threads and workers, as many at once as `memory` allows."""

import os
from bisect import insort
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from graphlib import TopologicalSorter

from pipeline.engine.building import Outcome, open_builder
from pipeline.engine.planner import Planner
from pipeline.engine.step import Task
from pipeline.engine.workers import Plan, Submit, open_workers
from pipeline.errors import DataError
from pipeline.tuning import load_shared_libraries, note_libraries_loaded

# Part of each task is Python, so more threads would mostly wait for the interpreter.
THREADS = min(4, os.cpu_count() or 1)
MEMORY_OF_LIBRARIES = 500 * 10**6
MEMORY_OF_A_PROCESS = 900 * 10**6
"""At most, while it builds small days."""
SMALL_DAY_REQUESTS = 100_000
FEWEST_TASKS_FOR_WORKERS = 150
"""With fewer, a worker saves less time than it takes to start."""


@dataclass
class Lane:
    """Somewhere to build tasks: this process's threads, or the workers."""

    submit: Submit
    room: int
    """How many more tasks it takes now."""
    takes: Callable[[Task], bool] = lambda _: True


def build_tasks(
    planner: Planner,
    tasks: Sequence[Task],
    on_start: Callable[[Task], None],
    plan_in_worker: Plan | None = None,
) -> Generator[tuple[Task, Outcome | DataError], None, None]:
    """Each task with its outcome. Those that a failure blocks are left out."""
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
    running: dict[Future[Outcome], tuple[Task, Lane]] = {}
    budget = planner.project.settings.memory - MEMORY_OF_LIBRARIES

    def fits(task: Task) -> bool:
        taken = sum(_memory(planner, other) for other, _ in running.values())
        return not running or taken + _memory(planner, task) <= budget

    with _open_lanes(planner, tasks, plan_in_worker) as lanes:
        while graph.is_active():
            for task in graph.get_ready():
                insort(ready, task, key=rank.__getitem__)
            choices = ((t, lane) for lane in lanes if lane.room for t in ready if lane.takes(t))
            if not (chosen := next((one for one in choices if fits(one[0])), None)):
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    ended, lane = running.pop(future)
                    lane.room += 1
                    graph.done(ended)
                    if error := future.exception():
                        stopped.add(ended)
                    yield ended, error if isinstance(error, DataError) else future.result()
                continue
            task, lane = chosen
            ready.remove(task)
            if any(other.day == task.day for other in before[task] & stopped):
                stopped.add(task)
                graph.done(task)
            else:
                on_start(task)
                lane.room -= 1
                running[lane.submit(task)] = chosen


@contextmanager
def _open_lanes(planner: Planner, tasks: Sequence[Task], plan: Plan | None) -> Iterator[list[Lane]]:
    count = _worker_count(planner, tasks) if plan else 0
    with (
        open_builder(planner.project) as builder,
        ThreadPoolExecutor(THREADS, initializer=_load_libraries) as pool,
    ):
        # A planner remembers what it reads, so each thread needs its own.
        here = Lane(lambda task: pool.submit(builder.build, planner.again(), task), THREADS - count)
        if not plan or not count:
            yield [here]
            return
        with open_workers(planner.project, plan, count) as submit:
            # Each worker has a task in waiting. Great Expectations takes seconds to start, so the
            # steps that need it stay here.
            yield [here, Lane(submit, 2 * count, lambda t: not planner.graph.steps[t.step].warns)]


def _load_libraries() -> None:
    load_shared_libraries()
    note_libraries_loaded()


def _worker_count(planner: Planner, tasks: Sequence[Task]) -> int:
    """Small tasks are mostly Python, which threads take turns at. Large ones fill every core."""
    largest = max(map(planner.request_count, {task.day for task in tasks}))
    if len(tasks) < FEWEST_TASKS_FOR_WORKERS or largest > SMALL_DAY_REQUESTS:
        return 0
    return max(1, min(THREADS, planner.project.settings.memory // MEMORY_OF_A_PROCESS)) - 1


def _turn(planner: Planner, day: date) -> date:
    """Small days go one by one, so that one day's queries run beside another's Python.

    Large days go first and step by step, or the last one's long chain would have to run alone.
    """
    return day if planner.request_count(day) <= SMALL_DAY_REQUESTS else date.min


def _memory(planner: Planner, task: Task) -> int:
    rows = planner.request_count(task.day) // planner.shard_count(task.day)
    return rows * planner.graph.steps[task.step].bytes_per_request
