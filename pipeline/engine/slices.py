"""Working through a large job's visitors a range at a time, with a core for each range.

DuckDB's threads each sort and group their own rows, and merge them afterwards. Whole visitors
need no merging, hold less memory, and keep every core busy while Python and Arrow take their turn.
"""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

from pipeline.engine.job import Job
from pipeline.engine.shard import Shard
from pipeline.warehouse.database import open_database
from pipeline.warehouse.macros import define_macros

Result = TypeVar("Result")
MEMORY_PER_ROW = 1000
"""Of the `memory` setting, for each row of the slices that are in work together."""
FEWEST_ROWS = 200_000
"""Each slice plans its queries and scans their inputs, which fewer rows do not repay."""


def in_slices(job: Job, rows: int, work: Callable[[Job], Result]) -> Iterator[Result]:
    """The work's result for each slice of the job's shard, in order. `rows` counts all shards'."""
    rows //= job.shard.count
    if rows < 2 * FEWEST_ROWS:
        yield work(job)
        return
    [(cores,)] = job.connection.execute("select current_setting('threads')").fetchall()
    rounds = math.ceil(rows * MEMORY_PER_ROW / job.settings.memory)
    threads = max(1, min(cores, rows // rounds // FEWEST_ROWS))
    count = rounds * threads
    with (
        job.project.store.scratch() as spill_folder,
        open_database(job.settings, spill_folder) as database,
        ThreadPoolExecutor(threads) as pool,
    ):
        database.execute("set threads = 1")
        define_macros(database, job.settings)

        def work_on(index: int) -> Result:
            shard = Shard(job.shard.index * count + index, job.shard.count * count)
            with database.cursor() as connection:
                connection.execute("set enable_progress_bar = false")
                return work(replace(job, connection=connection, shard=shard))

        yield from pool.map(work_on, range(count))
