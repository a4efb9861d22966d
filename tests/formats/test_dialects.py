import json

import polars as pl
import pytest

from pipeline.errors import DataError
from pipeline.ingest.formats.cloudfront import DEFAULT_FIELDS
from pipeline.ingest.formats.notes import on_lost_identity
from tests.support import hit


@pytest.fixture(params=["json", "csv", "parquet"])
def table(request, read):
    forms = {
        "json": lambda rows: map(json.dumps, rows),
        "csv": lambda rows: [pl.DataFrame(rows).write_csv()],
        "parquet": lambda rows: [pl.DataFrame(rows)],
    }
    return lambda *rows, **settings: read(*forms[request.param](rows), **settings)


def test_cloudflare_without_its_own_requests(table):
    row = {
        **{"ClientIP": "192.0.2.1", "ClientRequestURI": "/a?b=1", "ClientRequestMethod": "POST"},
        **{"EdgeStartTimestamp": 1773136800 * 10**9, "EdgeResponseStatus": 404},
        **{"OriginResponseStatus": 0, "ClientRequestUserAgent": "curl/8.5"},
    }
    found = table(*(row | {"ClientRequestSource": each} for each in ("eyeball", "earlyHintsCache")))
    assert found["ip", "method", "url", "status", "user_agent"] == [
        ("192.0.2.1", "POST", "/a?b=1", "404", "curl/8.5")
    ]
    assert found.times() == ["2026-03-10 10:00:00"]


CLOUDFRONT = {
    **{"date": "2026-03-10", "time": "10:00:00", "x-edge-location": "AMS1-C1", "sc-bytes": "9"},
    **{"c-ip": "192.0.2.1", "cs-method": "GET", "cs-uri-stem": "/caf%25C3%25A9"},
    **{"sc-status": "200", "cs-uri-query": "a=b%2520c"},
}


def test_cloudfront_is_decoded_once_in_every_output(table, read):
    raw = "\t".join(CLOUDFRONT.get(name, "-") for name in DEFAULT_FIELDS.split())
    for found in (
        table(CLOUDFRONT),
        read(raw),
        read("#Fields: " + " ".join(DEFAULT_FIELDS.split()), raw),
    ):
        assert found["page", "query"] == [("/caf%C3%A9", "a=b%20c")]
        assert found.times("Asia/Tokyo") == ["2026-03-10 10:00:00"]


def test_snowplow(table):
    row = {
        **{"collector_tstamp": "2026-03-10 10:00:09", "derived_tstamp": "2026-03-10 10:00:00"},
        **{"user_id": "login", "domain_userid": "d", "domain_sessionid": "s"},
        **{"page_url": "https://shop.example/", "useragent": "A/1.0", "mkt_medium": "email"},
    }
    found = table(
        row | {"event": "page_view", "se_action": None, "tr_total": None},
        row | {"event": "page_ping", "se_action": None, "tr_total": None},
        row | {"event": "struct", "se_action": "add", "tr_total": None},
        row | {"event": "transaction", "se_action": None, "tr_total": "9.5"},
    )
    assert found["event", "value"] == [(None, None), ("add", None), ("transaction", "9.5")]
    assert found["visitor", "session", "user_agent", "campaign_medium"][0] == (
        *("d", "s", "A/1.0", "email"),
    )
    assert found.times("Asia/Tokyo")[0] == "2026-03-10 10:00:00"


def test_iis_paths_are_decoded_already(read):
    found = read("#Fields: date time cs-uri-stem sc-substatus", "2026-03-10 10:00:00 /c#+é 0")
    assert found["page"] == ["/c%23%20é"]


def test_caddy_keeps_only_its_access_lines(read):
    request = {"uri": "/", "remote_ip": "192.0.2.1", "headers": {"Turbo-Frame": ["cart"]}}
    start = {"ts": 1773136800.5, "msg": "x", "status": 200}
    others = [
        start | {"logger": "admin.api", "uri": "/load", "remote_ip": "127.0.0.1"},
        start | {"logger": "http.acme_client", "url": "https://ca.example/", "method": "HEAD"},
        start | {"logger": "http.handlers.reverse_proxy", "request": request},
    ]
    access = start | {"logger": "http.log.access.log0", "request": request}
    found = read(*map(json.dumps, [*others, access]))
    assert found["url", "ip", "turbo_frame"] == [("/", "192.0.2.1", "cart")]
    assert read(*map(json.dumps, others[:2]))["url"] == []


NGINX = {"msec": 1773136800, "remote_addr": "192.0.2.1", "status": 200}


def test_a_key_that_may_hold_a_decoded_path(table):
    places = [("/c#", None), ("/why?", "a=1"), ("/a?b=1", "b=1"), ("/caf%C3%A9?x", "x")]
    found = table(*(NGINX | {"uri": uri, "args": args} for uri, args in places))
    assert found["url"] == ["/c%23", "/why%3F", "/a?b=1", "/caf%C3%A9?x"]


def test_a_cookie_column_may_hold_the_whole_header(table):
    found = table(*(NGINX | {"uri": "/", "cookie": each} for each in ("sid=a; b=c", "YWJjZA==")))
    assert found["cookie", "cookie_header"] == [(None, "sid=a; b=c"), ("YWJjZA==", None)]


def test_a_cookie_name_that_matches_nothing_is_named(read, table):
    row = NGINX | {"uri": "/", "http_cookie": "uid=zq9; theme=dark"}
    assert not table(row, cookie_name="uid").reader.notes
    [note] = table(row, cookie_name="UID").reader.notes
    assert 'cookie_name = "UID"' in note and "uid" in note and "zq9" not in note
    [note] = read(hit(), cookie_name="uid").reader.notes
    assert "logs no cookies" in note


def test_a_visitor_column_that_vanishes_is_named(table):
    row = {"time": 1773136800, "page": "/", "ip": "192.0.2.1"}
    before, after = table(row | {"visitor_id": "a"}).reader, table(row).reader
    [note] = on_lost_identity(after.identity, [before.identity])
    assert "no column for the visitor" in note and "address" in note
    assert not on_lost_identity(before.identity, [after.identity])
    assert table(row, columns={"visitor": "who"}).reader.notes == (
        "has no column 'who' for the visitor",
    )


def test_where_on_a_text_log_is_refused(read):
    with pytest.raises(DataError, match=r"text log.*where"):
        read(hit(), where="status = 200")
