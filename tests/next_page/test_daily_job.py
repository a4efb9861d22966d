import shutil
from datetime import date

import pytest

import pipeline
from pipeline.runs.running import run_steps
from tests.support import hit, last_hit

DAYS = ["2026-03-10", "2026-03-11"]
PRODUCTS = "[next_page]\nproduct = '^/item/(\\d+)'\ncategories = 'categories.csv'\n"
SHOPPERS = [
    *[["/", "/item/1", "/item/1", "/item/2", "/cart"]] * 30,
    *[["/", "/help", "/"]] * 10,
    *[["/item/3", "/help", "/item/3", "/item/9"]] * 5,
    *[["/", "/"]] * 4,
    ["/help"],
]


def write_day(site, day, visits, **fields):
    lines = [
        hit(f"10:{step:02}:{number % 60:02}", page, f"10.{number}.0.1", day=day, **fields)
        for number, visit in enumerate(visits)
        for step, page in enumerate(visit)
    ]
    site.write(f"{day}-{len(fields)}.log", *lines, last_hit(day))


def build(site, settings=""):
    site.configure(f"[bots]\nby_behaviour = false\n{settings}")
    site.call("run")


@pytest.fixture
def shop(site):
    for day in DAYS:
        write_day(site, day, SHOPPERS)
    write_day(site, DAYS[0], [["/", "/robot"]] * 20, agent="Googlebot/2.1")
    (site.folder / "categories.csv").write_text(
        "Our goods\n\nID;Category\n1;hats\n2;hats\n3;mugs\n"
    )
    return site


def paths(site, view, day=DAYS[0]):
    query = "select pages, occurrences from next_page_paths where view_name = ? and day = ?"
    return {tuple(pages): n for pages, n in site.rows(query, view, day) if len(pages) == 2}


def test_a_shop_from_logs_to_predictions(shop):
    build(shop, f"{PRODUCTS}path_depth = 1")
    assert paths(shop, "types") == {
        ("/", "/item/*"): 30,
        ("/item/*", "/item/*"): 35,
        ("/item/*", "/cart"): 30,
        ("/", "/help"): 10,
        ("/help", "/"): 10,
        ("/item/*", "/help"): 5,
        ("/help", "/item/*"): 5,
    }
    assert paths(shop, "products") == {("1", "2"): 30, ("3", "9"): 5}
    assert paths(shop, "categories") == {("hats", "hats"): 30, ("mugs", "(uncategorised)"): 5}

    exits = "select page, pageviews, exits from next_page_exits where view_name = ? and day = ?"
    assert shop.rows(exits, "types", DAYS[0]) == [
        ("/cart", 30, 30),
        ("/", 50, 10),
        ("/item/*", 75, 5),
    ]
    rule = """select antecedent_count, rule_count, validity from next_page_rules
        where learner = 'set_covering' and rule = 'start, / → /item/*' order by day"""
    assert shop.rows(rule) == [(40, 30, 0.75), (80, 60, 0.75)]

    # Only the rarer choices are missed: 5 first pages, and 10 steps from the home page.
    judged = """select day, model_day, cases, top1 from next_page_metrics
        where view_name = 'types' and model = 'champion'"""
    cases = 30 * 5 + 10 * 4 + 5 * 5
    assert shop.rows(judged) == [
        (date(2026, 3, 11), date(2026, 3, 10), cases, pytest.approx(1 - 15 / cases))
    ]

    def best(*arguments):
        return [row["page"] for row in shop.json("next-page", "predict", "--top", 1, *arguments)]

    assert best("/", "/item/7", "/item/7", "/item/8") == ["/cart"]
    assert best("/", "/item/1", "--view", "products") == best("1", "--view", "products") == ["2"]
    assert best("https://example.org/?utm_source=mail", "/h%65lp/") == ["/"]
    assert best("/item/3", "--view", "categories") == ["(uncategorised)"]
    assert "does not know /nowhere" in shop.call("next-page", "predict", "/", "/nowhere").stderr
    earlier = pipeline.load_next_page_model(shop.folder, date(2026, 3, 10))
    assert (earlier.day, earlier.predict("/", top=1)[0][0]) == (date(2026, 3, 10), "/item/*")


def test_changed_categories_and_groups_end_in_what_a_clean_build_gives(shop):
    build(shop, PRODUCTS)
    (shop.folder / "categories.csv").write_text("id,category\n1,hats\n2,caps\n")
    assert not run_steps(shop.project).failures
    assert paths(shop, "categories")["hats", "caps"] == 30

    build(shop, f"{PRODUCTS}path_depth = 1\n[pages]\ngroups = ['/item/[12]']")
    assert paths(shop, "types")["/", "[/item/[12]]"] == 30
    tables = [f"from next_page_{name} order by all" for name in ("rules", "metrics", "exits")]
    rebuilt = list(map(shop.rows, tables))
    shutil.rmtree(shop.folder / "warehouse")
    shop.call("run")
    assert list(map(shop.rows, tables)) == rebuilt


def test_a_product_id_can_come_from_the_query(site):
    write_day(site, DAYS[0], [["/dp/?id=1&utm_source=mail", "/dp/?id=1", "/dp/?id=2"]] * 10)
    settings = "[bots]\nby_behaviour = false\n[next_page]\nproduct = 'id=(.+)'\npath_depth = 1"
    site.configure(settings, source="keep_parameters = ['id']")
    site.call("run")
    assert paths(site, "types") == {("/dp?*", "/dp?*"): 10}
    assert paths(site, "products") == {("1", "2"): 10}
    assert site.json("next-page", "predict", "/dp/?a=b&id=1", "--view=products")[0]["page"] == "2"


def test_a_window_takes_the_least_depth_of_its_days(site):
    write_day(site, DAYS[0], [["/", "/docs/intro"]] * 10)
    write_day(site, DAYS[1], [["/", f"/docs/{number}"] for number in range(200)])
    build(site)
    assert paths(site, "types") == {("/", "/docs/intro"): 10}
    assert paths(site, "types", DAYS[1]) == {("/", "/docs/*"): 200}
    rule = "select max(rule_count) from next_page_rules where rule = '/ → /docs/*' and day = ?"
    assert site.value(rule, DAYS[1]) == 210
    # The first day's model is judged at its own depth, where each of these pages is new.
    assert site.value("select max(pooled_share) from next_page_metrics") == pytest.approx(1 / 3)


def test_with_retention_only_what_three_visitors_share_is_named(site):
    loop = ["/", "/mine", "/only", "/mine", "/only", "/mine", "/only"]
    write_day(site, DAYS[0], [["/", "/a"]] * 3 + [["/", "/b"]] * 2 + [["/a", "/"], loop])
    named = """select unnest(pages) from next_page_paths union select page from next_page_exits
        union select unnest([next_page] || antecedent) from next_page_rules"""
    build(site)
    assert {"/b", "/mine", "/only"} < set(site.column(named))

    build(site, "[privacy]\nretention_days = 36500")
    assert set(site.column(named)) - {"start", "end"} == {"/", "/a"}
    assert paths(site, "types") == {("/", "/a"): 3}


def test_days_without_a_second_page_have_no_model(site):
    assert "no next-page model" in site.call("next-page", "predict", "/", status=1).stderr
    write_day(site, DAYS[0], [["/"], ["/", "/"]])
    build(site)
    assert site.rows("from next_page_rules") == []
    assert "no next-page model" in site.call("next-page", "predict", "/", status=1).stderr

    write_day(site, DAYS[1], [["/", "/a"]])
    build(site)
    assert site.json("next-page", "predict", "/")[0]["page"] == "/a"
    site.call("next-page", "predict", "/", "--view", "products", status=2)


@pytest.mark.parametrize(
    ("settings", "status", "message"),
    [
        ("product = 'id=\\d+'", 2, "in parentheses"),
        ("product = '('", 2, "not a regular expression"),
        ("product = '(?<=/)(\\d+)'", 2, "RE2"),
        ("categories = 'categories.csv'", 2, "needs product"),
        ("product = '(.)'\ncategories = 'lost.csv'", 2, "lost.csv"),
        ("product = '(.)'\ncategories = 'categories.csv'", 1, "'1' has two categories"),
    ],
)
def test_wrong_settings_are_explained(site, settings, status, message):
    write_day(site, DAYS[0], [["/", "/item/1"]])
    (site.folder / "categories.csv").write_text("id,category\n1,hats\n1,mugs\n")
    site.configure(f"[bots]\nby_behaviour = false\n[next_page]\n{settings}")
    assert message in site.call("run", status=status).stderr
