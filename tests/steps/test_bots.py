from collections import Counter

import pytest

from tests.support import CHROME, FIREFOX, hit

SITE = "https://www.example.org"
CRAWLER = "ExampleSpider/1.0"


def clock(seconds):
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def browse(ip, page="/", at=36000, referrer="https://www.google.com/", **fields):
    """A page view, and the style sheet that a browser loads for it."""
    sheet = hit(clock(at), "/site.css", ip, referrer=SITE + page, **fields)
    return hit(clock(at), page, ip, referrer=referrer, **fields) + sheet


def crowd(size=20, **fields):
    return [browse(f"198.51.100.{n}", **fields) for n in range(size)]


def reasons(site, *lines):
    site.write("a.log", *lines)
    site.build_warehouse()
    return Counter(site.column("select bot_reason from sessions"))


def series(pauses, start=0):
    times = [start + sum(pauses[:n]) for n in range(len(pauses) + 1)]
    return [hit(clock(at), f"/p{n}") for n, at in enumerate(times)]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([hit(agent=CRAWLER)], {"declared": 1}),
        ([hit(agent=CRAWLER), hit(page="/a")], {"declared": 1, "crawler address": 1}),
        ([hit(agent="WhatsApp/2.23"), hit(page="/a")], {"declared": 1, None: 1}),
        ([hit(page="/.env", status=404), hit()], {"probing": 1}),
        ([hit(page="/wp-login.php"), hit(page="/gone", status=404)], {None: 1}),
        ([hit(referrer="http://semalt.com/x")], {"referrer spam": 1}),
        (series([0, 1, 2] * 10), {"rate": 1}),
        (series([60] * 12), {"clockwork": 1}),
        (series([3600] * 12), {"clockwork": 13}),
        (series([1700, 900] * 20), {"endless": 1}),
        (series([8, 95, 30, 400, 12] * 6), {None: 1}),
        ([hit(agent=f"{CHROME} v{n % 10}") for n in range(30)], {"rotating agents": 10}),
    ],
)
def test_each_machine_gets_its_reason(site, lines, expected):
    assert reasons(site, *lines) == expected


def test_a_missing_agent_counts_only_where_agents_are_logged(site):
    assert reasons(site, hit(agent="-"))[None] == 1
    assert reasons(site, hit(agent="-"), *(hit(ip=f"192.0.2.{n}") for n in range(2, 9))) == {
        None: 7,
        "no agent": 1,
    }


def test_an_office_with_a_crawler_in_it_stays_people(site):
    staff = [browse("192.0.2.1", agent=f"{CHROME} v{n}") for n in range(25)]
    assert reasons(site, *staff, hit(agent=CRAWLER)) == {None: 25, "declared": 1}


def test_fetching_no_assets_counts_only_where_people_plainly_do(site):
    assert reasons(site, *crowd(), hit()) == {None: 20, "no assets": 1}

    behind_a_cache = [hit(ip=f"203.0.113.{n}", referrer="https://www.bing.com/") for n in range(60)]
    assert reasons(site, *crowd(), hit(), *behind_a_cache) == {None: 81}


def test_a_returning_visitor_may_have_the_assets_cached(site):
    returning = hit(ip="198.51.100.1", day="2026-03-20")
    assert reasons(site, *crowd(), returning, hit(day="2026-03-20")) == {None: 21, "no assets": 1}


def test_unmarked_prefetches_are_no_clicks_but_pages_shown_are(site):
    prefetches = [
        browse(f"192.0.2.{n}", agent=FIREFOX)
        + hit("10:00:03", "/next", f"192.0.2.{n}", referrer=f"{SITE}/", agent=FIREFOX)
        for n in range(8)
    ]
    opened = browse("192.0.2.0", "/about", 36005, f"{SITE}/", agent=FIREFOX)
    reasons(site, *crowd(), *prefetches, opened)
    assert site.column("select pages from sessions where clicked") == [["/", "/about"]]


def test_quick_clicks_stay_where_all_browsers_make_them(site):
    visits = [
        browse(f"192.0.2.{n}", agent=agent)
        + hit("10:00:03", "/next", f"192.0.2.{n}", referrer=f"{SITE}/", agent=agent)
        for n, agent in enumerate([FIREFOX, CHROME] * 8)
    ]
    reasons(site, *visits)
    assert site.value("select count_if(clicked) from sessions") == 16


@pytest.mark.parametrize(
    ("exclusion", "pages"),
    [
        ('networks = ["192.0.2.0/25"]', ["/near"]),
        ('networks = ["192.0.0.0/8"]', ["/far", "/near"]),
        ('networks = ["192.0.2.200"]', ["/far"]),
        ('networks = ["2001:db8:1::/48"]', ["/six"]),
        ('networks = ["2001:db8::/32"]', ["/six"]),
        ('networks = ["2001:db8:1:2::9"]', ["/six"]),
        ('networks = ["2001:db8:2::/48"]', []),
        ('agents = ["firefox/*.0"]', ["/far"]),
        ('referrers = ["intranet.example"]', ["/near"]),
    ],
)
def test_exclusions_apply_to_stored_history(site, exclusion, pages):
    near = hit(page="/near", referrer="https://intranet.example.org/")
    far, six = (
        hit(page="/far", ip="192.0.2.200", agent=FIREFOX),
        hit(page="/six", ip="2001:db8:1:2::9"),
    )
    assert reasons(site, near, far, six) == {None: 3}
    (site.logs / "a.log").unlink()
    site.configure(f"[bots]\n{exclusion}")
    site.build_warehouse()

    excluded = "select entry_page from sessions where bot_reason = 'excluded' order by 1"
    assert site.column(excluded) == pages


def test_behaviour_rules_can_be_switched_off(site):
    site.configure("[bots]\nby_behaviour = false")
    lines = [*series([60] * 12), hit(agent=CRAWLER)]
    assert reasons(site, *lines) == {None: 1, "declared": 1}
