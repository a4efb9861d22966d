import json
import random
from datetime import timedelta

import pyarrow.parquet as pq
import pytest
from pytest import approx

import pipeline
from pipeline.attributes.items import sql_condition
from pipeline.errors import UsageError
from pipeline.serving.arrivals import Arrivals
from pipeline.serving.messages import request_of
from pipeline.steps.registry import plan
from tests.serving.shop import HOME, START, VISITORS, build, request, write_table
from tests.support import CHROME, hit, last_hit

PHONE, DESKTOP = ({"attributes": {"device": device}} for device in ("mobile", "desktop"))


def test_a_request_gets_what_the_daily_job_will_store(own_shop):
    """On the newest day and the two after it, while the oldest days leave the look-back."""
    luck, site = random.Random(1), own_shop
    times = sorted(START + timedelta(4, at) for at in luck.sample(range(12_000, 250_000), 550))
    requests = [
        request(luck, *pair) for pair in zip(luck.sample(range(550), 550), times, strict=True)
    ]
    arrivals, model = Arrivals(plan(site.project)), pipeline.load_model(site.folder)
    rows = [arrivals.landing(request_of(one)).row("purchase") for one in requests]
    answers = [model.score_request(**one) for one in requests]

    write_table(site, "later.csv", requests)
    build(build(site, stages=["warehouse"]), last_day=times[0].date())
    planner = plan(site.project)
    met = {
        row["session_id"]: row
        for day in planner.calendar.days
        for row in pq.read_table(*planner.stored_files("goal_history", day, "purchase")).to_pylist()
    }
    with pipeline.connect(site.folder) as database:
        later = f"from landings where started_at >= '{requests[0]['time']}' order by started_at"
        stored = [
            row | met.get(row["session_id"], {})
            for row in database.sql(later).to_arrow_table().to_pylist()
        ]
    assert [{f"a_{name}": value for name, value in row.items() if value} for row in rows] == [
        {name: value for name, value in row.items() if value and name[:2] == "a_"} for row in stored
    ]
    for name in ("goal_met", "basket", "last_channel", "time_away", "last_exit", "last_host"):
        assert len({row.get(name) for row in rows}) > 1

    predicted = site.rows(
        "select session_id, goal, probability, model_day::text from predictions where day = ?",
        times[0].date(),
    )
    by_session = {row["session_id"]: one for row, one in zip(stored, answers, strict=True)}
    pairs = [(by_session[one[0]], *one[1:]) for one in predicted if one[0] in by_session]
    assert len(pairs) > 250
    for answer, goal, probability, model_day in pairs:
        assert answer["goals"][goal]["probability"] == approx(probability, abs=1e-9)
        assert answer["model_day"] == model_day


def test_a_request_is_described_as_a_log_without_hosts_will_have_it(site):
    own = "https://www.mine.net/"
    site.write("a.log", hit(), hit("10:01:00", "/a", referrer=own), last_hit())
    fields = {"url": f"{own}a", "referrer": own, "user_agent": CHROME, "ip": "192.0.2.1"}
    arrivals = Arrivals(plan(build(site).project))
    row = arrivals.landing(request_of(fields | {"time": "2026-03-11 09:00:00"})).attributes
    site.write(
        "b.log",
        *(hit("09:00:00", page, day="2026-03-11", referrer=own) for page in ("/a", "/b", "/c")),
    )
    site.build_warehouse()
    names = ("host", "last_host", "channel", "last_exit", "time_away")
    query = f"select a_{', a_'.join(names)} from landings where day = '2026-03-11'"
    assert site.rows(query) == [tuple(map(row.get, names))]
    assert (row["channel"], row["last_exit"]) == ("internal", "this page")


def test_reasons_and_patterns_come_when_asked_for(shop):
    model = pipeline.load_model(shop.folder)
    assert model.score_request("/", goals=["click"])["goals"]["click"].keys() == {"probability"}
    phone, desktop = (
        model.score_request(f"{HOME}/", explain=True, **one)["goals"]["click"]
        for one in (PHONE, DESKTOP)
    )
    assert phone["probability"] > 0.6 > 0.35 > desktop["probability"]
    assert phone["reasons"][0]["items"] == ["device=phone"] and phone["reasons"][0]["effect"] > 1
    finding = {"items": ["device=phone"], "target": "clickers"}
    assert finding in phone["patterns"] and finding not in desktop["patterns"]


def test_the_score_follows_the_visit(shop):
    model, landing = pipeline.load_model(shop.folder), {"time": "2026-03-07 10:00:00", **DESKTOP}
    then = [{"url": "/basket", "time": "2026-03-07 10:00:20"}]
    before, after, untimed = (
        model.score_request(f"{HOME}/", then=actions, **landing)["goals"]["purchase"]["probability"]
        for actions in ([], then, [{"url": "/basket"}])
    )
    assert min(after, untimed) > 2 * before


def test_next_pages_come_when_asked_for(shop):
    model = pipeline.load_model(shop.folder)
    assert "next_pages" not in model.score_request(f"{HOME}/")
    [likeliest] = model.score_request(f"{HOME}/", next_pages=1)["next_pages"]
    assert likeliest["page"] == "/basket"


def test_a_goal_that_the_visit_has_met_is_certain(shop):
    model = pipeline.load_model(shop.folder)

    def certain(*then):
        goals = model.score_request(f"{HOME}/a", then=list(then))["goals"]
        return [goal for goal, score in goals.items() if score["probability"] == 1]

    assert certain({"url": "/a/"}, {"url": "/cookie-policy"}, {"event": "add_to_cart"}) == []
    assert certain({"url": "/basket"}) == ["click"]
    assert certain({"event": "purchase", "url": "/basket"}) == ["purchase"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"goals": ["sale"]}, "no goal 'sale', only click, purchase"),
        ({"refferer": "x"}, "unknown field `refferer`"),
        ({"attributes": {"devise": "phone"}}, "'devise'. Nearest: device"),
        ({"time": "yesterday"}, "time"),
        ({"time": "0001-01-01T00:00:00Z"}, "years"),
        ({"then": [{}]}, "needs `url` or `event`"),
        ({"then": [{"url": "/"}] * 501}, "length <= 500"),
    ],
)
def test_a_wrong_request_is_refused_with_the_cause(shop, fields, cause):
    with pytest.raises(UsageError, match=cause):
        pipeline.load_model(shop.folder).score_request("/", **fields)


def test_an_audience_is_ranked_under_the_users_own_ids(shop, tmp_path):
    ids = [f"{'vc'[n % 3]}{n}" for n in range(VISITORS) if n % 3 < 2]
    (file := tmp_path / "ids.csv").write_text("\r\n".join(["id", *ids, "", *ids]), "utf-16")
    rows = shop.json("audience", "--goal", "purchase", "--ids", file)
    assert sorted(rows, key=lambda row: -row["probability"]) == rows
    assert rows[0]["probability"] > 2 * rows[-1]["probability"]
    tables = "".join(log.read_text() for log in sorted(shop.logs.iterdir())[1:])
    assert sorted(row["id"] for row in rows) == sorted(one for one in ids if f",{one}," in tables)
    assert len(shop.json("audience", "--ids", file, "--top", 3)) == 3

    file.write_bytes(b"v0\nv\xe9\n")
    assert "line 2" in shop.call("audience", "--ids", file, status=1).stderr


def test_a_model_in_a_notebook(shop):
    model = pipeline.load_model(shop.folder, "2026-03-05", goal="purchase")
    auc = shop.value(
        "select auc from metrics where (day, goal, model) = ('2026-03-05', 'purchase', 'champion')"
    )
    assert "purchase model of 2026-03-05" in repr(model) and f"{auc:.3f}" in repr(model)
    assert "<td>on a phone</td>" in model._repr_html_()
    assert ["device=phone"] in model.weights()["items"].to_pylist()[:3]
    with pytest.raises(UsageError, match="no goal 'sale'"):
        pipeline.load_model(shop.folder, goal="sale")


def test_data_frames_are_scored_as_the_daily_job_did(shop):
    model, day = pipeline.load_model(shop.folder, "2026-03-04", "purchase"), "day = '2026-03-05'"
    query = (
        f"select probability from predictions where {day} and goal = 'purchase' order by session_id"
    )
    expected = shop.column(query)
    with pipeline.connect(shop.folder) as database:
        rows = database.sql(f"from landings where {day} order by session_id")
        for landings in (rows.df(), rows.pl(), rows):
            assert model.predict(landings).tolist() == expected
            assert model.score(landings)["probability"].to_pylist() == expected
        scored = model.score(rows.df()).to_pylist()
    named = {row["session_id"] for row in scored if "device=phone" in row["click_patterns"]}
    phones = f"select session_id from landings where {day} and {sql_condition(['device=phone'])}"
    assert named == set(shop.column(phones)) != set()


def predictions(site, day, goal="click"):
    query = "select session_id, probability from predictions where day = ? and goal = ?"
    return set(site.rows(query, day, goal))


def scored_file(site, *arguments):
    return {(row["session_id"], row["probability"]) for row in site.json("score", *arguments)}


def test_scoring_a_new_file_gives_what_the_daily_job_will(own_shop, monkeypatch):
    luck, site, day = random.Random(2), own_shop, START + timedelta(4)
    times = (day + timedelta(hours=5, minutes=3 * n) for n in range(200))
    write_table(site, "later.csv", (request(luck, luck.randrange(VISITORS), at) for at in times))
    before = sorted(site.folder.glob("warehouse/**/*.parquet"))
    whole = scored_file(site, site.logs / "later.csv", "--goal", "purchase")
    # As on a large day, of which only the file's own visitors and a sample are read.
    monkeypatch.setattr("pipeline.serving.replay.SAMPLED_REQUESTS", 20)
    assert scored_file(site, site.logs / "later.csv", "--goal", "purchase") == whole
    assert sorted(site.folder.glob("warehouse/**/*.parquet")) == before
    assert len(whole) > 180 and whole < predictions(build(site), day.date(), "purchase")


def test_scoring_part_of_a_stored_file_counts_nothing_twice(shop, tmp_path):
    header, *lines = (shop.logs / "3.csv").read_text().splitlines(keepends=True)
    (part := tmp_path / "evening.csv").write_text("".join([header, *lines[-100:]]))
    found = scored_file(shop, part)
    assert found and found < predictions(shop, "2026-03-05")
    table = pipeline.load_model(shop.folder, "2026-03-04").score(part)
    assert (
        set(zip(*table.select(["session_id", "probability"]).to_pydict().values(), strict=True))
        == found
    )


def test_a_day_is_not_scored_by_its_own_model_unless_asked(shop):
    first = shop.logs / "0.csv"
    result = shop.call("score", first, "--format", "json")
    assert {row["probability"] for row in json.loads(result.stdout)} == {None}
    assert "--day" in result.stderr
    asked = shop.json("score", first, "--day", "2026-03-03")
    assert {row["model_day"] for row in asked} == {"2026-03-03"}
    assert "no click model" in shop.call("score", first, "--day", "2020-01-01", status=1).stderr
