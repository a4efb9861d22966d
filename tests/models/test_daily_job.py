import json
import shutil
from datetime import date

import pytest
from pytest import approx
from sklearn.metrics import roc_auc_score

from pipeline.runs.running import run_steps
from pipeline.simulation import simulate_logs
from pipeline.steps.registry import plan
from tests.support import Site, hit, last_hit

LAST_DAY = "2026-03-05"
PREDICTIONS = "select session_id, probability from predictions where day = ? order by session_id"


def build(site):
    site.call("ingest")
    assert not run_steps(site.project, stages=["warehouse", "model"]).failures
    return site


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    return simulate_logs(tmp_path_factory.mktemp("logs"), date(2026, 3, 2), 4, 900)


def site_of(folder, logs, settings=""):
    site = Site(folder)
    site.configure(settings)
    for log in logs:
        shutil.copy(log, site.logs)
    return build(site)


@pytest.fixture(scope="module")
def whole(tmp_path_factory, logs):
    return site_of(tmp_path_factory.mktemp("whole"), logs)


@pytest.fixture(scope="module")
def earlier(tmp_path_factory, logs):
    """In three shards, and with just enough of the last day to settle the labels before it."""
    start = tmp_path_factory.mktemp("start") / "small-hours.log"
    start.write_text("".join(logs[-1].read_text().splitlines(keepends=True)[:300]))
    return site_of(tmp_path_factory.mktemp("earlier"), [*logs[:-1], start], "shards = 3")


def test_each_day_after_the_first_is_scored_and_judged(whole):
    models = ["baseline", "champion", "nb_augmented", "nb_original", "nb_pattern_only"]
    assert whole.rows("select model, count(auc) from metrics group by 1 order by 1") == [
        (model, 3) for model in models
    ]
    assert whole.column("select distinct day - model_day from predictions") == [1]
    labels, chances = zip(
        *whole.rows(
            "select clicked, probability from landings join predictions using (day, session_id) "
            "where day = ? and clicked is not null",
            LAST_DAY,
        ),
        strict=True,
    )
    auc = whole.value("select auc from metrics where model = 'champion' and day = ?", LAST_DAY)
    assert auc == approx(roc_auc_score(labels, chances))
    assert auc > 0.62
    assert whole.value("select count(distinct question) from comparisons") == 4


def test_neither_later_days_nor_shards_change_a_prediction(whole, earlier):
    for day in ("2026-03-03", "2026-03-04"):
        assert earlier.rows(PREDICTIONS, day) == whole.rows(PREDICTIONS, day) != []
    for table in ("landings", "patterns", "metrics"):
        query = f"from {table} where day <= '2026-03-04' order by all"
        assert earlier.rows(query) == whole.rows(query)


def test_another_goal_retrains_without_the_logs(whole, tmp_path):
    shutil.copytree(whole.folder / "warehouse", tmp_path / "warehouse")
    site = Site(tmp_path)
    site.configure('[goal]\nreach = ["/checkout"]')
    assert not run_steps(site.project, stages=["warehouse", "model"]).failures
    rate = "select avg(probability) from predictions"
    actual = site.value("select avg(clicked::int) from landings")
    assert site.value(rate) == approx(actual, rel=0.5)
    assert site.value(rate) < whole.value(rate) / 4


@pytest.mark.parametrize(
    ("study", "parts"),
    [
        ("offline", ["Table 5.7", "Table 5.8", "Table 5.9", "Table 5.10", "Figure 5.3b"]),
        ("online", ["Table 5.11", "Figure 5.4", "Figure 5.5", "Figure 5.6", "Figure 5.7"]),
    ],
)
def test_experiments_write_a_page_and_agree_with_the_daily_job(whole, study, parts):
    options = ["--day", LAST_DAY, "--train-days", 3] if study == "offline" else []
    whole.call("experiment", study, *options)
    page = (whole.folder / f"reports/experiment-{study}.html").read_text()
    assert all(part in page for part in parts)
    results = json.loads((whole.folder / f"reports/experiment-{study}.json").read_text())
    rows = results.get("classifiers") or [r for r in results["daily"] if r["day"] == LAST_DAY]
    aucs = {row.get("classifier") or row["method"].replace("5d", "nb"): row["auc"] for row in rows}
    for model, auc in whole.rows("select model, auc from metrics where day = ?", LAST_DAY):
        if model in ("nb_original", "nb_augmented", "champion"):
            assert aucs[model] == approx(auc, abs=0.001)


def test_days_of_one_class_or_none(site):
    site.write("a.log", hit(), hit(ip="192.0.2.2"), last_hit())
    site.write("b.log", last_hit("2026-03-11"))
    site.write("c.log", hit(day="2026-03-12"), last_hit("2026-03-12"))
    site.configure("shards = 2")
    build(site)
    assert site.rows("select model, status, landings, auc from metrics order by day") == [
        ("champion", "base_rate", 0, None),
        ("champion", "base_rate", 1, None),
    ]
    for study in ("offline", "online"):
        assert "clicks and leaves" in site.call("experiment", study, status=1).stderr


def test_a_stray_old_line_neither_trains_a_model_nor_makes_one_stale(site):
    for day in ("2026-03-10", "2026-03-11"):
        site.write(f"{day}.log", hit(day=day), last_hit(day))
    build(site).write("stray.log", hit(day="2000-01-01"))
    site.call("ingest")
    due = plan(site.project).due(stages=["model"])
    assert {str(task.day) for task in due if task.step == "evaluate_models"} == {"2000-01-01"}
    build(site)
    assert (
        site.value("select min(first_day)::text from models where day > '2026-01-01'")
        == "2026-03-10"
    )


def test_clicks_whose_peers_are_still_open_are_not_learned_from(site):
    late = {"ip": "192.0.2.2"}
    site.write("a.log", hit(), hit("15:00:00", **late), hit("15:01:00", "/a", **late))
    assert build(site).rows("select distinct clicks, leaves from models") == [(0, 1)]
    site.write("b.log", last_hit())
    assert build(site).rows("select distinct clicks, leaves from models") == [(1, 1)]


def orders(day, buys, tracked=True):
    """Sixty visitors. All open the basket, and those for whom `buys` holds order for 40."""
    rows = []
    for n in range(60):
        start, who = f"{day} {n // 4 + 1:02}:{n % 4}", f"{day}-{n},{('phone', 'desktop')[n % 2]}"
        rows += [f"{start}0:00,{who},page_view,/,\n", f"{start}1:00,{who},page_view,/basket,\n"]
        rows += [f"{start}2:00,{who},purchase,/basket,40\n"] * (buys(n) and tracked)
    return ["timestamp,visitor_id,device,event,url,value\n", *rows]


def test_a_named_goal_is_learned_valued_and_not_judged_while_untracked(site):
    for day in range(10, 15):
        site.write(f"{day}.csv", *orders(f"2026-03-{day}", lambda n: n % 2 == 1, tracked=day != 13))
    site.write("last.csv", *orders("2026-03-15", lambda _: False)[:2])
    site.configure('[goals.purchase]\nevent = ["purchase"]', 'attributes = ["device"]')
    build(site)
    champion = "goal = 'purchase' and model = 'champion'"
    untracked, tracked = site.rows(
        "select landings, auc, value_per_landing, expected_value_per_landing, note is null "
        f"from metrics where {champion} and day in ('2026-03-13', '2026-03-14') order by day"
    )
    assert untracked == (0, None, None, None, False)
    assert tracked == approx((60, 1, 20, 20, True), rel=0.02)
    taught = (
        f"select clicks, leaves, mean_value from models where {champion} and day = '2026-03-13'"
    )
    assert site.rows(taught) == [(90, 90, 40)]
    assert site.value("select count(*) from predictions where day = '2026-03-13'") == 2 * 60
    by_depth = (
        "select goal, depth, visits, reached, auc from visit_metrics where day = '2026-03-14'"
    )
    assert site.rows(by_depth) == [("purchase", 2, 60, 30, 1)]
    assert "click, purchase" in site.call("experiment", "online", "--goal", "buy", status=2).stderr
    site.call("experiment", "offline", "--goal", "purchase", "--day", "2026-03-14")
    page = json.loads((site.folder / "reports/experiment-offline-purchase.json").read_text())
    assert [row["day"] for row in page["classes"]] == ["2026-03-12", "2026-03-14"]
