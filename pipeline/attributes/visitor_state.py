"""What scoring knows of each visitor: one file, memory-mapped and searched by pseudonym.

A row stands for a visitor's history from one day on. Its attributes are those that the queries of
sql/features/ made, and are stored once for all visitors who share them.
"""

import json
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from datetime import date
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import xxhash

from pipeline.attributes.names import NEW_VISITOR

SCHEMA = pa.schema(
    {
        "visitor_id": pa.int64(),
        "days_back": pa.int8(),  # From the newest day to that of the first visit that counts.
        "profile": pa.int32(),
        "ended_at": pa.int64(),
        "exit_page": pa.uint32(),
    }
)
FORMATS = ("q", "b", "i", "q", "I")
HOUR = 3600 * 10**6

Values = Mapping[str, str | None]


class Legend(NamedTuple):
    """What the rows refer to."""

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


def write_state(path: Path, rows: pa.Table, legend: Legend) -> None:
    """The rows are in order of visitor, and then from the longest history to the shortest."""
    schema = SCHEMA.with_metadata({"legend": json.dumps(legend._asdict())})
    columns = [rows[field.name].combine_chunks().cast(field.type) for field in SCHEMA]
    with pa.OSFile(str(path), "wb") as sink, pa.ipc.new_file(sink, schema) as writer:
        writer.write_batch(pa.record_batch(columns, schema))


class VisitorState:
    def __init__(self, path: Path) -> None:
        reader = pa.ipc.open_file(pa.memory_map(str(path)))
        rows = reader.get_batch(0)
        self._legend = legend = Legend(**json.loads(reader.schema.metadata[b"legend"]))
        self.day, self.own_domains = date.fromordinal(legend.newest_day), legend.own_domains
        self._visitors, self._days_back, self._profiles, self._ends, self._exits = (
            _view(column, form) for column, form in zip(rows.columns, FORMATS, strict=True)
        )
        self._comebacks = {tuple(key): values for *key, values in legend.comebacks}
        self._most_hours = max(hours for hours, *_ in legend.comebacks)
        self._profile = lru_cache(2**14)(partial(_profile, legend))

    def history(
        self, visitor_id: int, day: date, microsecond: int, page: str | None, host: str | None
    ) -> History:
        """For a landing on that day, at that time and on that page."""
        visitors, look_backs = self._visitors, self._legend.look_backs
        ahead = day.toordinal() - self._legend.newest_day
        look_back = look_backs[min(max(ahead, 0), len(look_backs) - 1)]
        row = bisect_left(visitors, visitor_id)
        while row < len(visitors) and visitors[row] == visitor_id:
            if self._days_back[row] <= look_back:
                last_host, attributes, by_goal = self._profile(self._profiles[row])
                comeback = self._comebacks[
                    min(max((microsecond - self._ends[row]) // HOUR, 0), self._most_hours),
                    page is not None and self._exits[row] == page_code(page),
                    None if host is None else host == last_host,
                ]
                return History(attributes | comeback, by_goal)
            row += 1
        return NO_HISTORY


def _profile(legend: Legend, number: int) -> tuple[str | None, dict[str, Any], dict[str, Any]]:
    host, *values = legend.profiles[number]
    by_goal: dict[str, Any] = {"": {}}
    for name, value in zip(legend.names, values, strict=True):
        goal, _, attribute = name.rpartition(":")
        by_goal.setdefault(goal, {})[attribute] = value
    return host, by_goal.pop(""), by_goal


def _view(column: pa.Array, form: Any) -> Sequence[int]:
    """Indexing this gives a plain number, several times faster than Arrow or NumPy do."""
    if not len(column):
        return ()
    return memoryview(column.buffers()[1]).cast("B")[: column.nbytes].cast(form)
