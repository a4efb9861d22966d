import random
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest

from pipeline.attributes.history import history_attributes
from pipeline.attributes.names import HISTORY, NEW_VISITOR

START = datetime(2026, 3, 1, tzinfo=UTC)
INSTANT = pa.timestamp("us", "UTC")
SCHEMA = pa.schema(
    {"visitor_id": pa.int64(), "started_at": INSTANT, "ended_at": INSTANT}
    | {"pageview_count": pa.int32(), "clicked": pa.bool_()}
    | dict.fromkeys(("host", "entry_page", "exit_page"), pa.string())
)


def session(visitor, hour, minutes=0, pages=1, clicked=False, host="a", entry="/", end="/"):
    start = START + timedelta(hours=hour)
    values = (visitor, start, start + timedelta(minutes=minutes), pages, clicked, host, entry, end)
    return dict(zip(SCHEMA.names, values, strict=True))


def described(*days, wanted=None):
    *earlier, today = (pa.Table.from_pylist(day, SCHEMA) for day in days)
    wanted = np.ones(len(today), bool) if wanted is None else np.array(wanted, bool)
    return pa.table(history_attributes(today, earlier, wanted)).to_pylist()


def band(number, labels):
    return next(label for low, label in reversed(labels.items()) if number >= low)


def plainly(row, sessions):
    past = [s for s in sessions if s["visitor_id"] == row["visitor_id"]]
    past = [s for s in past if s["started_at"] < row["started_at"]]
    if not past:
        return NEW_VISITOR
    last, share = past[-1], sum(s["clicked"] for s in past) / len(past)
    pages = {1: "1", 2: "2", 3: "3-4", 5: "5-9", 10: "10-19", 20: "20+"}
    away = {0: "under 1 h", 1: "1-3 h", 3: "3-12 h", 12: "12-24 h", 24: "1-3 days", 72: "3-7 days"}
    same_host = "this host" if last["host"] == row["host"] else "another host"
    return {
        "earlier_visits": band(len(past), {1: "1", 2: "2", 3: "3-4", 5: "5-9", 10: "10+"}),
        "earlier_clicks": band(share, {0: "none", 0.001: "some", 0.501: "most", 1: "all"}),
        "earlier_pages": band(sum(s["pageview_count"] for s in past), pages),
        "last_visit": "clicked" if last["clicked"] else "left",
        "last_visit_pages": band(last["pageview_count"], pages),
        "last_exit": "this page" if last["exit_page"] == row["entry_page"] else "another page",
        "last_host": row["host"] and same_host,
        "time_away": band((row["started_at"] - last["ended_at"]) / timedelta(hours=1), away),
    }


@pytest.mark.parametrize("seed", range(15))
def test_history_agrees_with_a_plain_search(seed):
    luck = random.Random(seed)

    def visit(visitor, hour):
        outcome = (luck.randrange(25), luck.randint(1, 24), luck.random() < 0.5)
        return session(
            visitor, hour, *outcome, luck.choice(["a", "b", None]), *luck.choices("xyz", k=2)
        )

    days = [
        [
            visit(visitor, 24 * day + hour)
            for visitor in range(12)
            for hour in sorted(luck.sample(range(24), luck.choice([0, 0, 0, 1, 2, 5])))
        ]
        for day in range(luck.randint(1, 6))
    ]
    wanted = [luck.random() < 0.7 for _ in days[-1]]
    everything = [one for day in days for one in day]
    rows = [row for row, keep in zip(days[-1], wanted, strict=True) if keep]
    assert described(*days, wanted=wanted) == [plainly(row, everything) for row in rows]


def test_a_session_tells_nothing_about_itself_or_those_before_it():
    first = session(1, 9)
    quiet = described([first, session(1, 12)])
    busy = described([first, session(1, 12, 20, 9, True, end="/cart"), session(1, 15)])
    assert busy[:2] == quiet
    assert set(quiet[0]) == set(HISTORY)


def test_a_session_that_is_still_going_keeps_its_outcome_to_itself():
    overlapping = session(1, 9, minutes=120, pages=8, clicked=True)
    _, second = described([overlapping, session(1, 10)])
    assert (second["earlier_visits"], second["last_visit"]) == ("1", "left")
    assert second["last_visit_pages"] == "1"


def test_a_day_without_sessions():
    assert described([session(1, 9)], []) == []
