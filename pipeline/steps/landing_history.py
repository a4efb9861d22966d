"""The queries of sql/features/, run on a step's inputs."""

from collections.abc import Sequence
from datetime import date

import duckdb
import pyarrow as pa

from pipeline.attributes.history import chained, first_day_of_history
from pipeline.engine.job import Job
from pipeline.errors import UsageError


def history_of_landings(job: Job, queries: Sequence[str], **parameters: object) -> pa.Table:
    """For the job's day and shard: `history_id`, which is the session's id, and the attributes."""
    longest = job.settings.attributes.history_days
    first_day = first_day_of_history(job.day, longest, visit_counts(job))
    return run_chain(job, chained(queries), first_day=first_day, **job.shard.bounds, **parameters)


def visit_counts(job: Job) -> dict[date, int]:
    return {day: job.row_count("visits", [day]) for day in job.days("visits")}


def run_chain(job: Job, statement: str, **parameters: object) -> pa.Table:
    try:
        return job.database.sql(statement, params=parameters).to_arrow_table()
    except (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException) as error:
        raise UsageError(f"A query in sql/features/: {error}") from error
