"""Cutting the stored days again in another time zone. No log is needed."""

import polars as pl

from pipeline.ingest.doubles import comparing
from pipeline.ingest.parts import is_expired, merge_small_parts, rewrite, row_parts
from pipeline.warehouse.ledger import Ledger
from pipeline.warehouse.project import Project


def change_time_zone(project: Project, ledger: Ledger) -> str:
    """Says what was done. The caller commits."""
    old, new = ledger.head.timezone, project.settings.timezone

    def same_clock(instant: pl.Expr) -> pl.Expr:
        clock = instant.dt.convert_time_zone(old).dt.replace_time_zone(None)
        moved = clock.dt.replace_time_zone(new, ambiguous="earliest", non_existent="null")
        return moved.dt.convert_time_zone("UTC").fill_null(instant)

    # A time without an offset is in the project's zone, so it is now another instant.
    local = ledger.logs.where("has_local_times", True)
    for log in local:
        span = pl.Series([log.oldest_microsecond, log.newest_microsecond], dtype=pl.Int64)
        moved = pl.select(same_clock(pl.lit(span.cast(pl.Datetime("us", "UTC")))).to_physical())
        log.oldest_microsecond, log.newest_microsecond = moved.to_series()
        ledger.logs.put(log)
    stretches = (
        each for log in local for each in ledger.stretches.keys_where("log_id", log.log_id)
    )
    is_local, before = pl.col("stretch_id").is_in(list(stretches)), pl.col("occurred_at")
    instant = pl.when(is_local).then(same_clock(before)).otherwise(before)
    day = instant.dt.convert_time_zone(new).dt.date()
    rewrite(ledger, row_parts(ledger), occurred_at=instant, day=day)
    expired = -rewrite(ledger, row_parts(ledger), without=is_expired(ledger)).total()

    ledger.head.timezone = new
    ledger.head.notes = [note for note in ledger.head.notes if note.kind != "masked_copy"]
    with comparing(project, ledger) as comparison:
        for each in sorted({part.day for part in row_parts(ledger)}):
            merge_small_parts(ledger, each)
            comparison.settle(each)
    note = f"The stored days were cut again, in {new} instead of {old}."
    if len(ledger.expired):
        note += f" Expired days stay as they were, and {expired:,} requests now fall on them."
    return note
