"""One request in plain Python gives what ingest stores."""

import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from pipeline.ingest.cleaning.single import RequestCleaner
from pipeline.settings.sources import Source
from tests.cleaning.support import KEY, odd_text, stored
from tests.support import CHROME, FIREFOX

URLS = [
    "https://Shop.example:443/caf%C3%A9/?id=3&utm_source=News+Letter&gclid=1#top",
    "www.shop.example/#!/orders/7?tab=2",
    "/?utm_campaign=ann+x%40mail.example&id=a%26b",
    "http://[2001:db8::1]:80/" + "long/" * 900,
]
AGENTS = [CHROME, FIREFOX, FIREFOX.replace(" ", "+"), CHROME.replace(" ", "%20"), "x from 1.2.3.4"]
CLIENTS = [
    *("192.0.2.1", "192.0.2.1:80", "::ffff:192.0.2.1", "[2001:db8::1]:443", "2001:DB8::2%eth0"),
    *("64:ff9b::1.2.3.4", "Name.example", "256.0.0.1", "192.0.2.1, 10.0.0.1", "x, 10.0.0.1"),
    *("192.0.2.1, 192.0.2.2", "2001:db8::1,unix:", "192.0.2.1,"),
]
IDS = ["a1", "null", "(Not Set)", "n=1; id=abc", "grid=1", "YWJj==", " a1 "]


SOURCES = [
    {},
    {
        "keep_parameters": ["id", "#", "page"],
        "cookie_name": "id",
        "trusted_proxies": ["10.0.0.0/8"],
    },
]


def drawn_request(chance):
    def field(*usual):
        return chance.choice([chance.choice([None, "", "-", *usual]), odd_text(chance)])

    odd_url = chance.choice(["/", "/?", "https://", "x"]) + odd_text(chance)
    return {
        "url": chance.choice([chance.choice(URLS), odd_url, odd_url]),
        "referrer": field(*URLS),
        "user_agent": field(*AGENTS),
        "ip": chance.choice([None, "-", *CLIENTS]),
        "visitor": chance.choice([None] * 20 + IDS),
        "cookie": chance.choice([None] * 20 + IDS),
        "attributes": {"plan": field("Gold", "x" * 300), "ref": field(*URLS)},
    }


def as_fields(request):
    fields = dict(request)
    plan, ref = fields.pop("attributes").values()
    return fields | {"property:plan": plan, "property:ref": ref, "event": plan}


@pytest.mark.parametrize("source", SOURCES)
def test_one_request_equals_its_stored_row(source):
    chance, cleaner = random.Random(0), RequestCleaner(Source(**source), KEY, Path())
    requests = [drawn_request(chance) for _ in range(3000)]
    rows = stored(*map(as_fields, requests), **source).to_dicts()
    for request, row in zip(requests, rows, strict=True):
        row["properties"] = json.loads(row["properties"] or "{}")
        row["visitor_id"] = None if row["is_anonymous"] else row["visitor_id"]
        cleaned = cleaner.clean(**request)
        assert cleaned == {name: row[name] for name in cleaned}, request
        assert cleaner.event_name(request["attributes"]["plan"] or "") == row["event"]


def test_it_needs_no_polars():
    code = "import sys, pipeline.ingest.cleaning.single; sys.exit('polars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
