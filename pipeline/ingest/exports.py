"""Which rows of a table give way to a later text under the same name."""

from datetime import timedelta

import polars as pl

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


def _keys(pieces: list[pl.LazyFrame]) -> pl.DataFrame:
    at, page = pl.col("occurred_at"), pl.col("page").cast(pl.String)
    return pl.concat(
        rows.select(
            "position",
            "day",
            at=at,
            row=pl.struct(at, "visitor_id", page).hash(),
            # A spreadsheet may drop the seconds, and a row without identity has no lasting visitor.
            visit=pl.struct(at.dt.truncate("1m"), "visitor_id").hash(),
            view=pl.struct(at, page).hash(),
        ).collect(engine="streaming")
        for rows in pieces
    )
