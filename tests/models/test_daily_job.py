import json
import shutil
from datetime import date

import pytest
from pytest import approx
from sklearn.metrics import roc_auc_score

import pipeline
from pipeline.attributes.items import sql_condition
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


def test_scoring_a_new_log_gives_what_the_daily_job_will(whole, earlier, logs):
    before = sorted(earlier.folder.glob("warehouse/**/*.parquet"))
    scored = earlier.json("score", logs[-1])
    found = sorted((row["session_id"], row["probability"]) for row in scored)
    assert found == whole.rows(PREDICTIONS, LAST_DAY)
    assert sorted(earlier.folder.glob("warehouse/**/*.parquet")) == before

    items = earlier.value(
        "select items from patterns where is_finding and target = 'clickers' "
        "order by day desc, rank limit 1"
    )
    named = {row["session_id"] for row in scored if " & ".join(items) in row["click_patterns"]}
    query = f"select session_id from landings where day = ? and {sql_condition(items)}"
    assert named == set(whole.column(query, LAST_DAY)) != set()


def test_scoring_part_of_a_stored_log_counts_nothing_twice(whole, logs, tmp_path):
    part = tmp_path / "evening.log"
    part.write_text("".join(logs[-1].read_text().splitlines(keepends=True)[-600:]))
    found = {(row["session_id"], row["probability"]) for row in whole.json("score", part)}
    assert found and found < set(whole.rows(PREDICTIONS, LAST_DAY))


def test_load_model(whole, logs):
    assert str(pipeline.load_model(whole.folder).day) == LAST_DAY
    model = pipeline.load_model(whole.folder, "2026-03-04")
    expected = [probability for _, probability in whole.rows(PREDICTIONS, LAST_DAY)]
    with pipeline.connect(whole.folder) as database:
        rows = database.sql(f"from landings where day = '{LAST_DAY}' order by session_id")
        for landings in (rows.df(), rows.pl(), rows):
            assert model.predict(landings).tolist() == expected
    assert model.score(logs[-1]).sort_by("session_id")["probability"].to_pylist() == expected


def test_a_day_is_not_scored_by_its_own_model_unless_asked(whole, logs):
    result = whole.call("score", logs[0], "--format", "json")
    assert {row["probability"] for row in json.loads(result.stdout)} == {None}
    assert "--day" in result.stderr
    asked = whole.json("score", logs[0], "--day", "2026-03-03")
    assert {row["model_day"] for row in asked} == {"2026-03-03"}
    assert "no click model" in whole.call("score", logs[0], "--day", "2020-01-01", status=1).stderr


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
    assert site.column("select a_time_away from landings where day = '2026-03-12'") == ["1-3 days"]
    assert site.json("score", site.logs / "b.log") == []
    broken = site.write(".c.log", hit(), "no request\n")
    assert "1 of 2 lines rejected; line 2 " in site.call("score", broken).stderr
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


def test_a_log_without_hosts_still_knows_its_own_referrers(site):
    own = "https://www.mine.net/"
    site.write(
        "a.log",
        hit(referrer="https://friend.org/"),
        hit("10:01:00", "/a", referrer=own),
        hit("10:02:00", "/b", referrer=own),
        hit("12:00:00", "/c/d", "192.0.2.2", referrer=f"{own}b"),
    )
    site.configure('[pages]\ngroups = ["/c/*"]')
    site.build_warehouse()
    query = "select a_referrer_kind, a_entry_page, a_entry_folder from landings order by started_at"
    assert site.rows(query) == [("other", "/", None), ("internal", "/c/*", "/c")]


def test_a_sources_own_columns_become_attributes_in_every_shard(site):
    site.write(
        "views.csv",
        "time,visitor,url,user_agent,browser,Plan Name,weekend,screen\n",
        "2026-12-25 10:00:00,v1,https://example.org/,,Netscape,gold,maybe,800x600\n",
        "2026-12-25 11:00:00,v2,https://example.org/,Mozilla/5.0 (X11) Firefox/9.0,,,,\n",
    )
    site.configure(
        'shards = 4\n[attributes]\nholidays = "nl"',
        'attributes = ["browser", "Plan Name", "weekend"]',
    )
    site.build_warehouse()
    assert site.rows(
        "select a_browser, a_plan_name, a_weekend, a_source_weekend, a_screen_ratio, a_holiday "
        "from landings order by started_at"
    ) == [
        ("Netscape", "gold", "no", "maybe", "1.33", "yes"),
        ("Firefox", None, "no", None, None, "yes"),
    ]


def test_an_unknown_country_is_refused(site):
    site.configure('[attributes]\nholidays = "Narnia"')
    assert "attributes.holidays" in site.call("run", status=2).stderr
