"""Rows in, rows out: the real files of sql/ on tables in memory."""

from datetime import UTC, date, datetime
from pathlib import Path

import duckdb
import pyarrow as pa

from pipeline.resources import query
from pipeline.settings import Settings
from pipeline.warehouse.contracts import contract
from pipeline.warehouse.database import staging_views
from pipeline.warehouse.macros import define_macros
from tests.support import CHROME

DAY = date(2026, 3, 10)
SITE = "https://www.example.org"
SEARCH = "https://www.google.com/"
EVERYONE = {"first_visitor": 0, "last_visitor": 2**63 - 1}


def at(clock, day=DAY.day):
    """From `10:00:05`, or from seconds after 10:00."""
    if isinstance(clock, str):
        return datetime.fromisoformat(f"2026-03-{day:02} {clock}Z")
    return datetime.fromtimestamp(at("10:00", day).timestamp() + clock, UTC)


def microsecond(instant):
    return round(instant.timestamp() * 10**6)


def request(clock=0, page="/", visitor=1, *, came_from=None, day=DAY.day, **fields):
    """A row of a server's log. `came_from` is a page of the site."""
    return {
        "day": at(clock, day).date(),
        "occurred_at": at(clock, day),
        "visitor_id": visitor,
        "page": page,
        "method": "GET",
        "status": 200,
        "referrer": came_from and SITE + came_from,
        "user_agent": CHROME,
        "source": 0,
        "server": "web",
        "stretch_id": 1,
    } | fields


def tracked(clock=0, page="/", visitor=1, **fields):
    """A row of a tracker's table: a page view, unless it has an `event`."""
    return request(clock, page, visitor, method=None, status=None, **fields)


class Tables:
    def __init__(self, hits=(), **settings):
        self.database = duckdb.connect(config={"threads": 1})
        self.database.execute("set timezone = 'UTC'")
        self.settings = Settings(**settings)
        define_macros(self.database, self.settings)
        self.given("hits", [{"position": n} | row for n, row in enumerate(hits)], like="requests")
        for name, definition in staging_views().items():
            self.database.execute(f"create view {name} as {definition}")

    def given(self, name, rows, like=None):
        """Columns of the contract that the rows leave out are null."""
        self.database.register("given", pa.Table.from_pylist(rows, contract(like or name).schema))
        self.database.execute(f"create or replace table {name} as from given")

    def define(self, name, select):
        self.database.execute(f"create or replace table {name} as {select}")

    def run(self, file, **parameters):
        """The result is a table named like the file."""
        statement = f"create or replace table {Path(file).name} as {query(file)}"
        self.database.execute(statement, parameters)
        return self

    def rows(self, select):
        return self.database.sql(select).fetchall()

    def column(self, select):
        return [row[0] for row in self.rows(select)]


def with_evidence(hits, **settings):
    """What the step `traffic` proposes and counts, but for the rules about agents."""
    tables = Tables(hits, **settings)
    tables.define("suspects", "select 0 as visitor_id, '' as bot_reason limit 0")
    for rule in ("asset_use", "followers", "site_evidence"):
        tables.run(f"traffic/{rule}", has_assets=True)
    tables.run("traffic/fetched_ahead", has_candidates=True)
    for rule in ("polls", "page_parts", "spellings", "proposed_corrections", "orders"):
        tables.run(f"traffic/{rule}")
    tables.run("sessions/site_habits")
    return tables.run("sessions/corrections", drop_prefetches=True, **EVERYONE)


def with_sessions(hits, newest="23:59:59", day=DAY.day, **settings):
    """The day's sessions and actions."""
    tables, start = with_evidence(hits, **settings), at("00:00", day)
    span = {"day_start": microsecond(start), "day_end": microsecond(start) + 86_400 * 10**6}
    rules = {"day": start.date(), "gap": 1800 * 10**6, **span}
    tables.run("sessions/assetless_visitors", day=start.date(), **EVERYONE)
    tables.run("sessions/adopted_events", gap=rules["gap"], **EVERYONE)
    tables.run("sessions/timeline", **rules, **EVERYONE)
    tables.run("sessions/later_views")
    tables.run("sessions/redirected_tags").run("sessions/regular_callers", **span)
    newest = microsecond(at(newest, day))
    tables.run("sessions/sessions", newest_microsecond=newest, by_behaviour=True, **rules)
    return tables.run("sessions/actions")
