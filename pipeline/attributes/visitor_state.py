"""What scoring knows of each visitor: one file, searched by pseudonym without being loaded.

It holds a line of JSON, then the visitors' ids in order, and then a record for each. A record
stands for a visitor's history from one day on. Its attributes are those that the queries of
sql/features/ made, and are stored once, as a profile, for all visitors who share them.
"""

import json
import mmap
import os
import struct
import weakref
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from datetime import date
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xxhash

from pipeline.attributes.names import NEW_VISITOR

# From the newest day back to the first visit that counts; the profile; the last visit's end and
# the code of its last page.
RECORD = np.dtype([("days_back", "b"), ("profile", "i4"), ("ended_at", "i8"), ("exit_page", "u4")])
PACKED = struct.Struct("=biqI")
HOUR = 3600 * 10**6

Values = Mapping[str, str | None]


class Legend(NamedTuple):
    """What the records refer to."""

    newest_day: int
    """As an ordinal."""
    look_backs: Sequence[int]
    """The largest `days_back` that counts for a landing on that day, on the next, and so on."""
    names: Sequence[str]
    """The attributes of a profile. Those of a goal are `goal:name`."""
    profiles: Sequence[Sequence[str | None]]
    """The host on which the last visit began, and then a value for each name."""
    comebacks: Sequence[tuple[int, bool, bool | None, Values]]
    """What comebacks.sql gives for each number of hours, same page and same host."""
    own_domains: Sequence[str]


class History(NamedTuple):
    attributes: Values
    by_goal: Mapping[str, Values]


NO_HISTORY = History(NEW_VISITOR, {})


def page_code(page: str) -> int:
    return xxhash.xxh32_intdigest(page.encode())


def write_state(path: Path, legend: Legend, visitors: np.ndarray, records: np.ndarray) -> None:
    """A visitor's records go from the longest history to the shortest."""
    line = json.dumps(legend._asdict()).encode()
    with path.open("wb") as file:
        file.write(line + b" " * (-(len(line) + 1) % 8) + b"\n")
        visitors.tofile(file)
        records.tofile(file)


class VisitorState:
    """The ids are memory-mapped. Records are read one by one, so that none stays in memory."""

    def __init__(self, path: Path) -> None:
        self._descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)
        content = mmap.mmap(self._descriptor, 0, access=mmap.ACCESS_READ)
        self.legend = legend = Legend(**json.loads(content.readline()))
        count = (len(content) - content.tell()) // (8 + PACKED.size)
        self._first_record = content.tell() + 8 * count
        self._visitors = memoryview(content)[content.tell() : self._first_record].cast("q")
        self.day = date.fromordinal(legend.newest_day)
        self._comebacks = {tuple(key): values for *key, values in legend.comebacks}
        self._most_hours = max(hours for hours, *_ in legend.comebacks)
        self._profile = lru_cache(2**14)(partial(_profile, legend))

    def history(
        self, visitor_id: int, day: date, microsecond: int, page: str, host: str | None
    ) -> History:
        """For a landing on that day, at that time and on that page."""
        visitors, look_backs = self._visitors, self.legend.look_backs
        ahead = day.toordinal() - self.legend.newest_day
        look_back = look_backs[min(max(ahead, 0), len(look_backs) - 1)]
        row = bisect_left(visitors, visitor_id)
        while row < len(visitors) and visitors[row] == visitor_id:
            record = os.pread(self._descriptor, PACKED.size, self._first_record + PACKED.size * row)
            days_back, profile, ended_at, exit_page = PACKED.unpack(record)
            if days_back <= look_back:
                last_host, attributes, by_goal = self._profile(profile)
                comeback = self._comebacks[
                    min(max((microsecond - ended_at) // HOUR, 0), self._most_hours),
                    exit_page == page_code(page),
                    None if host is None else host == last_host,
                ]
                return History({**attributes, **comeback}, by_goal)
            row += 1
        return NO_HISTORY


def _profile(legend: Legend, number: int) -> tuple[str | None, dict[str, Any], dict[str, Any]]:
    host, *values = legend.profiles[number]
    by_goal: dict[str, Any] = {"": {}}
    for name, value in zip(legend.names, values, strict=True):
        goal, _, attribute = name.rpartition(":")
        by_goal.setdefault(goal, {})[attribute] = value
    return host, by_goal.pop(""), by_goal
