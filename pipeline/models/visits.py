"""The attributes of a visit so far. Training and serving both take them from here."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

MOST_ACTIONS = 200
"""The model learns from no later actions of a visit."""
SEEN, DID = "seen ", "did "
"""These begin the attributes that exist once a page was viewed, or an event happened."""


class Action(NamedTuple):
    seconds: float
    """Since the landing."""
    page: str | None
    """Its group, if `pages.groups` has one."""
    event: str | None = None
    """None for a page view."""


class _Bands:
    """Numbers as the ranges that start at these steps."""

    def __init__(self, *steps: int, unit: str = "") -> None:
        ranges = (f"{a}" if b == a + 1 else f"{a}-{b - 1}" for a, b in pairwise(steps))
        self._labels = [label + unit for label in (*ranges, f"{steps[-1]}+")]
        self._edges = steps[1:]

    def __call__(self, number: float) -> str:
        return self._labels[bisect_right(self._edges, number)]


_count = _Bands(0, 1, 2, 3, 4, 5, 6, 8, 11, 16, 25)
_times = _Bands(1, 2, 4)
_duration = _Bands(0, 2, 5, 10, 20, 40, 80, 160, 320, 640, 1280, unit=" s")


class Visit:
    """Takes a visit's actions in order, the landing first."""

    def __init__(self) -> None:
        self.page_count = 0
        self._counts: dict[str, int] = {}
        self._marks: dict[str, str] = {}
        self._pages: list[str | None] = [None, None]
        self._distinct_pages = 0
        self._seconds = self._pause = 0.0
        self._last_action = "page view"

    def add(self, action: Action) -> None:
        seconds, page, event = action
        if event is None:
            mark = f"{SEEN}{page}"
            self.page_count += 1
            self._distinct_pages += mark not in self._counts
            self._pages = [self._pages[1], page]
            self._pause, self._seconds = seconds - self._seconds, seconds
        else:
            mark = DID + event
        self._last_action = event or "page view"
        self._counts[mark] = count = self._counts.get(mark, 0) + 1
        self._marks[mark] = _times(count)

    def attributes(self) -> dict[str, str | None]:
        previous, page = self._pages
        folder, is_nested, _ = (page or "/")[1:].partition("/")
        return {
            "pages_so_far": _count(self.page_count),
            "distinct_pages_so_far": _count(self._distinct_pages),
            "current_page": page,
            "current_folder": f"/{folder}" if is_nested else None,
            "current_page_views": self._marks.get(f"{SEEN}{page}"),
            "previous_page": previous,
            "last_action": self._last_action,
            "time_to_current_page": _duration(self._seconds),
            "time_on_previous_page": _duration(self._pause),
            **self._marks,
        }


def visit_attributes(actions: Iterable[Action]) -> dict[str, str | None]:
    visit = Visit()
    for action in actions:
        visit.add(action)
    return visit.attributes()
