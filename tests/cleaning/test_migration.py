"""Rows as format 1 stored them come out as ingest now stores their lines."""

import polars as pl

from pipeline.migration.cleaning import UNKNOWN, cleaned_html, cleaned_requests, cleaned_text
from tests.cleaning.support import KEY, UUID, stored

AGENT = "App/1 (ann@mail.example)"
# A line's fields, and the columns in which format 1 differed under the same key.
CASES = [
    (
        {"ip": "192.0.2.1", "cookie": "c1", "user_agent": AGENT},
        {"visitor_id": 8199393114871639534, "user_agent": AGENT},
    ),
    ({"ip": "2001:db8::1", "user_agent": "A/1"}, {"visitor_id": 3420886696701925869}),
    ({"ip": "2001:db8::1", "visitor": "ann"}, {}),
    ({"url": "/about"}, {}),
    ({"session": "s"}, {"user_agent": "sid=a1; seen=2", "referrer": "192.0.2.1, 192.0.2.2"}),
    ({"session": "s", "url": f"/reset/{UUID}&u=ann"}, {"page": f"/reset/{UUID}&u=ann"}),
    ({"session": "s", "url": "/?utm_source=News%26u%3Dann"}, {"campaign_source": "News&u=ann"}),
    ({"session": "s", "url": f"/?id={UUID}&p=2"}, {"query": f"id={UUID}&p=2"}),
    (
        {"session": "s", "referrer": "http://a.example/%C3%A9%23u=1"},
        {"referrer": "http://a.example/%C3%A9%23u=1"},
    ),
    ({"session": "s", "property:a": "é 203.0.113.9"}, {"properties": '{"a":"é 203.0.113.9"}'}),
]


def test_migrated_rows_equal_those_read_anew():
    fresh = stored(*(fields for fields, _ in CASES), keep_parameters=["id", "p"])
    fresh = fresh.with_columns(position=(77 << 31) + pl.int_range(pl.len()))
    rows = [row | former for row, (_, former) in zip(fresh.to_dicts(), CASES, strict=True)]
    old = pl.DataFrame(rows, fresh.schema).drop(*UNKNOWN, "is_anonymous")
    migrated = cleaned_requests(old, KEY, ["id", "p"]).select(fresh.columns)
    assert migrated.drop("route_id").to_dicts() == fresh.drop("route_id").to_dicts()
    assert migrated["is_anonymous"].sum() == 1
    assert cleaned_requests(old.clear(), KEY).select(fresh.columns).schema == fresh.schema


def test_frozen_texts_name_pages_as_ingest_does():
    page = stored({"url": f"/reset/{UUID}"})["page"][0]
    assert (
        cleaned_text(f"entry_page=/reset/{UUID} & session=new", KEY)
        == f"entry_page={page} & session=new"
    )
    assert cleaned_text("/story?id=3&user=ann", KEY, ["id"]) == "/story?id=3"


def test_frozen_pages_keep_their_markup():
    markup = '<style>a{b:url(#c=1)}</style><a href="?d=1" title="%s">%s &lt;b&gt; 12.5%%</a>'
    before = markup % ("/u/ann@mail.example", "/a&amp;token=x")
    assert cleaned_html(before, KEY) == markup % ("/u/(email)", "/a")
