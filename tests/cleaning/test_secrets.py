import base64
import random
import re
import string
from itertools import product
from urllib.parse import quote

import polars as pl
import pytest

from pipeline.ingest.cleaning.secrets import SUSPECT, without_secrets
from tests.cleaning.support import JWT, KEY, UUID, column, odd_text, stored


def shown(text):
    return re.sub(r"\(token-[0-9a-f]{8}\)", "(token)", without_secrets(text, KEY))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/a&token=x/y", "/a"),
        ("/a&amp;user=ann", "/a"),
        ("/cb%23access_token=x", "/cb"),
        ("/read%25253Fuser%25253Dann", "/read"),
        ("/cart;jsessionid=A1/pay", "/cart/pay"),
        ("/login;next=/users/ann", "/login"),
        ("/(S(x1))/cart", "/cart"),
        ("/u/ann+shop@mail.example.json", "/u/(email).json"),
        ("/u/zoë%2540pošta.example/orders", "/u/(email)/orders"),
        ("/whois/203.0.113.99.json", "/whois/(address).json"),
        ("/ban/ip-2001:db8::7/undo", "/ban/ip-(address)/undo"),
        (f"/in/{JWT}/home", "/in/(token)/home"),
        (f"/orders/{UUID}.pdf", "/orders/(token).pdf"),
        ("/Plans-for-May-3f9a0c7e5b1d2a483f9a0c7e5b1d2a48", "/Plans-for-May-(token)"),
        ("/s/Xk2lP0-vR7sT4_uW1yZ3aB", "/s/(token)"),
        ("/verify/482913", "/verify/(token)"),
        ("/reset-password/k7x2m9", "/reset-password/(token)"),
        ("/feed/key=hunter/all", "/feed/key=(token)/all"),
    ],
)
def test_secrets_are_taken_out(text, expected):
    assert shown(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "/2026/03/ten-ways-to-brew-a-better-pot-of-tea",
        "/Google+Redesign/Apparel/Mens+T+Shirts",
        "/phones/Samsung-Galaxy-S24-5G-256GB-SM-S921BZKDEUB",
        "/product/B07XJ8C8F5",
        "/parts/MZ7L3960HCJR00A07",
        "/status/1773136800123456789",
        "/wiki/Geschwindigkeitsbeschraenkung",
        "/api/AbstractSingletonProxyFactoryBean.html",
        "/docs/v1.2.3/install",
        "/files/tool-2.10.0.14.zip",
        "/npm/chart@4.4.1/logo@2x.min.png",
        "/@teapots",
        "/Q&A/why?",
        "/tags/c#",
        "/at/12:30:45/std::vector",
        "/auth/oauth2/reset/password/confirm/step-2",
        "/100%",
    ],
)
def test_slugs_codes_and_versions_stay(text):
    assert without_secrets(text, KEY) == text


def test_distinct_tokens_stay_distinct_and_depend_on_the_key():
    pages = [f"/reset/{UUID}", f"/reset/{UUID[:-1]}0", f"/reset/{quote(UUID).replace('-', '%2D')}"]
    first, second, respelled = (without_secrets(page, KEY) for page in pages)
    assert first == respelled != second
    assert without_secrets(pages[0], b"another key") != first


@pytest.mark.parametrize(
    "draw",
    [
        lambda chance: chance.randbytes(16).hex(),
        lambda chance: base64.urlsafe_b64encode(chance.randbytes(24)).decode(),
        lambda chance: "".join(chance.choices(string.ascii_letters + string.digits, k=24)),
        lambda chance: "".join(chance.choices(string.ascii_lowercase + string.digits, k=32)),
    ],
)
def test_nearly_all_random_tokens_are_replaced(draw):
    chance = random.Random(0)
    tokens = [draw(chance) for _ in range(500)]
    assert sum(token in without_secrets(f"/x/{token}", KEY) for token in tokens) <= 5


def test_cleaning_twice_changes_nothing_and_the_quick_test_misses_nothing():
    chance = random.Random(0)
    texts = [odd_text(chance) for _ in range(10_000)]
    for text, is_suspect in zip(texts, pl.Series(texts).str.contains(SUSPECT), strict=True):
        cleaned = without_secrets(text, KEY)
        assert without_secrets(cleaned, KEY) == cleaned, text
        assert is_suspect or cleaned == text


def test_no_field_keeps_a_secret_however_often_it_is_encoded():
    secrets = [f"{mark}user=zq9" for mark in ("?", "&", "&amp;", ";", "#", "#a=1&", "?a&")]
    secrets += ["/zq9@mail.example", "/203.0.113.99", "/2001:db8::99", f"/{JWT}", f"/{UUID}"]
    requests = []
    for before, secret, encodings in product(("a", "news/2026", "é"), secrets, range(4)):
        for _ in range(encodings):
            secret = quote(secret, safe="")
        text = before + secret
        requests += [
            {"url": f"/{text}", "referrer": f"https://a.example/{text}", "event": text},
            {"url": f"/?utm_source={text}&id={text}", "referrer": f"android-app://a.b/{text}"},
            {"url": f"/#/{text}", "campaign_name": text, "property:a": text, "property:ref": text},
            {"url": f"https://a.example{secret}", "referrer": f"https://a.example{secret}"},
            {"user_agent": f"App/1.0 (+http://a.example/{text})"},
        ]
    texts = stored(*requests, keep_parameters=["id", "#"]).select(pl.col(pl.String)).unpivot()
    leaks = texts.filter(pl.col("value").str.contains("zq9|203.0.113|db8|eyJ|0b5f3c1e"))
    assert leaks.unique().rows() == []


def test_agents_keep_their_versions():
    kept = [
        "Mozilla/5.0 (X11; rv:1.9.2.13) Chrome/141.0.0.0 YaBrowser/25.8.41.112 Safari/537.36",
        "Mozilla/5.0 (iPhone) Mobile/15E148 Instagram 275.0.0.27.98 (iPhone13,2; scale=3.00)",
    ]
    others = {
        "App/1.0 (ann@mail.example; 203.0.113.99)": "App/1.0 ((email); (address))",
        "Check/2 (+http://203.0.113.99/?user=ann) Bot": "Check/2 (+http://(address)/) Bot",
    }
    assert column("user_agent", "user_agent", [*kept, *others]) == [*kept, *others.values()]


def test_a_referrer_is_spelled_like_the_page_that_it_names():
    path = f"/caf%C3%A9/{UUID}"
    row = stored({"url": path, "referrer": f"https://ann:pw@a.example:8443{path}?q=1"})
    assert row["referrer"][0] == "https://a.example:8443" + row["page"][0]
