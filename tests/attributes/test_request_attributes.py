from datetime import datetime
from zoneinfo import ZoneInfo

import duckdb
import numpy as np
import pyarrow as pa
import pytest
import ua_parser

from pipeline.attributes.agents import agent_parts
from pipeline.attributes.channels import OTHER_CLICKS, PAID_CLICKS, channel
from pipeline.attributes.choice import unmatched_ignores
from pipeline.attributes.items import (
    group_item,
    in_words,
    item_test,
    missing_item,
    other_than_item,
    range_item,
    sql_condition,
)
from pipeline.attributes.referrers import OwnDomains, guess_own_domains, referrer_parts
from pipeline.attributes.rules import Rules
from pipeline.attributes.times import QUARTER_HOUR, clock
from pipeline.ingest.cleaning.queries import CLICK_IDS
from pipeline.settings import Settings
from tests.support import CHROME, FIREFOX

ANDROID = (
    "Mozilla/5.0 (Linux; Android 13; SM-G991B) AppleWebKit/537.36 Chrome/120.0.0.0 {}Safari/537.36"
)
IPHONE = (
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15 "
    "(KHTML, like Gecko) Version/18.1 Mobile/15E148 Safari/604.1"
)


def described(fields=None, settings=None, **request):
    rules = Rules(Settings.model_validate(settings or {}))
    return rules.describe({"quarter_hour": 0, "entry_page": "/"} | request, fields or {})


def test_agents():
    agents = [CHROME, FIREFOX, IPHONE, ANDROID.format("Mobile "), ANDROID.format(""), "?", None]
    assert list(map(agent_parts, agents)) == [
        ("Chrome", "Windows", "desktop", None),
        ("Firefox", "Linux", "desktop", None),
        ("Safari", "iOS", "phone", "Apple"),
        ("Chrome", "Android", "phone", "Samsung"),
        ("Chrome", "Android", "tablet", "Samsung"),
        ("Other", "Other", "desktop", None),
        (None, None, None, None),
    ]


def test_build_numbers_may_be_ignored_but_not_model_numbers():
    phone = "Mozilla/5.0 (Linux; Android 13; {} Build/TP1A.{}) Chrome/120.0.{}.1 Mobile Safari/537"
    texts = [phone.format(model, n, n) for model in ("SM-G991B", "XT1032") for n in (6099, 220624)]
    assert [brand for *_, brand in map(agent_parts, texts)] == [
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
    assert referrer_parts(OwnDomains({"sister.net"}, {"mine.net"}), referrer, host) == expected


@pytest.mark.parametrize(
    ("agent", "tracked"),
    [
        (IPHONE, {"device": "mobile", "os": "iOS", "browser": "Safari"}),
        (IPHONE, {"device": "Smartphone", "browser": "Mobile Safari"}),
        (ANDROID.format("Mobile "), {"device": "mobile", "os": "android", "browser": "Chrome"}),
        (
            ANDROID.format("Version/4.0 Mobile ").replace(")", "; wv)"),
            {"browser": "Android Webview"},
        ),
        (CHROME.replace("Windows NT 10.0", "Macintosh; Intel Mac OS X 10_15"), {"os": "Macintosh"}),
        (FIREFOX.replace("X11;", "X11; Ubuntu;"), {"os": "Linux", "device": "Computer"}),
        ("?", {"os": "<Other>", "browser": "<Other>"}),
    ],
)
def test_a_tracker_and_a_user_agent_give_the_same_names(agent, tracked):
    assert described(tracked).items() <= described(user_agent=agent).items()


@pytest.mark.parametrize(
    ("expected", "referrers"),
    [
        ("organic search", "google.com.br ya.ru m.baidu.com search.naver.com go.mail.ru yandex.kz"),
        ("organic search", "search.seznam.cz suche.web.de cn.bing.com search.yahoo.co.jp m.sm.cn"),
        ("organic search", "android-app://com.google.android.googlequicksearchbox/"),
        ("social", "lm.facebook.com t.co away.vk.com old.reddit.com android-app://com.pinterest"),
        ("ai", "chatgpt.com www.perplexity.ai gemini.google.com copilot.microsoft.com claude.ai"),
        ("email", "mail.google.com outlook.live.com e.mail.ru us.mail.yahoo.com webmail.uni.edu"),
        ("referral", "docs.google.com news.yahoo.com google.evil.com microsoft.com notx.com"),
        ("internal", "shop.example.org mail.example.org search.example.org"),
    ],
)
def test_channels_by_referrer(expected, referrers):
    found = {
        one: channel(OwnDomains(), one, "example.org", *[None] * 3) for one in referrers.split()
    }
    assert found == dict.fromkeys(found, (expected,))


@pytest.mark.parametrize(
    ("referrer", "source", "medium", "click_tag", "expected"),
    [
        (None, None, None, None, "direct"),
        (None, "(direct)", "(none)", None, "direct"),
        ("https://google.com/", None, None, "gclid", "paid search"),
        ("https://google.com/", "google", "organic", "gclid", "paid search"),
        ("https://youtube.com/", None, None, "gclid", "paid social"),
        (None, None, None, "ttclid", "paid social"),
        (None, None, None, "fbclid", "social"),
        (None, "FB", "Paid_Social", "fbclid", "paid social"),
        (None, "instagram", "cpc", None, "paid social"),
        (None, "google", "CPC", None, "paid search"),
        (None, "google", "display", None, "other"),
        (None, "google", "organic", None, "organic search"),
        (None, "linkedin", "organic", None, "social"),
        ("https://google.com/", "weekly", "E-Mail", None, "email"),
        (None, "newsletter", None, None, "email"),
        (None, "chatgpt.com", None, None, "ai"),
        (None, "perplexity.ai", "referral", None, "ai"),
        (None, "blog.net", "referral", None, "referral"),
        (None, "shop.example.org", "referral", None, "internal"),
        ("https://example.org/old", "poster", "qr", None, "other"),
    ],
)
def test_channels_by_tags_and_click_ids(referrer, source, medium, click_tag, expected):
    assert channel(OwnDomains(), referrer, "example.org", source, medium, click_tag) == (expected,)


def test_every_stored_click_id_has_a_channel():
    assert set(CLICK_IDS.split("|")) <= {*PAID_CLICKS, *OTHER_CLICKS}


def test_letter_case_makes_no_second_source():
    assert described(campaign_source="NewsLetter ") == described(campaign_source="newsletter")


def test_own_domains_are_those_that_refer_many_later_requests():
    counts = {"www.mine.net": 50, "cdn.mine.net": 10, "www.google.com": 500, "hotlinker.org": 5}
    assert guess_own_domains(counts) == ["mine.net"]


def times(day, clocks, zone="Europe/Amsterdam", place=None):
    moments = [
        datetime.fromisoformat(f"{day} {at}").replace(tzinfo=ZoneInfo(zone)) for at in clocks
    ]
    quarters = (int(moment.timestamp()) * 10**6 // QUARTER_HOUR for moment in moments)
    return [clock(ZoneInfo(zone), place, quarter) for quarter in quarters]


def test_phases_follow_the_clock_on_a_day_of_23_hours():
    phases = times("2026-03-29", ["05:59:59", "06:00", "11:59", "12:00", "18:00"])
    assert [one[0] for one in phases] == ["night", "morning", "morning", "afternoon", "evening"]


def test_hours_in_a_zone_that_is_off_by_a_quarter():
    hours = times("2026-03-29", ["05:59:59", "06:00"], "Asia/Kathmandu")
    assert hours == [("night", "5", "yes"), ("morning", "6", "yes")]


def test_holidays_and_weekends_go_by_country():
    assert times("2026-04-27", ["10:00"], place="NL") == [("morning", "10", "no", "yes")]
    assert times("2026-04-27", ["10:00"], place="US-CA") == [("morning", "10", "no", "no")]
    assert times("2026-06-12", ["10:00"], place="SA") == [("morning", "10", "yes", "no")]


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
        ("channel", "app", {"source_channel": "app"}),
    ],
)
def test_further_fields(field, text, expected):
    settings = {"attributes": {"sections": {"16": "weather"}, "numbers": ["Basket Value"]}}
    with_values = {name: value for name, value in expected.items() if value}
    assert described({field: text}, settings) == described() | with_values


def test_an_ignored_name_that_no_attribute_has_gets_the_nearest():
    settings = Settings.model_validate(
        {"model": {"ignore": ["a_device", "OS", "netwrk", "screen"]}}
    )
    columns = ["day", "a_device", "a_system", "a_network", "a_screen_ratio"]
    typo, field = unmatched_ignores(settings, columns)
    assert "'netwrk'" in typo and "Nearest: network" in typo
    assert "Nearest: screen_ratio" in field


def test_a_missing_value_is_an_item():
    assert in_words(missing_item("language")) == "with no language"
    assert in_words(missing_item("earlier_purchases")) == "who have not bought before"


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


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        ("size=2", ["2"]),
        (missing_item("size"), [None]),
        (range_item("size", 2, 5), ["2", "4.5"]),
        (group_item("size", ["it's", "5"]), ["5", "it's"]),
        (other_than_item("size", "2"), ["4.5", "5", "it's", None]),
    ],
)
def test_an_item_holds_of_the_same_landings_in_python_as_in_sql(item, expected):
    values = ["2", "4.5", "5", "it's", None]
    table = duckdb.from_arrow(pa.table({"a_size": values}))
    assert [value for (value,) in table.filter(sql_condition([item])).fetchall()] == expected
    assert [value for value in values if item_test(item)({"size": value})] == expected
