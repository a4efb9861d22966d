"""Events, other requests and tags in sessions, and the signs of a browser."""

import random
from datetime import timedelta

import pytest

from tests.steps.rows import SEARCH, at, request, tracked, with_sessions

ACTIONS = "select step, kind, coalesce(name, page) from actions order by occurred_at, step"


def test_events_keep_a_session_alive_but_make_none():
    hits = [tracked("10:00"), tracked("10:25", event="play"), tracked("10:50", "/a")]
    hits += [tracked("10:55", event="add"), tracked("12:00", event="purchase", value=9)]
    tables = with_sessions(hits)
    assert tables.rows(
        "select pages, ended_at, active_until, events, order_value from sessions"
    ) == [(["/", "/a"], at("10:50"), at("10:55"), ["add", "play"], None)]


def test_a_label_is_open_until_the_gap_after_the_last_event():
    hits = [tracked("10:00"), tracked("10:20", event="play")]
    labels = [
        with_sessions(hits, now).column("select clicked from sessions")
        for now in ("10:50", "10:51")
    ]
    assert labels == [[None], [False]]


def test_an_event_just_before_the_first_page_view_joins_it():
    tables = with_sessions([tracked(0, event="consent"), tracked(5), tracked(9, "/a")])
    assert tables.rows("select started_at, clicked from sessions") == [(at(5), True)]
    assert tables.rows(ACTIONS) == [
        (0, "event", "consent"),
        (1, "pageview", "/"),
        (2, "pageview", "/a"),
    ]


def test_an_event_without_a_session_id_joins_the_session_in_which_it_falls():
    views = [tracked("10:00", session_key=1), tracked("10:10", session_key=2)]
    events = [tracked("10:05", event="a"), tracked("10:15", event="b"), tracked("11:00", event="c")]
    tables = with_sessions([*views, *events, tracked("10:16", event="d", session_key=1)])
    assert tables.column("select events from sessions order by started_at") == [["a", "d"], ["b"]]


def test_other_requests_join_a_session_and_keep_none_alive():
    hits = [request("10:00"), request("10:01", "/a.png"), request("10:02", "/talk.mp3")]
    hits += [request("10:03", "/cart", method="POST", status=500), request("10:04", method="HEAD")]
    hits += [request(clock, "/ping", method="POST") for clock in ("10:20", "10:40")]
    assert with_sessions([*hits, request("10:45", "/b")]).rows(ACTIONS) == [
        (1, "pageview", "/"),
        (2, "request", "GET"),
        (3, "request", "POST"),
        (1, "pageview", "/b"),
    ]


def test_an_order_counts_once_also_when_it_is_reloaded_days_later():
    def order(clock, number, visitor=1, day=10):
        return tracked(clock, "/done", visitor, day=day, event="sale", value=10, order_id=number)

    hits = [order(0, 7, day=2), tracked(0), order(1, 7), order(2, 8), order(3, 8)]
    hits += [tracked(0, visitor=2), order(1, 8, 2)]
    hits += [tracked(t, visitor=2, event="purchase", value=1) for t in (2, 3)]
    tables = with_sessions(hits).run("events")
    assert tables.column("select order_value from sessions order by visitor_id") == [10, 12]
    assert tables.rows("select count(*), count_if(is_repeat), sum(value) from events") == [
        (7, 2, 32)
    ]


def test_an_anonymous_page_view_gets_no_label():
    tables = with_sessions([tracked(is_anonymous=True), tracked(visitor=2)])
    assert tables.column("select clicked from sessions order by visitor_id") == [None, False]


def test_tags_survive_a_redirect_but_not_a_pause():
    def redirected(visitor, delay, **own):
        tags = {"campaign_source": "mail", "click_tag": "gclid"}
        return [request(0, "/go", visitor, status=301, **tags), request(delay, "/", visitor, **own)]

    tables = with_sessions(
        [*redirected(1, 1), *redirected(2, 60), *redirected(3, 0, campaign_source="own")]
    )
    assert tables.rows("select campaign_source, click_tag from sessions order by visitor_id") == [
        ("mail", "gclid"),
        (None, None),
        ("own", "gclid"),
    ]


def test_two_rows_in_one_place_of_two_files_are_one_session():
    twins = [request(page=page, position=1, stretch_id=n) for n, page in enumerate(["/a", "/b"])]
    assert with_sessions(twins).column("select pageview_count from sessions") == [2]


def test_a_long_session_keeps_its_first_thousand_pages():
    tables = with_sessions([tracked(n, f"/{n}") for n in range(1002)])
    assert tables.rows("select len(pages), pages[-1], exit_page, pageview_count from sessions") == [
        (1000, "/999", "/1001", 1002)
    ]


def plain_sessions(hits):
    runs, latest = [], {}
    for hit in sorted(hits, key=lambda hit: hit["occurred_at"]):
        run = latest.get(key := (hit["visitor_id"], hit["session_key"]))
        pause = run and hit["occurred_at"] - run[-1]["occurred_at"]
        if not run or (key[1] is None and pause > timedelta(minutes=30)):
            runs.append(run := [])
            latest[key] = run
        run.append(hit)
    for run in runs:
        if views := [hit for hit in run if not hit["event"]]:
            first, pages = views[0], [view["page"] for view in views]
            yield first["occurred_at"], pages, first["referrer"], len(run)


@pytest.mark.parametrize("seed", range(3))
def test_days_of_shuffled_rows_agree_with_a_plain_loop(seed):
    rng = random.Random(seed)
    hits = [
        tracked(
            second,
            rng.choice(["/", "/a", "/b"]),
            rng.randrange(12),
            referrer=f"https://{second}.example.net/",
            event=rng.choice([None, "play", "play"]),
            session_key=rng.choice([None] * 8 + [1, 2]),
        )
        for second in rng.sample(range(11 * 3600, 17 * 3600), 400)
    ]
    # Each session id has a page view, so that no event joins another's session.
    hits += [
        tracked(11 * 3600 - 1 - n, "/", n % 12, event=None, session_key=[None, 1, 2][n // 12])
        for n in range(36)
    ]
    counted = (
        "select started_at, pages, referrer, count(*) "
        "from sessions join actions using (session_id) group by all"
    )
    found = [row for day in (10, 11) for row in with_sessions(hits, day=day).rows(counted)]
    assert sorted(found) == sorted(plain_sessions(hits))


def crowd(asset="/site.css", **fields):
    views = [request(0, "/", n, referrer=SEARCH, **fields) for n in range(100, 120)]
    return views + [request(0, asset, n, came_from="/", **fields) for n in range(100, 120)]


@pytest.mark.parametrize(
    ("hits", "reason"),
    [
        ([*crowd(), request()], "no assets"),
        ([*crowd("/photo.jpg"), request()], "no assets"),
        ([*crowd(), request(), request(1, "/favicon.ico")], "no assets"),
        ([*crowd(), request(referrer=SEARCH), request(1, "/favicon.ico")], None),
        ([*crowd(), request(), request(1, "/gone.png", status=404, came_from="/")], None),
        ([*crowd(), request(source=1)], None),
        ([*crowd(), request(host="shop.example")], None),
        ([*crowd(), tracked()], None),
        ([*crowd(network="192.0.0.0/16"), request(network="192.0.0.0/16")], "no assets"),
        ([*crowd(network="192.0.0.0/16", day=9), request(network="192.0.0.0/16")], None),
        ([*crowd(network="192.0.0.0/16", day=9), request(network="10.1.0.0/16")], "no assets"),
    ],
)
def test_loading_no_assets_counts_on_its_own_site_and_without_a_cache(hits, reason):
    tables = with_sessions(hits)
    assert tables.column("select bot_reason from sessions where visitor_id = 1") == [reason]
    assert tables.column("select count(*) from actions where visitor_id = 1") == [int(not reason)]
