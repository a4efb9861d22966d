"""A page view is what a person saw."""

import pytest

from pipeline.warehouse.page_rules import PageRules
from tests.steps.rows import SEARCH, SITE, Tables, at, request, tracked, with_evidence

LANDING = [request(0, "/home", referrer=SEARCH), request(0, "/site.css", came_from="/home")]


def seen(*hits):
    tables = with_evidence(hits).run("pageviews")
    return tables.column("select page from pageviews order by occurred_at, page")


def ahead(clock, page, came_from="/home"):
    return request(clock, page, came_from=came_from, purpose="prefetch")


def test_each_row_gets_its_kind():
    downloads = ["a.docx", "a.XLSX", "a.tar.gz", "a.7z", "a.apk", "a.iso", "a.flac", "a.epub"]
    pages = ["a.html", "a.php", "a.aspx", "a.jsp", "a.cgi", "a.do", "v1.2", "example.org", "a.b/c"]
    kinds = [
        *((request(page=f"/{name}"), "other") for name in downloads),
        *((request(page=f"/{name}"), "pageview") for name in pages),
        (request(status=304), "pageview"),
        (request(page="/api/docs"), "pageview"),
        (request(page="/wiki/Node.js", purpose="page"), "pageview"),
        (tracked(page="/api/guide.pdf"), "pageview"),
        (tracked(event="purchase"), "event"),
        (request(page="/api/cart"), "other"),
        (request(page="/admin/users"), "other"),
        (request(page="/blog/feed"), "other"),
        (request(page="/export", purpose="download"), "other"),
        (request(purpose="frame"), "other"),
        (request(method="HEAD"), "other"),
        (request(method="POST"), "other"),
        (request(page="/app.JS"), "asset"),
        (request(purpose="prefetch"), "prefetch"),
        (request(status=302), "redirect"),
        (request(status=404), "error"),
    ]
    settings = {"include": ["/api/docs"], "exclude": ["/admin/*"]}
    tables = Tables([row for row, _ in kinds], pages=settings)
    found = tables.rows("select page, kind from classified_hits order by position")
    assert found == [(row["page"], kind) for row, kind in kinds]


def test_names_and_patterns_are_the_same_in_sql_and_for_one_request():
    places = [
        ("/docs/index.html", None, None, "/docs", "/docs/index.html"),
        ("/Default.aspx", "id=3", None, "/?id=3", "/?id=3"),
        ("/index.php", None, 2**40 + 255, "/#000000ff", "/"),
        ("/story", None, 1, "/story#00000001", "/st[o]ry"),
        ("/shop", None, None, "/shop", "a.example/shop/*"),
        ("/reindex.html", None, None, "/reindex.html", "/reindex.html"),
        ("index", None, None, "index", "index"),
    ]
    hits = [request(page=p, query=q, route_id=r, host="a.example") for p, q, r, *_ in places]
    groups = ["/docs/index.html", "/", "/st[o]ry", "b.example/*", "a.example/shop/*"]
    tables = Tables(hits, pages={"groups": groups})
    expected = [place[3:] for place in places]
    named = "select page_name, page_group(page_name, host) from classified_hits order by position"
    assert tables.rows(named) == expected
    rules = PageRules(tables.settings)
    names = [rules.name(*place[:3]) for place in places]
    assert [(name, rules.group(name, "a.example")) for name in names] == expected


def test_prefetched_pages_count_from_when_they_are_first_named():
    fetches = [ahead(1, page) for page in ("/a", "/b", "/c", "/home")]
    visits = [request(20, "/c.png", came_from="/c"), ahead(40, "/d", "/a"), ahead(41, "/e", "/a")]
    tables = with_evidence([*LANDING, *fetches, *visits]).run("pageviews")
    assert tables.rows("select page, occurred_at from pageviews order by 2") == [
        ("/home", at(0)),
        ("/c", at(20)),
        ("/a", at(40)),
    ]


@pytest.mark.parametrize(
    ("later", "pages"),
    [
        ([ahead(5, "/a"), ahead(5, "/a.png", "/a")], []),
        ([ahead(5, "/a"), request(9, "/a"), request(9, "/a.png", came_from="/a")], ["/a"]),
        ([ahead(5, "/a"), ahead(9, "/a"), request(9, "/a.png", came_from="/a")], ["/a"]),
        ([ahead(5, "/"), request(60, "/b", referrer=SEARCH)], ["/b"]),
        ([ahead(5, "/"), request(60, "/b", came_from="/")], ["/", "/b"]),
        ([ahead(5, "/a.css"), request(9, "/a.woff", came_from="/a.css")], []),
        ([ahead(5, "/a"), request(9, "/a.png", 2, came_from="/a")], []),
    ],
    ids=["prerendered", "asked again", "twice", "search", "home", "style", "another's"],
)
def test_only_a_page_that_was_rendered_counts_and_only_once(later, pages):
    assert seen(*LANDING, *later) == ["/home", *pages]


def test_what_a_service_worker_fetched_counts_only_if_it_was_shown():
    cached = [request(9, page, came_from="/sw.js") for page in ("/offline", "/agenda")]
    worker = [request(8, "/sw.js"), *cached, request(60, "/map.png", came_from="/agenda")]
    assert seen(*LANDING, *worker) == ["/home", "/agenda"]
    assert seen(request(referrer="https://github.com/someone/thing.js")) == ["/"]


def test_a_page_that_comes_with_its_referrer_is_a_frame_unless_it_leads_on():
    framed = [request(1, "/map", came_from="/home"), request(1, "/map.js", came_from="/map")]
    assert seen(*LANDING, *framed) == ["/home"]
    assert seen(*LANDING, *framed, request(9, "/b", came_from="/map")) == ["/home", "/map", "/b"]
    assert seen(*LANDING, request(3, "/quick", came_from="/home")) == ["/home", "/quick"]


def series(times, page="/inbox", came_from="/home", routed=False):
    return [request(t, page, came_from=came_from, route_id=t if routed else None) for t in times]


@pytest.mark.parametrize(
    ("later", "count"),
    [
        (series([10, 20, 31, 40, 50]), 0),
        (series([*range(10, 100, 10), 4000]), 0),
        (series(range(10, 200, 10), routed=True), 0),
        (series(range(60, 600, 60), "/home"), 0),
        ([*series(range(60, 600, 60)), request(61, "/a.png", came_from="/inbox")], 1),
        (series([10, 25, 70, 80, 200]), 5),
        (series(range(10, 200, 10), "/home", routed=True), 19),
        (series(range(10, 100, 10), came_from="/never-seen"), 9),
    ],
    ids=["poll", "paused", "cursor", "refresh", "opened", "person", "pager", "monitor"],
)
def test_a_steady_beat_is_polling(later, count):
    assert len(seen(*LANDING, *later)) == 1 + count


@pytest.mark.parametrize(
    ("pages", "delays", "count"),
    [("/a /b /a", (2, 4, 40), 3), ("/a /b /a", (9, 25, 40), 6), ("/a /a /a", (2, 3, 4), 6)],
)
def test_a_query_that_follows_many_pages_at_once_is_a_part_of_them(pages, delays, count):
    hits = [
        hit
        for n, (page, delay) in enumerate(zip(pages.split(), delays, strict=True))
        for hit in (request(0, page, n), request(delay, page, n, came_from=page, route_id=7))
    ]
    assert len(seen(*hits)) == count


def test_a_tracker_reports_only_what_was_seen():
    assert len(seen(tracked(), *(tracked(t, "/a", came_from="/") for t in range(1, 9)))) == 9


@pytest.mark.parametrize(
    ("spellings", "more", "pages"),
    [
        (["/About", "/about", "/About"], [], {"/About"}),
        (["/Cart.aspx", "/CART.ASPX", "/Cart.aspx"], [], {"/Cart.aspx"}),
        (["/aB3", "/Ab3"], [], {"/aB3", "/Ab3"}),
        (["/a", "/Us", "/us"], [request(9, "/A", status=404)], {"/a", "/Us", "/us"}),
        (["/Us"], [request(9, "/us", host="other.example")], {"/Us", "/us"}),
    ],
)
def test_letter_case_makes_no_page_where_the_site_ignores_it(spellings, more, pages):
    assert set(seen(*(request(n, page) for n, page in enumerate(spellings)), *more)) == pages


def test_a_referrer_is_spelled_as_its_page():
    referrers = [f"{SITE}/caf%C3%A9/", SITE, None]
    tables = Tables([request(referrer=referrer) for referrer in referrers])
    assert tables.column("select referring_page(referrer) from hits") == ["/café", "/", None]
