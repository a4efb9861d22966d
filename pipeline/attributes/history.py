"""What each visitor did before a session began."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa

from pipeline.attributes.columns import Coded, labelled

COLUMNS = ["visitor_id", "started_at", "ended_at", "pageview_count", "clicked"]
VISIT_STEPS = (0, 1, 2, 3, 5, 10)
PAGE_STEPS = (1, 2, 3, 5, 10, 20)
HOUR_STEPS = (0, 1, 3, 12, 24, 72, 168)
TIMES_AWAY = ("under 1 h", "1-3 h", "3-12 h", "12-24 h", "1-3 days", "3-7 days", "over 7 days")
HOUR = 3600 * 10**6


def history_attributes(
    sessions: pa.Table, earlier_days: Iterable[pa.Table], wanted: np.ndarray
) -> dict[str, Coded]:
    """For the rows `wanted` of a day's sessions. Days come oldest first, sorted as `sessions` is."""
    visitors, starts = sessions["visitor_id"].to_numpy(), _microseconds(sessions["started_at"])
    is_first = np.ones(len(visitors), bool)
    is_first[1:] = visitors[1:] != visitors[:-1]
    firsts = np.flatnonzero(is_first)
    counts, last = _before_the_day(visitors[firsts], starts[firsts], earlier_days)

    next_starts = np.where(np.roll(is_first, -1), np.iinfo(np.int64).max, np.roll(starts, -1))
    clicked, *_ = today = _outcomes(sessions, slice(None), next_starts)
    visitor = (np.cumsum(is_first) - 1)[wanted]
    first, clicks_so_far = firsts[visitor], np.cumsum(clicked) - clicked
    visits = counts[0][visitor] + wanted - first
    clicks = counts[1][visitor] + clicks_so_far[wanted] - clicks_so_far[first]
    last_clicked, last_pages, last_end = (
        np.where(wanted == first, before[visitor], same_day[wanted - 1])
        for before, same_day in zip(last, today, strict=True)
    )
    is_new = visits == 0
    return {
        "earlier_visits": _banded(visits, VISIT_STEPS),
        "earlier_clicks": _banded(clicks, VISIT_STEPS, is_new),
        "last_visit": _banded(last_clicked, (0, 1), is_new, ("left", "clicked")),
        "last_visit_pages": _banded(last_pages, PAGE_STEPS, is_new),
        "time_away": _banded((starts[wanted] - last_end) // HOUR, HOUR_STEPS, is_new, TIMES_AWAY),
    }


def _before_the_day(
    visitors: np.ndarray, first_starts: np.ndarray, days: Iterable[pa.Table]
) -> tuple[np.ndarray, np.ndarray]:
    """For each of these visitors: sessions and clicks, and the outcome of the last session."""
    counts, last = np.zeros((2, len(visitors)), np.int64), np.zeros((3, len(visitors)), np.int64)
    for sessions in days if len(visitors) else ():
        ids = sessions["visitor_id"].to_numpy()
        places = np.searchsorted(visitors, ids)
        rows = np.flatnonzero(visitors.take(places, mode="clip") == ids)
        places = places[rows]
        clicked, *_ = outcomes = _outcomes(sessions, rows, first_starts[places])
        counts[0] += np.bincount(places, minlength=len(visitors))
        counts[1] += np.bincount(places[clicked], minlength=len(visitors))
        # Where a place repeats, the last value assigned stays.
        for kept, values in zip(last, outcomes, strict=True):
            kept[places] = values
    return counts, last


def _outcomes(
    sessions: pa.Table, rows: np.ndarray | slice, known_at: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Whether each session clicked, its page views and its end."""
    clicked = sessions["clicked"].fill_null(False).to_numpy()[rows]
    pages = sessions["pageview_count"].to_numpy()[rows]
    ends = _microseconds(sessions["ended_at"])[rows]
    # A source's own session ids may overlap. Of a session still going, only the start is known.
    if (going := ends >= known_at).any():
        starts = _microseconds(sessions["started_at"])[rows]
        return clicked & ~going, np.where(going, 1, pages), np.where(going, starts, ends)
    return clicked, pages, ends


def _microseconds(instants: pa.ChunkedArray) -> np.ndarray:
    return instants.cast(pa.int64()).to_numpy()


def _banded(
    values: np.ndarray,
    steps: Sequence[int],
    absent: np.ndarray | None = None,
    labels: Sequence[str] = (),
) -> Coded:
    """Whole numbers as ranges that start at the steps."""
    ranges = [f"{low}" if high == low + 1 else f"{low}-{high - 1}" for low, high in pairwise(steps)]
    bands = np.searchsorted(steps[1:], np.arange(steps[-1] + 1), side="right").astype(np.int32)
    codes = pa.array(bands.take(values, mode="clip"), mask=absent)
    return labelled(codes, labels or [*ranges, f"{steps[-1]}+"])
