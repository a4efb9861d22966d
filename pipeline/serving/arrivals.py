"""From a raw request to the attributes that the daily job will give its landing."""

import time
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, NamedTuple

from pipeline.attributes.names import attribute_name
from pipeline.attributes.rules import Rules
from pipeline.attributes.times import QUARTER_HOUR
from pipeline.attributes.visitor_state import NO_HISTORY, VisitorState
from pipeline.engine.planner import Planner
from pipeline.errors import UsageError
from pipeline.ingest.cleaning.single import RequestCleaner
from pipeline.ingest.formats.columns import TRACKER_COLUMNS, TRACKER_PARAMETERS
from pipeline.ingest.formats.ga4 import PROPERTIES
from pipeline.serving.messages import Request
from pipeline.settings.sources import Source
from pipeline.steps.visitor_state import STATE
from pipeline.warehouse.layout import Output
from pipeline.warehouse.receipts import File

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
YEARS = range(1971, 9000)


class Landing(NamedTuple):
    day: date
    microsecond: int
    page: str
    host: str | None
    attributes: dict[str, Any]
    by_goal: Mapping[str, Mapping[str, str | None]]

    def row(self, goal: str) -> dict[str, Any]:
        """All that the goal's champion may use."""
        own = self.by_goal.get(goal)
        return {**self.attributes, **own} if own else self.attributes


class LaterAction(NamedTuple):
    seconds: float | None
    """Since the landing, if both have a time."""
    page: str | None
    host: str | None
    event: str | None


def state_file(planner: Planner) -> File | None:
    """The last one stays until its successor is built."""
    files = (planner.file(Output(STATE), day) for day in reversed(planner.calendar.days))
    return next(filter(None, files), None)


class Arrivals:
    """Reads requests by the first source's settings, and knows visitors as of the last run."""

    def __init__(self, planner: Planner) -> None:
        project, file = planner.project, state_file(planner)
        settings, self._zone = project.settings, project.settings.zone
        self.state = VisitorState(project.store.fetch(file.key)) if file else None
        self.cleaner = RequestCleaner([*settings.sources, Source()][0], project.key, project.folder)
        self.rules = Rules(settings, self.state.legend.own_domains if self.state else ())
        # A caller knows its host even where the log does not, but the models go by the log.
        self._has_hosts = not self.state or any(host for host, *_ in self.state.legend.profiles)
        fields = [name for source in settings.sources for name in source.attributes]
        self._fields = {*fields, *PROPERTIES, *TRACKER_COLUMNS, *TRACKER_PARAMETERS}
        self._day = lru_cache(1024)(
            lambda quarter: datetime.fromtimestamp(quarter * 900, settings.zone).date()
        )

    def landing(self, request: Request) -> Landing:
        if request.attributes and not self._fields.issuperset(request.attributes):
            self._refuse_unknown(list(request.attributes))
        visitor = str(request.visitor) if isinstance(request.visitor, int) else request.visitor
        columns = self.cleaner.clean(
            request.url,
            request.referrer,
            request.user_agent,
            request.ip,
            visitor,
            request.cookie,
            request.attributes,
        )
        columns["entry_page"], columns["host"] = self._place(columns)
        return self.described(columns, self._microsecond(request.time))

    def described(self, columns: dict[str, Any], microsecond: int) -> Landing:
        """`columns` are those of a row of `sessions`, with `properties` as a dict."""
        columns["quarter_hour"] = quarter_hour = microsecond // QUARTER_HOUR
        day, page, host = self._day(quarter_hour), columns["entry_page"], columns["host"]
        history = NO_HISTORY
        if self.state and columns["visitor_id"] is not None:
            history = self.state.history(columns["visitor_id"], day, microsecond, page, host)
        attributes: dict[str, Any] = self.rules.describe(columns, columns["properties"])
        attributes |= history.attributes
        return Landing(day, microsecond, page, host, attributes, history.by_goal)

    def later(self, landing: Landing, request: Request) -> list[LaterAction]:
        """A path without a host is on the landing's."""
        found = []
        for action in request.then:
            page, host = (
                self._place(self.cleaner.target(action.url)) if action.url else (None, None)
            )
            since = self._microsecond(action.time) - landing.microsecond
            found.append(
                LaterAction(
                    seconds=max(0, since) / 10**6 if action.time and request.time else None,
                    page=page,
                    host=host or landing.host,
                    event=self.cleaner.event_name(action.event) if action.event else None,
                )
            )
        return found

    def _place(self, columns: Mapping[str, Any]) -> tuple[str, str | None]:
        page = self.rules.pages.name(columns["page"], columns["query"], columns["route_id"])
        return page, columns["host"] if self._has_hosts else None

    def _microsecond(self, moment: datetime | None) -> int:
        if moment is None:
            return time.time_ns() // 1000
        if moment.year not in YEARS:
            raise UsageError(f"A time must lie in the years {YEARS[0]} to {YEARS[-1]}.")
        aware = moment if moment.tzinfo else moment.replace(tzinfo=self._zone)
        return (aware - EPOCH) // MICROSECOND

    def _refuse_unknown(self, names: Sequence[str]) -> None:
        """Other spellings of a known field make the same attribute, and so are accepted."""
        known = set(map(attribute_name, self._fields))
        for name in names:
            if attribute_name(name) not in known:
                nearest = get_close_matches(name, self._fields, 3, 0.4)
                raise UsageError(
                    f"No source has the attribute '{name}'. "
                    + (f"Nearest: {', '.join(nearest)}." if nearest else "List it in the settings.")
                )
