"""Running the queries of sql/features/, which say what a visitor did before a landing."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from pathlib import PurePosixPath

from pipeline.attributes.names import PREFIX
from pipeline.resources import query

EARLIER_VISITS = ("features/recent_visits", "features/earlier_visits")
HISTORY_QUERIES = (*EARLIER_VISITS, "features/history", "features/comebacks")
GOAL_QUERIES = (*EARLIER_VISITS, "features/goal_history")
ATTRIBUTE_COLUMNS = f"columns('^{PREFIX}')"
# A busy site looks back fewer days, so that a day's cost stays in proportion to its size.
HISTORY_SESSIONS = 8_000_000
LEAST_HISTORY_DAYS = 4


def chained(files: Sequence[str], columns: str = f"history_id, {ATTRIBUTE_COLUMNS}") -> str:
    """One statement for these columns of the last query. Each reads the earlier ones by name."""
    names = [PurePosixPath(file).name for file in files]
    parts = (f"{name} as ({query(file)})" for name, file in zip(names, files, strict=True))
    return f"with {', '.join(parts)} select {columns} from {names[-1]}"


def first_day_of_history(day: date, longest: int, sizes: Mapping[date, int]) -> date:
    """How far the landings of `day` look back, given the number of sessions of each day."""
    first, total = day - timedelta(days=longest), 0
    earlier = sorted((one for one in sizes if first <= one < day), reverse=True)
    for count, one in enumerate(earlier):
        total += sizes[one]
        if total > HISTORY_SESSIONS and count >= LEAST_HISTORY_DAYS:
            return one + timedelta(days=1)
    return first
