from datetime import date

import pytest

import pipeline
from pipeline.resources import query
from pipeline.settings.goals import Goal
from pipeline.steps.goal_advice import goal_advice
from pipeline.warehouse.macros import define_goal_macros
from pipeline.warehouse.page_rules import PageRules
from tests.steps.rows import at, microsecond, request, tracked, with_sessions
from tests.support import Site

VISITS = [
    *(request(0, "/", 1), request(5, "/cart/add", 1, method="POST", status=303)),
    *(request(0, "/", 2), request(5, "/cart/add", 2, method="POST", status=500)),
    *(request(9, "/thanks", 2, route_id=5), request(20, "/files/a.pdf", 2)),
    *(tracked(0, "/thanks", 3), tracked(5, "/thanks", 3)),
    *(tracked(t, "/", 3, event="purchase", value=v) for t, v in [(7, 30), (8, None), (9, 12.5)]),
    tracked("23:50", "/", 4),
    tracked(0, "/", 5, is_anonymous=True),
]


@pytest.fixture(scope="module")
def visits():
    return with_sessions(VISITS)


def outcomes(tables, **ways):
    define_goal_macros(tables.database, goal := Goal(**ways))
    closing = {"gap": 1800 * 10**6, "newest_microsecond": microsecond(at("23:59"))}
    return tables.run("outcomes/outcomes", events=list(goal.event), **closing)


@pytest.mark.parametrize(
    ("ways", "reached"),
    [
        ({"request": ["POST /cart/add"]}, [1]),
        ({"request": ["get /cart/add"]}, []),
        ({"request": ["/files/*"]}, [2]),
        ({"request": ["GET /thanks"]}, [2, 3]),
        ({"reach": ["/thanks"]}, [2]),
        ({"reach": ["*"], "ignore": ["/thanks"]}, []),
        ({"event": ["purchase"]}, [3]),
        ({"event": ["purchase"], "request": ["POST /cart/*"]}, [1, 3]),
    ],
)
def test_any_one_way_meets_a_goal(visits, ways, reached):
    found = outcomes(visits, **ways).column("select reached from outcomes order by visitor_id")
    assert found == [visitor in reached for visitor in (1, 2, 3)] + [None, None]


def test_an_outcome_has_its_first_time_and_all_its_value(visits):
    tables = outcomes(visits, event=["purchase"], landing=["/thanks"])
    assert tables.rows("select reached_at, reached_step, value from outcomes") == [(at(7), 3, 42.5)]


def test_the_goal_click_is_the_label(visits):
    found = visits.run("outcomes/clicks").column("select reached from clicks order by visitor_id")
    assert found == [False, True, False, None, None]


def test_one_request_meets_what_a_session_would(visits):
    goals = {"a": Goal(reach=["/thanks"]), "b": Goal(event=["buy"], request=["POST /x", "GET /y"])}
    rules = PageRules(visits.settings.model_copy(update={"goals": goals}))
    pages = ["/thanks#00000005", "/x", "/y", "/cookies"]
    met = {goal: [page for page in pages if rules.meets(goal, page)] for goal in ("click", *goals)}
    assert met == {"click": pages[:3], "a": pages[:1], "b": ["/y"]}
    assert [rules.meets(goal, "/thanks", event="buy") for goal in goals] == [False, True]


def test_a_request_without_a_path_is_refused():
    with pytest.raises(ValueError, match="like 'POST /cart/add'"):
        Goal(request=["POST"])


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Ann and Bo come from a search in the first week. Ann comes back by mail, and buys again."""
    site = Site(tmp_path_factory.mktemp("shop"))
    search, mail = "/,https://www.google.com/", "/?utm_medium=email,"
    rows = [
        f"02 10:00,ann,page_view,{search},,phone",
        "02 10:01,ann,add_to_cart,/,,,phone",
        "02 10:02,ann,page_view,/cart?step=2,,,phone",
        "02 10:03,ann,purchase,/cart,,30,phone",
        f"02 11:00,bo,page_view,{search},,",
        "02 11:01,bo,page_view,/cart,,,",
        "02 11:02,bo,add_to_cart,/cart,,,",
        f"10 10:00,ann,page_view,{mail},,phone",
        "10 10:01,ann,purchase,/,,12,phone",
        "10 20:00,cy,ping,/,,,",
    ]
    header = "time,visitor,event,url,referrer,value,device\n"
    site.write("a.csv", header, *(f"2026-03-{row[:8]}:00{row[8:]}\n" for row in rows))
    goals = {
        "buy": 'event = ["purchase"]',
        "basket": 'event = ["AddToCart"]',
        "pay": 'reach = ["/carts"]',
        "far": 'event = ["purchase"]\nlanding = ["/sale"]',
    }
    settings = "".join(f"[goals.{name}]\n{ways}\n" for name, ways in goals.items())
    site.configure(settings, source='attributes = ["device"]')
    site.build_warehouse()
    return site


def test_a_goal_that_nothing_meets_gets_the_nearest_names(shop):
    with pipeline.connect(shop.folder) as database:
        assert list(goal_advice(database, shop.project.settings)) == [
            "goals.basket: no event is called 'AddToCart'. The nearest events are 'add_to_cart'.",
            "goals.pay: no landing has met this goal. The nearest pages are '/cart'.",
            "goals.far: no landing starts at its pages. The commonest entry pages are '/'.",
        ]


def test_a_funnel_takes_events_in_order_and_an_attribute(shop):
    steps = "['/index.html', 'add_to_cart', '/cart', 'purchase']"
    assert shop.rows(f"from funnel({steps})")[:3] == [
        (1, "/index.html", 3, None),
        (2, "add_to_cart", 2, 2 / 3),
        (3, "/cart", 1, 0.5),
    ]
    by_channel = (
        f"select segment, list(sessions order by step) from funnel({steps}, by := 'channel')"
    )
    assert shop.rows(f"{by_channel} group by 1 order by 1") == [
        ("email", [1, 0, 0, 0]),
        ("organic search", [2, 2, 1, 1]),
    ]


def test_a_missing_value_is_an_item(shop):
    assert shop.column("select hour(started_at) from landings_matching(['device=(missing)'])") == [
        11
    ]


def test_an_item_may_list_values_or_rule_one_out(shop):
    assert shop.column("select a_device from landings_matching(['device is not phone'])") == [None]
    item = 'channel in ["email", "it\'s"]'
    assert shop.column("select a_channel from landings_matching(?)", [item]) == ["email"]


def test_a_funnel_takes_requests_and_counts_an_action_once(visits):
    visits.define("landings", "select null::date as day, 0 as session_id limit 0")
    visits.define(
        "actions", f"select date '2026-03-10' as day, * from ({query('sessions/actions')})"
    )
    for name in ("4_landings_with", "4_meets_step", "5_funnel"):
        visits.database.execute(query(f"macros/analysis/{name}"))
    assert visits.column("select sessions from funnel(['/', 'POST /cart/*'])") == [4, 1]
    assert visits.column("select sessions from funnel(['*', '*', '*'])") == [5, 2, 0]


def test_the_examples_of_goals_give_the_known_figures(shop):
    assert [row for row in shop.rows(query("examples/channels")) if row[0] == "buy"] == [
        ("buy", "organic search", 2, 1, 0.5),
        ("buy", "email", 1, 1, 1),
    ]
    assert shop.rows(query("examples/revenue")) == [
        ("buy", "organic search", 2, 1, 30, 15),
        ("buy", "email", 1, 1, 12, 12),
    ]
    monday = date(2026, 3, 2)
    assert shop.rows(query("examples/weekly_retention")) == [(monday, 0, 2, 1), (monday, 1, 1, 0.5)]
