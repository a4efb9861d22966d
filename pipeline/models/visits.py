"""The attributes of a visit so far. Training and serving both take them from here."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

MOST_ACTIONS = 200
"""The model learns from no later actions of a visit."""


class Action(NamedTuple):
    seconds: float | None
    """Since the landing, if known."""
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

    def __call__(self, number: float | None) -> str | None:
        return None if number is None else self._labels[bisect_right(self._edges, number)]


_count = _Bands(0, 1, 2, 3, 4, 5, 6, 8, 11, 16, 25)
_times = _Bands(1, 2, 4)
_duration = _Bands(0, 2, 5, 10, 20, 40, 80, 160, 320, 640, 1280, unit=" s")


class Visit:
    """Takes a visit's actions in order, the landing first.

    The attributes' names hold spaces, so that none clashes with one of a landing.
    """

    def __init__(self) -> None:
        self.page_count = 0
        self.marks: dict[str, str | None] = {}
        """An attribute for each page viewed and each event: how often so far."""
        self._counts: dict[str, int] = {}
        self._distinct_pages = 0
        self._previous = self._current = self._last = Action(0, None)

    def add(self, action: Action) -> None:
        mark, self._last = _mark(action), action
        self._counts[mark] = count = self._counts.get(mark, 0) + 1
        self.marks[mark] = _times(count)
        if action.event is None:
            self.page_count += 1
            self._distinct_pages += count == 1
            self._previous, self._current = self._current, action

    def position(self) -> dict[str, str | None]:
        """The attributes that every visit has."""
        (then, previous, _), (now, page, _) = self._previous, self._current
        folder, is_nested, _ = (page or "/")[1:].partition("/")
        return {
            "pages so far": _count(self.page_count),
            "distinct pages so far": _count(self._distinct_pages),
            "current page": page,
            "current folder": f"/{folder}" if is_nested else None,
            "views of the current page": self.marks.get(_mark(self._current)),
            "previous page": previous,
            "last action": self._last.event or "page view",
            "time to the current page": _duration(now),
            "time on the previous page": None
            if now is None or then is None
            else _duration(now - then),
        }


def visit_attributes(actions: Iterable[Action]) -> dict[str, str | None]:
    visit = Visit()
    for action in actions:
        visit.add(action)
    return visit.position() | visit.marks


def _mark(action: Action) -> str:
    return f"views of {action.page}" if action.event is None else f"events {action.event}"
