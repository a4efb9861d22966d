"""From visits of URLs to visits of page types, products or categories."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from pipeline.next_page.visits import EDGE, FIRST_PAGE, OTHER, Visits, encode

# A depth suits a site if a readable number of types holds nearly all of its page views.
READABLE_TYPES = 50
COVERED_SHARE = 0.9


def without_reloads(visits: Visits) -> Visits:
    """An empty visit keeps its place."""
    repeats = (np.diff(visits.symbols, prepend=EDGE) == 0) & (visits.symbols != EDGE)
    return Visits(visits.pages, visits.symbols[~repeats])


def renamed(visits: Visits, names: pl.Series) -> Visits:
    """Give each page its new name. Pages whose name is null are left out."""
    pages, codes = encode(names.drop_nulls())
    symbols = np.full(len(names), -1)
    symbols[names.is_not_null().to_numpy()] = codes + FIRST_PAGE
    symbols = np.concatenate([[EDGE, OTHER], symbols])[visits.symbols]
    return Visits(tuple(pages), symbols[symbols >= 0] if names.has_nulls() else symbols)


def prefixes(names: Sequence[str] | pl.Series, depth: int) -> pl.Series:
    """Cut paths after `depth` segments: at 1, `/a/b` becomes `/a/*`, and `/a?id=7` `/a?*`."""
    return pl.Series(names, dtype=pl.String).str.replace(
        rf"(?s)^(/[^/?]*(?:[/?][^/?]*){{{depth - 1}}}[/?]).*", "${1}*"
    )


def cut(visits: Visits, depth: int | None) -> Visits:
    return renamed(visits, prefixes(visits.pages, depth)) if depth else visits


def fitting_depth(visits: Visits, deepest: int) -> int:
    """The deepest cut of the paths that leaves few enough types."""
    if len(visits.pages) <= READABLE_TYPES:
        return deepest
    names, views = pl.Series(visits.pages), visits.views()
    for depth in range(1, deepest):
        types = pl.DataFrame({"type": prefixes(names, depth + 1), "views": views})
        commonest = types.group_by("type").sum()["views"].top_k(READABLE_TYPES)
        if commonest.sum() < COVERED_SHARE * views.sum():
            return depth
    return deepest
