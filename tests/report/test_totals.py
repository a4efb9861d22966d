"""The queries of sql/marts/, as rows in and rows out."""

import json
from zipfile import ZipFile

import pytest

from pipeline.migration.reports import totals_from
from pipeline.report.totals import DayTotals
from pipeline.warehouse.contracts import contract
from tests.steps.rows import DAY, Tables, request

EVERYONE = {"last_visitor": 2**63 - 1}
LISTS = EVERYONE | {"scale": 1.0, "fewest_visitors": 1}
OTHERS = [*{name[2:] for name in contract("landings").schema.names} - {"entry_page", "device"}]


def landed(*visits):
    """Each visit is a visitor, whether they reached the goal, and their attributes."""
    tables, keys = (
        Tables(),
        [{"day": DAY, "session_id": n, "visitor_id": v[0]} for n, v in enumerate(visits)],
    )
    pairs = list(zip(keys, visits, strict=True))
    tables.given(
        "landings", [key | {f"a_{k}": v for k, v in visit[2].items()} for key, visit in pairs]
    )
    outcomes = [
        key | {"goal": "buy", "reached": r, "value": 10.0 if r else None}
        for key, (_, r, _) in pairs
    ]
    tables.given("outcomes", outcomes[::-1])
    tables.given("predictions", [key | {"goal": "buy", "probability": 0.25} for key in keys])
    return tables


def test_segments_add_up_and_name_nothing_that_few_visitors_share():
    tables = landed(
        *((n, n == 0, {"entry_page": "/", "device": "phone"}) for n in range(3)),
        *((n, None if n == 3 else False, {"entry_page": "/"}) for n in range(3, 6)),
        *[(9, True, {"entry_page": "/private", "device": "phone"})] * 4,
    ).run(
        "marts/segment_totals", **LISTS | {"fewest_visitors": 3}, smallest_share=0, left_out=OTHERS
    )
    assert tables.rows("select * exclude (day, goal) from segment_totals") == [
        (["device=(missing)", "entry_page=/"], 3, 2, 0, 0, 0.5),
        (["device=phone"], 4, 4, 4, 40, 1),
        (["device=phone", "entry_page=/"], 3, 3, 1, 10, 0.75),
    ]


def test_a_search_engine_is_one_source_and_other_sites_keep_their_hosts():
    engines = ("google.com", "google.co.uk", "google.com.br", "m.baidu.com", "r.search.yahoo.com")
    tables = landed(
        *((1, True, {"referrer": host, "referrer_kind": "search"}) for host in engines),
        (2, False, {"referrer": "mail.google.com", "referrer_kind": "other"}),
        (3, False, {"referrer_kind": "direct"}),
    ).run("marts/source_totals", **LISTS)
    assert tables.rows("select name, landings, value from source_totals") == [
        ("baidu", 1, 10),
        ("google", 3, 30),
        ("mail.google.com", 1, 0),
        ("yahoo", 1, 10),
    ]


def test_visitors_who_always_do_the_same_count_as_one_landing_each():
    tables = landed(*((n // 4, n < 8, {"device": "phone"}) for n in range(40)))
    [totals] = tables.run("marts/goal_totals", **EVERYONE).rows("from goal_totals")
    assert totals == ("buy", 40, 40, 8, 80, 800, pytest.approx(4))


def test_a_visit_of_one_page_begins_and_ends_on_it():
    tables = Tables()
    visits = [
        {"pages": ["/"]},
        {"pages": ["/", "/a", "/"]},
        {"pages": ["/a"], "bot_reason": "rate"},
    ]
    tables.given("sessions", [{"visitor_id": 1} | visit for visit in visits])
    assert tables.run("marts/page_totals", **LISTS).rows("from page_totals") == [
        ("/", 3, 2, 2),
        ("/a", 1, 0, 0),
    ]


@pytest.mark.parametrize(
    ("last_hour", "unreadable", "is_outside"),
    [(23, range(25, 49), True), (11, range(13, 25), False), (23, [5], False)],
    ids=["the next day", "the afternoon", "in between"],
)
def test_unreadable_lines_are_the_day_s_own_only_if_it_has_room(last_hour, unreadable, is_outside):
    hours = range(last_hour + 1)
    tables = Tables([request(f"{hour:02}:30", position=(7 << 31) + hour + 1) for hour in hours])
    tables.given("rejects", [{"line_number": n, "stretch_id": 1} for n in unreadable])
    tables.run("marts/reject_totals", line_limit=1 << 31)
    assert tables.rows("select is_outside, line_count from reject_totals") == [
        (is_outside, len(unreadable))
    ]


def test_a_summary_of_format_1_becomes_totals():
    with ZipFile("tests/safety/stored/format-1.zip") as stored:
        name = max(
            name
            for name in stored.namelist()
            if name.endswith("/day_summary.json") and "day=" in name
        )
        summary = json.loads(stored.read(name))
    day = DayTotals.from_json(DAY, totals_from(summary))
    assert day.goal("click").rate == summary["clicks"] / summary["labelled"]
    assert day.requests == sum(day.requests_by_hour) > day.visits > 0
