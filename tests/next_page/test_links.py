from pathlib import Path

import pytest

from pipeline.ingest.cleaning.single import RequestCleaner
from pipeline.next_page.side_effects import may_change_state
from pipeline.runs.running import build_due
from pipeline.serving.next_page_links import Links
from pipeline.settings.sources import Source
from pipeline.steps.next_page_links import name_of, url_of
from pipeline.steps.registry import plan
from tests.support import hit, last_hit

ACTIONS = """/logout /user/sign_out /account/LogOff /userlogout.php /?action=logout /cart/add/12
    /addtocart.aspx /shop?add-to-cart=7 /basket/removeItem /add-this-item-to-my-basket /abmelden
    /déconnexion /newsletter/unsubscribe /ordercompleted.html /wp-admin/post-new.php /выход
    /set-currency/eur /cart/clear.js"""
VIEWS = """/ /cart /basket.html /login /settings /address-book /catalog-outlet /blog/posts?page=2
    /2015/how-to-delete-a-branch-in-git /Apparel/Sunset+Tee /payment.html /news/updates /tea-set"""


def test_words_tell_actions_from_views():
    assert [url for url in ACTIONS.split() if not may_change_state(url)] == []
    assert [url for url in VIEWS.split() if may_change_state(url)] == []


@pytest.mark.parametrize(
    ("logged", "offered"),
    [
        ("/caf%C3%A9%20noir", "/caf%C3%A9%20noir"),
        ("/a%22%3C/script%3E", "/a%22%3C/script%3E"),
        ("/%5Cother.example", "/%5Cother.example"),
        ("/dp?id=7&utm_source=mail", "/dp?id=7"),
        ("/dp?id=7&colour=red", None),
        ("/search?q=hats", None),
        ("/#/hats", None),
        ("/files/0123456789abcdef0123456789abcdef", None),
        ("/people/ann@example.org", None),
        ("https://shop.example//other.example/a", None),
        ("/a/../b", None),
        ("/manual.pdf", None),
    ],
)
def test_a_page_is_offered_only_by_a_url_that_shows_it(logged, offered):
    cleaner = RequestCleaner(Source(keep_parameters=("id",)), bytes(32), Path())
    assert url_of(name_of(logged, cleaner), None, cleaner) == offered


def learned(site, settings=""):
    site.configure(f"[bots]\nby_behaviour = false\n{settings}")
    site.call("ingest")
    build_due(site.project, lambda planner: planner.due(wanted=lambda t: "next_page" in t.step))
    return Links.load(plan(site.project))


def test_a_server_log_yields_public_views_as_the_site_spells_them(site):
    def visit(*requests):
        return [each if isinstance(each, dict) else {"page": each} for each in requests]

    logo = {"page": "/logo.png", "referrer": "https://shop.example/shop/hats/"}
    home = {"page": "/", "referrer": "https://other.example/index.php"}
    icon = {"page": "/icon.png", "referrer": "https://shop.example/"}
    posted = {"page": "/wishes", "method": "POST"}
    visits = [
        *[visit("/", "/shop/hats/", logo, {"page": "/cart", "method": "POST"}, "/cart")] * 4,
        *[visit("/", "/shop/hats/", "/shop/hats/", "/cart", "/logout")] * 6,
        *[visit("/", posted, posted, "/wishes")] * 5,
        *[visit("/", {"page": "/go", "status": 302})] * 4,
        *[visit(home, icon, icon, "/go")] * 3,
        *[visit("/", "/slow/report")] * 3,
        *[visit("/", "/orders/17", "/", "/orders/17")] * 2,
    ]
    lines = [
        hit(f"10:{step:02}:00", ip=f"10.{number}.0.1", **request)
        for number, requests in enumerate(visits)
        for step, request in enumerate(requests)
    ]
    site.write("access.log", *lines, last_hit())
    links = learned(site, "[next_page]\nnever_fetch = '/slow/*'\n[pages]\ngroups = ['/shop/*']")

    assert [url for url, _ in links.predict(["/"], 20)] == ["/shop/hats/", "/cart"]
    assert links.predict(["/orders/17"], 1)[0][0] == "/"
    assert links.predict(["/", "/shop/hats", "/shop/hats"], 1) == links.predict(
        ["/", "/shop/hats"], 1, "any.example"
    )
    [row] = site.json("next-page", "links", "https://shop.example/", "/shop/hats/", "--top", 1)
    assert row["page"] == "/cart"
    assert row["probability"] > 0.8


def test_probabilities_count_leavers_and_links_stay_on_their_host(site):
    visits = [["a.example/", "a.example/mugs"]] * 300 + [["a.example/"]] * 500
    visits += [["a.example/", "b.example/help", "b.example/faq"]] * 200
    rows = [
        f"2026-03-10 10:0{step}:00,v{number},https://{url}\n"
        for number, visit in enumerate(visits)
        for step, url in enumerate(visit)
    ]
    site.write("views.csv", "timestamp,visitor_id,url\n", *rows)
    links = learned(site)

    expected = [("/mugs", pytest.approx(0.3, abs=0.001))]
    assert links.predict(["/"], 5, "a.example") == links.predict(["/"], 5) == expected
    assert links.predict(["/", "/help"], 5, "b.example") == [("/faq", pytest.approx(1, abs=0.001))]
    assert links.predict(["/"], 5, "c.example") == []
