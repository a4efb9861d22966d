import random
from datetime import UTC, datetime, timedelta

import pytest

from tests.support import hit, last_hit

PATHS = "select day::text, pages from sessions order by started_at"
LABELS = "select clicked from sessions order by started_at"


def test_the_thesis_example_gives_its_three_sessions(site):
    views = [("21:30:43", 1, "index"), ("21:31:05", 2, "index"), ("21:32:43", 1, "weer")]
    views += [("21:33:05", 2, "weer"), ("21:34:20", 1, "buienradar"), ("22:21:20", 1, "weer")]
    views += [("22:31:20", 1, "buienradar")]
    rows = (f"2012-10-31 {at},c{who},192.0.2.{who},{page}\n" for at, who, page in views)
    site.write("views.csv", "time,cookie,ip,page\n", *rows)
    site.configure('[goal]\nlanding = ["index"]')
    site.build_warehouse()

    assert site.rows("select pages, is_landing from sessions order by started_at") == [
        (["index", "weer", "buienradar"], True),
        (["index", "weer"], True),
        (["weer", "buienradar"], False),
    ]


def test_only_a_pause_longer_than_the_gap_opens_a_session(site):
    site.write("a.log", hit("10:00:00"), hit("10:30:00", "/a"), hit("11:00:01", "/b"))
    site.build_warehouse()
    assert site.rows(PATHS) == [("2026-03-10", ["/", "/a"]), ("2026-03-10", ["/b"])]


def test_page_groups_apply_to_stored_history(site):
    site.write("a.log", hit(page="/product/1"), hit(page="/product/"), hit(page="/products"))
    site.call("ingest")
    (site.logs / "a.log").unlink()
    site.configure('[pages]\ngroups = ["/product/*"]')
    groups = site.column("select page_group from pageviews order by page")
    assert groups == ["/product/*", "/product/*", "/products"]


@pytest.mark.parametrize(
    ("goal", "second_page", "clicked"),
    [
        ("", "https://a.example.org/", False),
        ("", "https://b.example.org/", True),
        ("", "https://a.example.org/cookies", False),
        ('reach = ["/cart/"]', "https://a.example.org/cart", True),
        ('reach = ["/cart/*"]', "https://a.example.org/news", False),
        ('reach = ["b.example.org/*"]', "https://b.example.org/x", True),
        ('reach = ["b.example.org/*"]', "https://a.example.org/x", False),
        ('reach = ["/caf%C3%A9"]', "https://a.example.org/café", True),
        ('reach = ["/it\'s"]', "https://a.example.org/it's", True),
    ],
)
def test_a_click_is_another_place_that_meets_the_goal(site, goal, second_page, clicked):
    site.configure(f"[goal]\n{goal}")
    rows = ["10:00:00,v,https://a.example.org/", f"10:00:09,v,{second_page}", "12:00:00,w,/"]
    site.write("views.csv", "time,visitor,url\n", *(f"2026-03-10 {row}\n" for row in rows))
    site.build_warehouse()
    assert site.column(LABELS) == [clicked, None]


def test_a_label_waits_across_midnight(site):
    site.write("a.log", hit("23:55:00"))
    site.build_warehouse()
    assert site.column(LABELS) == [None]

    site.write("b.log", hit("00:05:00", "/a", day="2026-03-11"))
    site.build_warehouse()
    assert site.rows(PATHS) == [("2026-03-10", ["/", "/a"])]
    assert site.column(LABELS) == [True]


def test_days_are_cut_on_the_projects_clock(site):
    site.configure('timezone = "Europe/Amsterdam"')
    first, last = hit("22:10:00", day="2026-10-24"), hit("22:50:00", day="2026-10-25")
    site.write("a.log", first, last, hit("23:30:00", "/a", day="2026-10-25"))
    site.build_warehouse()
    assert site.rows(PATHS) == [("2026-10-25", ["/"])] * 2 + [("2026-10-26", ["/a"])]


def test_a_given_session_id_stands_in_for_the_gap(site):
    rows = ["10 20:00:00,s1,/", "10 20:01:00,s2,/b", "11 03:00:00,s1,/a"]
    site.write("v.csv", "time,session_id,page,visitor\n", *(f"2026-03-{r},v\n" for r in rows))
    site.build_warehouse()
    assert site.rows(PATHS) == [("2026-03-10", ["/", "/a"]), ("2026-03-10", ["/b"])]


def test_session_ids_alone_tell_visitors_apart(site):
    rows = ["10:00:00,s1,/", "10:00:05,s2,/b", "10:00:09,s1,/a", "15:00:00,s3,/c"]
    site.write("v.csv", "time,session_id,page\n", *(f"2026-03-10 {row}\n" for row in rows))
    site.build_warehouse()
    assert [pages for _, pages in site.rows(PATHS)] == [["/", "/a"], ["/b"], ["/c"]]


def test_ties_in_time_keep_file_order(site):
    site.write("a.log", *(hit(page=page) for page in ("/z", "/a", "/m")), last_hit())
    site.build_warehouse()
    assert site.column("select pages from sessions") == [["/z", "/a", "/m"]]


def plain_sessions(views, gap=timedelta(minutes=30)):
    newest, sessions, latest = max(views)[0], [], {}
    for view in sorted(views):
        when, address, _ = view
        if address not in latest or when - latest[address][-1][0] > gap:
            latest[address] = []
            sessions.append(latest[address])
        latest[address].append(view)
    for session in sessions:
        pages = [page for *_, page in session]
        has_click = any(page not in (pages[0], "/cookies") for page in pages)
        is_over = newest > session[-1][0] + gap
        label = True if has_click else False if is_over else None
        yield session[0][0], session[-1][0], pages, label, f"https://{session[0][1]}.example.net/"


@pytest.mark.parametrize(("seed", "shards"), [(1, 1), (2, 3), (3, 7)])
def test_sessions_agree_with_a_plain_loop(site, seed, shards):
    rng = random.Random(seed)
    start = datetime(2026, 3, 10, 21, tzinfo=UTC)
    seconds = rng.sample(range(6 * 3600), 300) + rng.sample(range(25 * 3600, 29 * 3600), 200)
    views = [
        (start + timedelta(seconds=s), rng.randrange(40), rng.choice(["/", "/", "/a", "/cookies"]))
        for s in seconds
    ]
    lines = (
        hit(f"{t:%T}", page, f"192.0.2.{n}", day=f"{t:%F}", referrer=f"https://{n}.example.net/")
        for t, n, page in views
    )
    site.configure(f"shards = {shards}")
    site.write("a.log", *lines)
    site.build_warehouse()

    found = site.rows("select started_at, ended_at, pages, clicked, referrer from sessions")
    assert sorted(found) == sorted(plain_sessions(views))
