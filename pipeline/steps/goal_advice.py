"""Telling the user of a goal that nothing meets, and what may have been meant."""

import difflib
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from pipeline.resources import query
from pipeline.settings import Settings

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

NOUNS = {"event": "events", "request": "requests", "reach": "pages", "landing": "entry pages"}


def goal_advice(database: "DuckDBPyConnection", settings: Settings) -> Iterator[str]:
    """For a connection to the catalogue, once outcomes are built."""

    def rows(file: str, **parameters: Any) -> list[Any]:
        return database.sql(query(f"goals/{file}"), params=parameters).fetchall()

    @cache
    def names() -> list[tuple[str, str]]:
        [(first_day,)] = rows("recent_days")
        return rows("names", first_day=first_day)

    def hint(way: str, given: Sequence[str]) -> str:
        return _hint(NOUNS[way], given, [name for each, name in names() if each == way])

    for name, goal in settings.goals.items():
        unknown = [event for event in goal.event if not rows("is_sent", name=event)]
        for event in unknown:
            yield f"goals.{name}: no event is called {event!r}. {hint('event', [event])}"
        [(has_landings, is_met)] = rows("is_met", goal=name)
        ways = {"request": goal.request, "reach": goal.reach}
        hints = [hint(way, given) for way, given in ways.items() if given and not is_met]
        if not has_landings and "*" not in goal.landing:
            yield f"goals.{name}: no landing starts at its pages. {hint('landing', goal.landing)}"
        elif has_landings and not is_met and (hints or not unknown):
            yield " ".join([f"goals.{name}: no landing has met this goal.", *hints])


def _hint(noun: str, given: Sequence[str], known: Sequence[str]) -> str:
    """`known` has the commonest first."""
    spelled = {name.lower(): name for name in reversed(known)}
    near = [
        spelled[match]
        for wanted in given
        for match in difflib.get_close_matches(wanted.lower().strip("*"), spelled, cutoff=0.5)
    ]
    if not known:
        return f"The last days have no {noun}."
    listed = ", ".join(map(repr, list(dict.fromkeys(near or known))[:3]))
    return f"The {'nearest' if near else 'commonest'} {noun} are {listed}."
