import json

import polars as pl
import pytest

from pipeline.ingest.formats.reader import Verdict

TABLE = (
    "time,visitor,event,url,revenue,transaction_id",
    "2026-03-10 10:00:00,a,$pageview,/,3,o0",
    "2026-03-10 10:00:01,a,,/mugs,,",
    "2026-03-10 10:00:02,a,page_ping,/mugs,,",
    "2026-03-10 10:00:03,a,purchase,/done,12.5,o1",
)
EVENT = ("event", "value", "order")


def test_a_trackers_events(read):
    found = read(*TABLE)
    assert found[EVENT] == [(None, None, None)] * 2 + [("purchase", "12.5", "o1")]
    assert found.verdicts[2] == Verdict.UNWANTED


def test_events_in_json_lines(read):
    view = {"time": 1773136800, "ip": "192.0.2.1", "event": "page_view", "url": "/"}
    assert read(json.dumps(view), json.dumps(view | {"event": "buy"}))["event"] == [None, "buy"]


def test_events_as_pandas_writes_them(read):
    row = {"time": 1773136800, "user": "a", "event": "buy", "value": float("nan"), "order": "7.0"}
    assert read(json.dumps(row))[EVENT] == [("buy", None, "7")]


def test_page_views_under_another_name(read):
    found = read(*TABLE, page_view_events=["Purchase"])
    assert found["event"] == ["$pageview", None, None]


def test_a_table_without_a_page_view_is_named(read):
    assert not read(*TABLE).reader.notes
    [note] = read("time,user,event,url", "1773136800,a,visit,/").reader.notes
    assert 'page_view_events = ["visit"]' in note


def test_every_row_that_where_picks_is_a_page_view(read):
    assert read(*TABLE, where="event = 'purchase'")[EVENT] == [(None, None, None)]
    named = read(*TABLE, where="url = '/done'", columns={"event": "event"})
    assert named[EVENT] == [("purchase", "12.5", "o1")]


def test_a_servers_event_key_names_no_event(read):
    line = {"ts": 1773136800, "event": "request", "path": "/", "status": 200, "ip": "192.0.2.1"}
    assert read(json.dumps(line))["event"] == [None]


def test_events_need_no_page(read):
    found = read("time,visitor,event,value", "2026-03-10 10:00:00,a,renewal,9")
    assert found[EVENT] == [("renewal", "9", None)]


def ga4(name="page_view", parameters=(), **members):
    entries = [
        {"key": key, "value": {"string_value": str(value)}}
        for key, value in {"page_location": "https://shop.example/", **dict(parameters)}.items()
    ]
    row = {"event_timestamp": 1773136800 * 10**6, "event_name": name, "event_params": entries}
    return row | members


@pytest.fixture(params=["json", "parquet"])
def export(request, read):
    if request.param == "json":
        return lambda *rows: read(*map(json.dumps, rows), "")
    return lambda *rows: read(pl.DataFrame(rows))


def test_ga4_events_in_one_currency(export):
    euros = {"value": 10, "currency": "EUR", "transaction_id": "o1"}
    found = export(
        *map(ga4, ("session_start", "first_visit", "user_engagement", "scroll", "page_view")),
        ga4("purchase", euros, ecommerce={"purchase_revenue_in_usd": 11.5}),
        ga4("generate_lead", {"value": 4}),
    )
    assert found[EVENT] == [
        (None, None, None),
        ("purchase", "11.5", "o1"),
        ("generate_lead", "4", None),
    ]
    assert found["visitor"] == [None] * 3


def test_ga4_campaigns_from_wherever_the_export_has_them(export):
    def last_click(source, medium, name):
        campaign = {"source": source, "medium": medium, "campaign_name": name}
        return {"session_traffic_source_last_click": {"cross_channel_campaign": campaign}}

    organic = {"source": "google", "medium": "organic", "campaign": "(organic)"}
    mail = {"collected_traffic_source": {"manual_source": "news", "manual_medium": "email"}}
    found = export(
        ga4(parameters=organic),
        ga4(parameters=organic | {"gclid": "x"}, **last_click("google", "cpc", "spring")),
        ga4(**mail, **last_click("(not set)", "(not set)", "old")),
        ga4(parameters={"source": "(direct)", "medium": "(none)"}),
        ga4("share", {"source": "button"}),
    )
    assert found["campaign_source", "campaign_medium", "campaign_name", "click_tag"] == [
        ("google", "organic", None, None),
        ("google", "cpc", "spring", "gclid"),
        ("news", "email", None, None),
        *[(None,) * 4] * 2,
    ]


def test_ga4_batches_order_ties(export):
    places = [(1773136800100, 2, 0), (1773136800100, 1, 7), (1773136800099, 9, 9)]
    names = ("batch_page_id", "batch_ordering_id", "batch_event_index")
    found = export(*(ga4(**dict(zip(names, place, strict=True))) for place in places), ga4())
    third, second, first, unknown = found["sequence"]
    assert first < second < third and unknown is None
