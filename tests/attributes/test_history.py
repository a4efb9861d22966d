import random
from datetime import UTC, date, datetime, timedelta

import duckdb
import pyarrow as pa
import pytest

from pipeline.attributes.history import (
    GOAL_QUERIES,
    HISTORY_QUERIES,
    chained,
    first_day_of_history,
)
from pipeline.attributes.names import HISTORY
from pipeline.engine.shard import Shard
from pipeline.warehouse.contracts import contract

START = datetime(2026, 3, 1, tzinfo=UTC)
SCHEMA = contract("sessions").schema.append(pa.field("channel", pa.string()))
SCHEMA = pa.schema(field.with_nullable(True) for field in SCHEMA)


def session(visitor, hour, minutes=0, **columns):
    start = START + timedelta(hours=hour)
    end = start + timedelta(minutes=minutes)
    return (
        {"day": start.date(), "session_id": visitor * 10**9 + int(hour * 3600)}
        | {"visitor_id": visitor, "started_at": start, "ended_at": end, "active_until": end}
        | {"pageview_count": 1, "clicked": False, "is_landing": True, "events": None}
        | {"host": "a", "entry_page": "/", "exit_page": "/", "channel": "direct"}
        | columns
    )


def described(sessions, met=None, first_day=date.min):
    """The history of each landing of the last day, in their order; None for a new visitor."""
    today = [one for one in sessions if one["day"] == max(s["day"] for s in sessions)]
    parameters = {"first_day": first_day, **Shard().bounds}
    with duckdb.connect() as database:
        database.register("visits", pa.Table.from_pylist(sessions, SCHEMA))
        database.register("sessions", pa.Table.from_pylist(today, SCHEMA))
        if met:
            outcomes = [one | {"goal": "sale", "reached": one in met} for one in sessions]
            database.register("outcomes", pa.Table.from_pylist(outcomes))
            parameters["goal"] = "sale"
        found = database.sql(chained(GOAL_QUERIES if met else HISTORY_QUERIES), params=parameters)
        rows = {row.pop("history_id"): row for row in found.to_arrow_table().to_pylist()}
    named = {key: {name[2:]: value for name, value in row.items()} for key, row in rows.items()}
    return [named.get(one["session_id"]) for one in today]


def band(number, labels):
    return next(label for low, label in reversed(labels.items()) if number >= low)


def plainly(row, sessions):
    past = [s for s in sessions if s["visitor_id"] == row["visitor_id"]]
    past = [s for s in past if s["started_at"] < row["started_at"]]
    if not past:
        return None
    last, share = past[-1], sum(s["clicked"] for s in past) / len(past)
    pages = {1: "1", 2: "2", 3: "3-4", 5: "5-9", 10: "10-19", 20: "20+"}
    away = {0: "under 1 h", 1: "1-3 h", 3: "3-12 h", 12: "12-24 h", 24: "1-3 days", 72: "3-7 days"}
    same_host = "this host" if last["host"] == row["host"] else "another host"
    purchases, basket = 0, None
    for events in (s["events"] or [] for s in past):
        if "purchase" in events:
            purchases, basket = purchases + 1, None
        elif "begin_checkout" in events:
            basket = "abandoned at checkout"
        elif "add_to_cart" in events:
            basket = basket or "abandoned"
    return {
        "earlier_visits": band(len(past), {1: "1", 2: "2", 3: "3-4", 5: "5-9", 10: "10+"}),
        "earlier_clicks": band(share, {0: "none", 0.001: "some", 0.501: "most", 1: "all"}),
        "earlier_pages": band(sum(s["pageview_count"] for s in past), pages),
        "last_visit": "clicked" if last["clicked"] else "left",
        "last_visit_pages": band(last["pageview_count"], pages),
        "last_exit": "this page" if last["exit_page"] == row["entry_page"] else "another page",
        "last_host": row["host"] and same_host,
        "time_away": band((row["started_at"] - last["ended_at"]) / timedelta(hours=1), away),
        "first_channel": past[0]["channel"],
        "last_channel": last["channel"],
        "earlier_purchases": band(purchases, {0: None, 1: "1", 2: "2+"}),
        "basket": basket,
    }


@pytest.mark.parametrize("seed", range(10))
def test_history_agrees_with_a_plain_search(seed):
    luck = random.Random(seed)
    sessions = [
        session(
            visitor,
            24 * day + hour,
            luck.randrange(25),
            pageview_count=luck.randint(1, 24),
            clicked=luck.random() < 0.5,
            host=luck.choice(["a", "b", None]),
            entry_page=luck.choice("xyz"),
            exit_page=luck.choice("xyz"),
            channel=luck.choice(["direct", "email", "ai"]),
            events=luck.sample(["add_to_cart", "begin_checkout", "purchase"], luck.randrange(3)),
        )
        for day in range(luck.randint(1, 6))
        for visitor in range(12)
        for hour in sorted(luck.sample(range(24), luck.choice([0, 0, 0, 1, 2, 5])))
    ]
    today = [one for one in sessions if one["day"] == sessions[-1]["day"]]
    expected = {one["session_id"]: plainly(one, sessions) for one in today}
    luck.shuffle(sessions)
    assert described(sessions) == [
        expected[one["session_id"]] for one in sessions if one["session_id"] in expected
    ]


def test_a_session_tells_nothing_about_itself_or_those_before_it():
    first = session(1, 9)
    quiet = described([first, session(1, 12)])
    second = session(1, 12, 20, pageview_count=9, clicked=True, events=["purchase"], channel="ai")
    assert described([first, second, session(1, 15)])[:2] == quiet


def test_a_session_that_is_still_going_keeps_its_outcome_to_itself():
    going = session(1, 9, minutes=120, pageview_count=8, clicked=True, events=["purchase"])
    sessions = [going, session(1, 10), session(1, 12)]
    _, during, after = described(sessions)
    assert (during["last_visit"], during["last_visit_pages"]) == ("left", "1")
    assert (during["earlier_purchases"], during["time_away"]) == (None, "under 1 h")
    assert (after["earlier_purchases"], after["earlier_pages"]) == ("1", "5-9")
    assert [bool(one) for one in described(sessions, met=[going])] == [False, False, True]


def test_goal_history_tells_how_often_and_how_lately():
    sessions = [session(1, hour) for hour in (1, 25, 27, 29, 31)] + [session(2, 2), session(2, 26)]
    assert [one and tuple(one.values()) for one in described(sessions, met=sessions[:3:2])] == [
        ("once", "on the last visit"),
        ("once", "on an earlier visit"),
        ("more than once", "on the last visit"),
        ("more than once", "on an earlier visit"),
        None,
    ]


def test_the_queries_make_the_attributes_that_count_as_history():
    sessions = [session(1, 9), session(1, 12)]
    assert {*described(sessions)[1], *described(sessions, met=sessions)[1]} == set(HISTORY)


def test_visits_before_the_look_back_are_forgotten():
    sessions = [session(1, 9), session(2, 33), session(1, 60), session(2, 60)]
    assert [bool(one) for one in described(sessions, first_day=date(2026, 3, 2))] == [False, True]


def test_an_id_that_many_people_share_has_no_history():
    assert not any(described([session(1, minute / 60) for minute in range(600)]))


@pytest.mark.parametrize(
    ("sessions_a_day", "days_back"), [(1000, 28), (1_000_000, 8), (5_000_000, 4)]
)
def test_a_busy_site_looks_back_fewer_days(sessions_a_day, days_back):
    day = date(2026, 3, 31)
    sizes = {day - timedelta(days=back): sessions_a_day for back in range(40)}
    assert first_day_of_history(day, 28, sizes) == day - timedelta(days=days_back)
