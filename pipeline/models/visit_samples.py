"""Moments of sampled visits, each with the attributes of the visit up to then."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.attributes.columns import CodedText, as_coded, codes_of
from pipeline.attributes.names import PREFIX
from pipeline.models.landings import KEY
from pipeline.models.visits import Action, Visit

VISITS_PER_CLASS = 2000
"""Of each day."""
DEPTHS = (2, 3, 5, 10, 20)
"""The page views at which the visit model is judged."""
FIRST_STEPS = 4
"""Later moments are much like their neighbours, so ever fewer are kept, and count for less."""
SCHEMA = pa.schema(
    {KEY: pa.int64(), "step": pa.int32(), "depth": pa.int32()}
    | dict.fromkeys((PREFIX + name for name in Visit().position()), pa.string())
    | dict.fromkeys(("marks", "mark_values"), pa.list_(pa.string()))
)


def moments_of(actions: pa.Table) -> pa.Table:
    """Each visit's landing and some of its later moments. `actions` come by visit, in order.

    Which are kept depends on nothing that follows them, so they show the true chances.
    """
    columns = (actions[name].to_pylist() for name in (KEY, "seconds", "page", "event_name"))
    visits = groupby(zip(*columns, strict=True), itemgetter(0))
    rows = [row for session, steps in visits for row in _moments(session, steps)]
    return pa.table(list(zip(*rows, strict=True)), SCHEMA) if rows else SCHEMA.empty_table()


def _moments(session: int, actions: Iterable[tuple[Any, ...]]) -> Iterator[tuple[Any, ...]]:
    visit = Visit()
    for step, (_, seconds, page, event) in enumerate(actions, 1):
        visit.add(Action(seconds, page, event))
        depth = visit.page_count if event is None else None
        if depth in DEPTHS or (session + step) % max(1, step // FIRST_STEPS) == 0:
            marks = list(visit.marks), list(visit.marks.values())
            yield session, step, depth, *visit.position().values(), *marks


def telling_marks(moments: pa.Table, labels: np.ndarray, count: int) -> list[str]:
    """Those that go most with the label, or against it, by chi-square."""
    marks = as_coded(pc.list_flatten(moments["marks"]))
    rows, codes = pc.list_parent_indices(moments["marks"]).to_numpy(), codes_of(marks)
    totals = np.bincount(codes)
    excess = np.bincount(codes, labels[rows]) - labels.mean() * totals
    scores = excess**2 / (totals * (len(labels) - totals + 1))
    ranked = sorted(zip((-scores).tolist(), marks.dictionary.to_pylist(), strict=True))
    return [mark for _, mark in ranked[:count]]


def with_marks(moments: pa.Table, names: Iterable[str]) -> pa.Table:
    """With a column for each of these attributes that some moment has among its marks."""
    marks, values = (as_coded(pc.list_flatten(moments[name])) for name in ("marks", "mark_values"))
    rows = pc.list_parent_indices(moments["marks"]).to_numpy()
    places = {mark: place for place, mark in enumerate(marks.dictionary.to_pylist())}
    mark_codes, value_codes = codes_of(marks), codes_of(values)
    for name in filter(places.__contains__, names):
        found, codes = np.flatnonzero(mark_codes == places[name]), np.full(len(moments), -1, "i4")
        codes[rows[found]] = value_codes[found]
        column = CodedText.from_arrays(codes, values.dictionary, mask=codes < 0)
        moments = moments.append_column(PREFIX + name, column)
    return moments.drop_columns(["marks", "mark_values"])
