"""Routes, tags, purposes, events and visitors."""

import pytest

from tests.cleaning.support import column, stored


def groups(values):
    """Each value as the place where it first occurs, and None as None."""
    return [None if value is None else values.index(value) for value in values]


def test_a_route_is_what_names_the_page():
    spellings = [
        ["/s?id=1&p=2", "/s?p=2&amp;id=1#top", "/s?id=1&utm_term=x&p=2&fbclid=y&_=17&PHPSESSID=z"],
        ["/s?id=2&p=2", "/s?id=2&p=2&t=1773136800123"],
        ["/s?t=81"],
        ["/#/about", "/?gclid=1#!/about/", "/#/about?utm_source=x"],
        ["/#/about?tab=2", "/?tab=2#/about"],
    ]
    routes = [set(column("route_id", "url", urls)) for urls in spellings]
    assert all(len(each) == 1 for each in routes)
    assert len(set.union(*routes) - {None}) == len(spellings)
    plain = ["/s", "/s?", "/s#install", "/#/", "/s?utm_source=x&_ga=1", "/s?0.83741926"]
    assert set(column("route_id", "url", plain)) == {None}


def test_naming_a_route_does_not_change_it():
    urls = [{"url": "/s?id=1&p=2"}, {"url": "/app/#!/orders/?id=3"}]
    named = stored(*urls, keep_parameters=["id", "#"])
    assert named.select("page", "query").rows() == [("/s", "id=1"), ("/app#/orders", "id=3")]
    assert named["route_id"].equals(stored(*urls)["route_id"])


def test_the_click_tag_is_the_name_of_the_last_click_id():
    urls = ["/?gad_source=1&gclid=A", "/?gclid=A&FBCLID=B", "/?gclid=", "/?notgclid=A"]
    assert column("click_tag", "url", urls) == ["gclid", "fbclid", None, None]


def test_letter_case_makes_no_second_source():
    rows = stored({"url": "/?UTM_Source=News"}, {"campaign_source": "NEWS"})
    assert rows["campaign_source"].to_list() == ["news", "news"]


HTML = {"content_type": "text/html; charset=utf-8"}


@pytest.mark.parametrize(
    ("fields", "purpose"),
    [
        ({}, None),
        ({"destination": "document"}, None),
        ({"destination": "document", "purpose": "prefetch;prerender"} | HTML, "prefetch"),
        ({"url": "/a?_rsc=1x"}, "prefetch"),
        ({"url": "/a?_rsc=1x", "rsc": "1", "router_prefetch": "1"}, "prefetch"),
        ({"url": "/a?_rsc=1x", "rsc": "1", "destination": "empty"}, "page"),
        ({"destination": "iframe"} | HTML, "frame"),
        ({"destination": "empty", "turbo_frame": "cart"} | HTML, "frame"),
        ({"destination": "empty", "accept": "*/*"} | HTML, "resource"),
        ({"destination": "empty", "accept": "text/html, application/xhtml+xml"} | HTML, "page"),
        ({"destination": "empty", "fetch_mode": "navigate"} | HTML, "page"),
        ({"destination": "image"} | HTML, "resource"),
        ({"content_type": "application/json"}, "resource"),
        ({"content_type": "application/xhtml+xml"}, "page"),
        ({"destination": "document", "content_type": "application/pdf"}, "download"),
        ({"disposition": "attachment; filename=a.html"} | HTML, "download"),
    ],
)
def test_purposes(fields, purpose):
    assert stored(fields)["purpose"].to_list() == [purpose]


def test_a_bad_value_or_order_costs_no_row():
    values = {"12.5": 12.5, "12,50": 12.5, "$1,234.50": 1234.5, "1.234,50 EUR": 1234.5, "0": 0}
    values |= dict.fromkeys(["-3", "free", "NaN", "inf", None])
    assert column("value", "value", values) == list(values.values())
    orders = column("order_id", "order", ["A1", "A2", "A1", "(not set)", "", None])
    assert groups(orders) == [0, 1, 0, None, None, None]


def test_a_cookie_is_one_visitor_across_addresses():
    rows = stored(
        {"ip": "192.0.2.1", "cookie": "c1", "user_agent": "A/1"},
        {"ip": "203.0.113.5", "cookie": "c1", "user_agent": "A/2", "session": "s"},
        {"ip": "192.0.2.1", "cookie": "c2", "user_agent": "A/1"},
        {"ip": "192.0.2.1", "cookie": "c1", "visitor": "ann"},
    )
    assert groups(rows["visitor_id"].to_list()) == [0, 0, 2, 3]


def test_an_agent_is_one_visitor_within_a_subnet():
    clients = [
        *(("2001:db8:1:2::a", "A"), ("2001:db8:1:2::b", "A"), ("2001:db8:1:2::b", "B")),
        *(("2001:db8:1:3::a", "A"), ("192.0.2.1", "A"), ("192.0.2.2", "A")),
        *(("64:ff9b::192.0.2.1", "A"), ("64:ff9b::192.0.2.2", "A")),
    ]
    rows = stored(*({"ip": ip, "user_agent": agent} for ip, agent in clients))
    assert groups(rows["visitor_id"].to_list()) == [0, 0, 2, 3, 4, 5, 6, 7]


def test_rows_without_identity_are_anonymous_and_apart():
    rows = stored({"visitor": "(not set)"}, {"user_agent": "A"}, {"session": "s"})
    assert rows["is_anonymous"].to_list() == [True, True, False]
    assert rows["visitor_id"].n_unique() == 3
