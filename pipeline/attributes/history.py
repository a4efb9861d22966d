"""What each visitor did before a session began."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from pipeline.attributes.columns import CodedText, as_coded, codes_of

COLUMNS = ["visitor_id", "ended_at", "pageview_count", "clicked", "host", "exit_page"]
VISIT_STEPS = (0, 1, 2, 3, 5, 10)
PAGE_STEPS = (1, 2, 3, 5, 10, 20)
HOUR_STEPS = (0, 1, 3, 12, 24, 72, 168)
TIMES_AWAY = ("under 1 h", "1-3 h", "3-12 h", "12-24 h", "1-3 days", "3-7 days", "over 7 days")
HOUR = 3600 * 10**6
FEW_TEXTS = pa.dictionary(pa.int8(), pa.string())


class Visits(NamedTuple):
    """Sessions as arrays. Hosts and pages are codes of the day being described, or else -1."""

    clicked: np.ndarray
    pages: np.ndarray
    end: np.ndarray
    host: np.ndarray
    exit_page: np.ndarray


def history_attributes(
    sessions: pa.Table, earlier_days: Iterable[pa.Table], wanted: np.ndarray
) -> dict[str, CodedText]:
    """For those of a day's sessions that `wanted` marks.

    Tables are in order of visitor and start. Earlier days need only COLUMNS, and come oldest first.
    """
    visitors, starts = sessions["visitor_id"].to_numpy(), _microseconds(sessions["started_at"])
    hosts, entries = as_coded(sessions["host"]), as_coded(sessions["entry_page"])
    is_first = np.ones(len(visitors), bool)
    is_first[1:] = visitors[1:] != visitors[:-1]
    firsts = np.flatnonzero(is_first)
    next_starts = np.where(np.roll(is_first, -1), np.iinfo(np.int64).max, np.roll(starts, -1))
    today = _visits(sessions, slice(None), next_starts, hosts, entries)

    # Each row starts with the session above it; a visitor's first row then takes the earlier days.
    last = Visits(*(np.roll(values, 1) for values in today))
    totals = np.zeros((3, len(firsts)), np.int32)
    known = visitors[firsts]
    for day in earlier_days if len(known) else ():
        ids = day["visitor_id"].to_numpy()
        places = np.searchsorted(known, ids)
        rows = np.flatnonzero(known.take(places, mode="clip") == ids)
        places = places[rows]
        heads = firsts[places]
        earlier = _visits(day, rows, starts[heads], hosts, entries)
        for total, amounts in zip(totals, (1, earlier.clicked, earlier.pages), strict=True):
            np.add.at(total, places, np.asarray(amounts, np.int32))
        # Where a place repeats, the last value assigned stays.
        for kept, values in zip(last, earlier, strict=True):
            kept[heads] = values

    lengths = np.diff(firsts, append=len(visitors))

    def so_far(before: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        running = np.cumsum(amounts, dtype=np.int32) - amounts
        return (running + (before - running[firsts]).repeat(lengths))[wanted]

    visits, clicks, pages = map(
        so_far, totals, (np.ones_like(is_first), today.clicked, today.pages)
    )
    is_new = visits == 0
    click_share = (clicks > 0).astype(np.int8) + (2 * clicks > visits) + (clicks == visits)
    same_page = (last.exit_page == codes_of(entries))[wanted]
    same_host = (last.host == codes_of(hosts))[wanted]
    no_host = is_new | hosts.is_null().to_numpy(zero_copy_only=False)[wanted]
    return {
        "earlier_visits": _banded(visits, VISIT_STEPS, np.zeros_like(is_new)),
        "earlier_clicks": _named(click_share, ("none", "some", "most", "all"), is_new),
        "earlier_pages": _banded(pages, PAGE_STEPS, is_new),
        "last_visit": _named(last.clicked[wanted], ("left", "clicked"), is_new),
        "last_visit_pages": _banded(last.pages[wanted], PAGE_STEPS, is_new),
        "last_exit": _named(same_page, ("another page", "this page"), is_new),
        "last_host": _named(same_host, ("another host", "this host"), no_host),
        "time_away": _banded((starts - last.end)[wanted] // HOUR, HOUR_STEPS, is_new, TIMES_AWAY),
    }


def _visits(
    sessions: pa.Table,
    rows: np.ndarray | slice,
    known_at: np.ndarray,
    hosts: CodedText,
    pages: CodedText,
) -> Visits:
    def recoded(name: str, target: CodedText) -> np.ndarray:
        column = as_coded(sessions[name])
        places = pc.index_in(column.dictionary, target.dictionary).fill_null(-1).to_numpy()
        return np.append(places, np.int32(-1)).take(codes_of(column)[rows])

    visits = Visits(
        sessions["clicked"].fill_null(False).to_numpy()[rows],
        sessions["pageview_count"].to_numpy()[rows],
        _microseconds(sessions["ended_at"])[rows],
        recoded("host", hosts),
        recoded("exit_page", pages),
    )
    # A source's own session ids may overlap. What a session still going will do is not yet known.
    if (going := visits.end >= known_at).any():
        opening: tuple[ArrayLike, ...] = (False, 1, known_at, visits.host, -1)
        return Visits(*(np.where(going, *pair) for pair in zip(opening, visits, strict=True)))
    return visits


def _microseconds(instants: pa.ChunkedArray) -> np.ndarray:
    return instants.cast(pa.int64()).to_numpy()


def _named(codes: np.ndarray, labels: Sequence[str], absent: np.ndarray) -> CodedText:
    is_valid = np.packbits(~absent, bitorder="little")
    buffers = list(map(pa.py_buffer, (is_valid, codes.astype(np.int8, copy=False))))
    return CodedText.from_buffers(FEW_TEXTS, len(codes), buffers, pa.array(labels))


def _banded(
    values: np.ndarray, steps: Sequence[int], absent: np.ndarray, labels: Sequence[str] = ()
) -> CodedText:
    """Whole numbers as ranges that start at the steps."""
    ranges = [f"{low}" if high == low + 1 else f"{low}-{high - 1}" for low, high in pairwise(steps)]
    clipped, bands = values.clip(0, steps[-1]).astype(np.uint8), np.zeros(len(values), np.int8)
    for step in steps[1:]:
        bands += clipped >= step
    return _named(bands, labels or [*ranges, f"{steps[-1]}+"], absent)
