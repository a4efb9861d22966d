"""Tables that are exported more than once: which rows give way, and which count twice."""

from collections import Counter
from datetime import timedelta

import polars as pl

ROW = pl.struct("occurred_at", "visitor_id", pl.col("page").cast(pl.String)).hash()
SEAM = timedelta(minutes=1)
"""A table that is rotated may go on this long before the place where it stopped."""


def replaced_rows(earlier: list[pl.LazyFrame], later: list[pl.LazyFrame]) -> tuple[pl.Series, int]:
    """The positions of the earlier rows to remove, and how many stay within the later ones' span.

    The span alone proves nothing: one late row would stretch it over a day that it does not hold.
    """
    if not earlier or not later:
        return pl.Series(dtype=pl.Int64), 0
    old, new = _keys(earlier), _keys(later)
    (old_start, old_end), (start, end) = (rows["at"].sort().gather([0, -1]) for rows in (old, new))
    is_seam = old_start < start and old_end < end and old_end - start <= SEAM
    recurs = {key: pl.col(key).is_in(new[key].implode()) for key in ("row", "visit", "view")}
    is_day_exported = (recurs["visit"] | recurs["view"]).mean().over("day") >= 0.5
    lost_its_seconds = recurs["visit"] & (new["at"].dt.second() == 0).all()
    inside = old.filter(pl.col("at").is_between(start, end) | lost_its_seconds)
    replaced = inside.filter(recurs["row"] if is_seam else recurs["row"] | is_day_exported)
    return replaced["position"], 0 if is_seam else len(inside) - len(replaced)


def repeated_rows(pieces: list[pl.LazyFrame], log_of: dict[int, int]) -> Counter[tuple[int, int]]:
    """How many requests of a day each two logs have in common."""
    rows = pl.concat(
        rows.filter(pl.col("stretch_id").is_in(list(log_of)))
        .select(row=ROW, log=pl.col("stretch_id").replace_strict(log_of, default=None))
        .collect(engine="streaming")
        for rows in pieces
    )
    logs = rows.filter(pl.col("row").is_duplicated()).group_by("row")
    pairs = logs.agg(one=pl.min("log"), other=pl.max("log")).filter(
        pl.col("one") != pl.col("other")
    )
    counts = pairs.group_by("one", "other").len()
    return Counter({(one, other): count for one, other, count in counts.iter_rows()})


def _keys(pieces: list[pl.LazyFrame]) -> pl.DataFrame:
    at, page = pl.col("occurred_at"), pl.col("page").cast(pl.String)
    return pl.concat(
        rows.select(
            "position",
            "day",
            at=at,
            row=ROW,
            # A spreadsheet may drop the seconds, and a row without identity has no lasting visitor.
            visit=pl.struct(at.dt.truncate("1m"), "visitor_id").hash(),
            view=pl.struct(at, page).hash(),
        ).collect(engine="streaming")
        for rows in pieces
    )
