import json
import random
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import roc_auc_score

from pipeline.report.patterns import Trial
from pipeline.report.scored import ScoredLandings
from pipeline.report.summary import Finding, Summary
from tests.report.builders import TODAY, YESTERDAY

PHONES = Finding("clickers", ("device=phone",), 2.0)


def landings(clicked, visitors=None, addresses=None, **attributes):
    visitors = np.arange(len(clicked)) if visitors is None else visitors
    columns = {
        "day": [TODAY] * len(clicked),
        "visitor_id": visitors,
        "address_id": visitors if addresses is None else addresses,
        "clicked": clicked,
        "probability": np.full(len(clicked), 0.5),
    }
    return ScoredLandings(pa.table(columns | {f"a_{k}": v for k, v in attributes.items()}))


def tried(rows, *findings):
    return Trial(rows, Summary(TODAY, 2400, 600, 2400, [])).results({YESTERDAY: findings})


def social(report):
    items = (["referrer_kind=social"], ["referrer=facebook.com"])
    [pattern] = [one for one in report["patterns"] if one["items"] in items]
    return pattern


def test_a_pattern_is_untested_then_new_then_holding_then_faded(eventful):
    events = ("first", "second", "ordinary", "new behaviour")
    patterns = [social(eventful.report(event)) for event in events]
    assert [one["status"] for one in patterns] == ["untested", "new", "holding", "faded"]
    assert {one["first_found_on"] for one in patterns} == {eventful.days["first"]}
    assert patterns[2]["times_found"] == 3


def test_each_pattern_s_sql_lists_the_sessions_behind_its_figures(eventful):
    day = eventful.days["ordinary"]
    overall = eventful.value("select avg(clicked::int) from landings where day = ?", day)
    patterns = eventful.report("ordinary")["patterns"]
    assert [f"campaign_source={eventful.awkward_tag}"] in [one["items"] for one in patterns]
    for one in patterns:
        [counted] = eventful.rows(
            "select count(*), count(distinct visitor_id), avg(clicked::int), "
            f"avg(clicked::int) / {overall} from ({one['sql']})"
        )
        stated = (one["landings"], one["visitors"], one["click_rate"], one["click_lift"])
        assert stated == pytest.approx(counted)
    stored = eventful.column("select words from pattern_results where day = ?", day)
    assert stored == [one["words"] for one in patterns]


def test_a_range_matches_its_low_end_but_not_its_high_end():
    rows = landings([True] * 5, width=["10", "24.5", "25", "wide", None])
    assert rows.matching(["width in [10, 25)"]).tolist() == [True, True, False, False, False]
    assert not rows.matching(["unknown=1"]).any()


@pytest.mark.parametrize(
    ("address_of", "is_shown"),
    [(lambda n: n, True), (lambda n: n % 5, False), (lambda n: n if n % 3 == 0 else 0, False)],
    ids=["many addresses", "five addresses", "mostly one address"],
)
def test_no_pattern_rests_on_a_handful_of_addresses(address_of, is_shown):
    rows = landings(
        [n < 100 or n % 10 == 0 for n in range(1000)],
        addresses=[address_of(n) if n < 100 else n for n in range(1000)],
        device=["phone"] * 100 + ["desktop"] * 900,
    )
    assert bool(tried(rows, PHONES)) == is_shown


def test_a_pattern_that_only_echoes_an_earlier_one_is_left_out():
    rng = np.random.default_rng(0)
    phone, social, mail = rng.random((3, 20_000)) < [[0.5], [0.3], [0.1]]
    rows = landings(
        rng.random(20_000) < 0.2 + 0.4 * (phone & social) + 0.3 * mail,
        device=np.where(phone, "phone", "desktop"),
        origin=np.where(social, "social", "other"),
        mail=np.where(mail, "yes", "no"),
        weekend=["yes"] * 20_000,
    )
    candidates = [
        ("device=phone", "origin=social"),
        ("device=phone",),
        ("weekend=yes",),
        ("mail=yes",),
    ]
    results = tried(rows, *(Finding("clickers", items, 2.0) for items in candidates))
    assert [one.items for one in results] == [candidates[0], candidates[3]]


def test_the_interval_covers_the_true_lift_though_visitors_return():
    rng, covered = np.random.default_rng(0), []
    visitors = np.arange(300).repeat(8)
    phone = visitors < 100
    for _ in range(200):
        habits = np.where(np.arange(300) < 100, rng.beta(0.5, 0.5, 300), rng.beta(0.2, 0.8, 300))
        clicked = rng.random(len(visitors)) < habits[visitors]
        [result] = tried(landings(clicked, visitors, device=np.where(phone, "phone", "")), PHONES)
        covered.append(result.click_lift_low < 0.5 / 0.3 < result.click_lift_high)
    assert 0.91 < np.mean(covered) < 0.99


def test_a_busy_day_is_cut_to_its_first_rows_with_their_own_scores(tmp_path):
    table = landings([n % 2 == 0 for n in range(100)], device=[f"d{n}" for n in range(100)]).table
    pq.write_table(table, tmp_path / "landings", row_group_size=30)
    pq.write_table(pa.table({"probability": np.arange(100) / 100}), tmp_path / "scores")
    head = ScoredLandings.of_day(tmp_path / "landings", tmp_path / "scores", 70).head(1000)
    assert head["a_device"].to_pylist() == [f"d{n}" for n in range(70)]
    assert head["probability"].to_pylist() == [n / 100 for n in range(70)]


def run_views(site, days, visits, chance):
    """Visits to two hosts from two kinds of device. Returns the last whole day's report."""
    rng, rows = random.Random(0), ["time,visitor,url,device\n"]
    for day in range(1, days + 1):
        for number in range(visits):
            host, device = rng.choice(["shop", "help"]), rng.choice(["phone", "desktop"])
            for page in ["/", "/next"][: 1 + (rng.random() < chance(host, device))]:
                stamp = f"{date(2026, 3, day)} 10:00:{len(page):02}"
                rows.append(f"{stamp},{day}-{number},https://{host}.example.org{page},{device}\n")
    site.write("views.csv", *rows, f"{date(2026, 3, days + 1)} 10:00:00,0,https://example.org/,\n")
    site.configure(source='attributes = ["device"]')
    site.call("run")
    return json.loads((site.folder / f"reports/{date(2026, 3, days)}.json").read_text())


def test_where_the_host_explains_most_each_host_gets_its_own_patterns_and_auc(site):
    rates = {("shop", "phone"): 0.9, ("shop", "desktop"): 0.65}
    report = run_views(site, 2, 1500, lambda *who: rates.get(who, 0.15))
    assert report["segmentation"]["attribute"] == "host"
    segments = {one["value"]: one for one in report["segmentation"]["segments"]}
    shop = segments["shop.example.org"]
    assert segments["help.example.org"]["patterns"] == []
    assert (shop["patterns"][0]["items"], shop["patterns"][0]["status"]) == (
        ["device=phone"],
        "holding",
    )
    listed = site.value(f"select count(*) from ({shop['patterns'][0]['sql']})")
    assert listed == shop["patterns"][0]["landings"]
    scored = site.rows(
        "select clicked, probability from landings join predictions using (day, session_id) "
        "where day = '2026-03-02' and a_host = 'shop.example.org'"
    )
    assert shop["ranking"]["auc"] == pytest.approx(roc_auc_score(*zip(*scored, strict=True)))
    assert "The host explains most" in (site.folder / "reports/2026-03-02.html").read_text()


def test_a_thin_site_gets_patterns_and_an_auc_pooled_over_its_days(site):
    report = run_views(site, 5, 50, lambda _, device: 0.6 if device == "phone" else 0.05)
    assert (report["basis"]["first_day"], report["basis"]["landings"]) == ("2026-03-01", 250)
    [phones] = [one for one in report["patterns"] if one["items"] == ["device=phone"]]
    assert phones["landings"] == site.value(f"select count(*) from ({phones['sql']})") > 100
    assert phones["status"] == "holding"
    assert report["pooled_ranking"]["auc_low"] > 0.5
    assert report["segmentation"] is None
