from datetime import date, datetime
from zoneinfo import ZoneInfo

import duckdb
import numpy as np
import pyarrow as pa
import pytest
import ua_parser

from pipeline.attributes.agents import agent_attributes
from pipeline.attributes.fields import attribute_name, field_attributes
from pipeline.attributes.items import in_words, range_item, sql_condition
from pipeline.attributes.referrers import own_domains, referrer_attributes
from pipeline.attributes.times import time_attributes
from pipeline.settings.model import AttributeSettings
from tests.support import CHROME, FIREFOX

ANDROID = (
    "Mozilla/5.0 (Linux; Android 13; SM-G991B) AppleWebKit/537.36 Chrome/120.0.0.0 {}Safari/537.36"
)
IPHONE = (
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15 "
    "(KHTML, like Gecko) Version/18.1 Mobile/15E148 Safari/604.1"
)


def coded(*texts):
    return pa.array(texts, pa.string()).dictionary_encode()


def rows(attributes):
    return [tuple(row.values()) for row in pa.table(attributes).to_pylist()]


def test_agents():
    agents = coded(
        CHROME, FIREFOX, IPHONE, ANDROID.format("Mobile "), ANDROID.format(""), "?", None
    )
    assert rows(agent_attributes(agents)) == [
        ("Chrome", "Windows", "desktop", None),
        ("Firefox", "Linux", "desktop", None),
        ("Mobile Safari", "iOS", "phone", "Apple"),
        ("Chrome Mobile", "Android", "phone", "Samsung"),
        ("Chrome", "Android", "tablet", "Samsung"),
        ("Other", "Other", "desktop", None),
        (None, None, None, None),
    ]


def test_build_numbers_may_be_ignored_but_not_model_numbers():
    phone = "Mozilla/5.0 (Linux; Android 13; {} Build/TP1A.{}) Chrome/120.0.{}.1 Mobile Safari/537"
    texts = [phone.format(model, n, n) for model in ("SM-G991B", "XT1032") for n in (6099, 220624)]
    assert [brand for *_, brand in rows(agent_attributes(coded(*texts)))] == [
        ua_parser.parse_device(text).brand for text in texts
    ]


@pytest.mark.parametrize(
    ("referrer", "host", "expected"),
    [
        (None, "example.org", ("direct", None, None)),
        ("https://www.google.co.uk/", None, ("search", "google.co.uk", None)),
        ("https://r.search.yahoo.com/x/", None, ("search", "r.search.yahoo.com", "/x")),
        ("https://mail.google.com/", None, ("other", "mail.google.com", None)),
        ("https://l.facebook.com/l.php", None, ("social", "l.facebook.com", "/l.php")),
        ("https://t.co/abc", None, ("social", "t.co", "/abc")),
        (
            "https://Shop.Example.org:8443/a",
            "www.example.org",
            ("internal", "shop.example.org", "/a"),
        ),
        ("https://ann.github.io/", "bob.github.io", ("other", "ann.github.io", None)),
        ("https://other.co.uk/", "example.co.uk", ("other", "other.co.uk", None)),
        ("http://localhost:8000/a", "localhost", ("internal", "localhost", "/a")),
        ("https://mine.net/", "example.org", ("other", "mine.net", None)),
        ("https://sister.net/", "example.org", ("internal", "sister.net", None)),
        ("https://blog.mine.net/a", None, ("internal", "blog.mine.net", "/a")),
    ],
)
def test_referrers(referrer, host, expected):
    assert rows(
        referrer_attributes(coded(referrer), coded(host), {"sister.net"}, {"mine.net"})
    ) == [expected]


def test_own_domains_are_those_that_refer_many_later_requests():
    counts = {"www.mine.net": 50, "cdn.mine.net": 10, "www.google.com": 500, "hotlinker.org": 5}
    assert own_domains(counts) == {"mine.net"}


def times(day, clocks, zone="Europe/Amsterdam", place=None):
    moments = [
        datetime.fromisoformat(f"{day} {at}").replace(tzinfo=ZoneInfo(zone)) for at in clocks
    ]
    microseconds = np.array([int(moment.timestamp()) * 10**6 for moment in moments])
    return rows(time_attributes(microseconds, date.fromisoformat(day), ZoneInfo(zone), place))


def test_phases_follow_the_clock_on_a_day_of_23_hours():
    phases = times("2026-03-29", ["05:59:59", "06:00", "11:59", "12:00", "18:00"])
    assert phases == [(p, "yes") for p in ("night", "morning", "morning", "afternoon", "evening")]


def test_holidays_and_weekends_go_by_country():
    assert times("2026-04-27", ["10:00"], place="NL") == [("morning", "no", "yes")]
    assert times("2026-04-27", ["10:00"], place="US-CA") == [("morning", "no", "no")]
    assert times("2026-06-12", ["10:00"], place="SA") == [("morning", "yes", "no")]


@pytest.mark.parametrize(
    ("field", "text", "expected"),
    [
        ("screen", "1600x900x32x32", {"screen_ratio": "1.78", "screen_pixels": "1440000"}),
        ("re", "1583x708", {"window_ratio": "2.24", "window_pixels": "1120000"}),
        ("screen", "0x0", {"screen_ratio": None, "screen_pixels": None}),
        ("lng", "nl-NL", {"language": "nl"}),
        ("site_section", "16", {"section": "weather"}),
        ("site_section", "17", {"section": "17"}),
        ("ref", "https://www.example.net/a/b", {"ref": "example.net", "ref_path": "/a/b"}),
        ("roinbh", "23", {"roinbh": "23"}),
        ("roinbh", "0", {"roinbh": "0"}),
        ("roinbh", " -.04567", {"roinbh": "-0.0457"}),
        ("roinbh", "+5.", {"roinbh": "5"}),
        ("roinbh", "inf", {"roinbh": None}),
        ("UA_PROF", "x.xml", {"ua_profile": "x.xml"}),
        ("Basket Value", "12.345", {"basket_value": "12.3"}),
        ("plan", " ", {"plan": None}),
    ],
)
def test_further_fields(field, text, expected):
    settings = AttributeSettings(sections={"16": "weather"}, numbers=("Basket Value",))
    found = field_attributes(attribute_name(field), coded(text, None), settings)
    assert pa.table(found).to_pylist() == [expected, dict.fromkeys(expected)]


def test_items_in_words():
    assert in_words("device=phone") == "on a phone"
    assert in_words("a_referrer_kind") == "kind of referrer"
    assert in_words("plan={gold}=1") == "with plan {gold}=1"
    assert in_words(range_item("roinbh", -np.inf, 1500)) == "with roinbh under 1,500"
    assert in_words(range_item("roinbh", 2, 5)) == "with roinbh from 2 to under 5"


def test_log_text_in_an_item_stays_text_in_sql():
    odd = "x' or 1=1 --"
    table = pa.table({"a_page": [odd, odd, odd, "/"], "a_size": ["1", "2", "5", "2"]})
    condition = sql_condition([f"page={odd}", range_item("size", 2, 5)])
    assert duckdb.from_arrow(table).filter(condition).fetchall() == [(odd, "2")]
