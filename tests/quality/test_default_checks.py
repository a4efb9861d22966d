import numpy as np
import pandas as pd
import pytest

from pipeline.steps import health
from tests.quality.simulated import Days, steady_site_alarms, visitors

TODAY = 3


def usual_day(seed):
    """A shop with a small blog on a host of its own, and an app as a second source."""
    rng = np.random.default_rng(seed)
    sites = [
        visitors(rng, 2000, bots=200),
        visitors(rng, 100, bots=10, host="blog.example"),
        visitors(rng, 300, source=1, host="app.example"),
    ]
    return pd.concat(sites, ignore_index=True)


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    site = Days(tmp_path_factory.mktemp("days"))
    for number in range(TODAY):
        site.add(number, usual_day(number))
    return site


def changed(where, **values):
    rows = usual_day(TODAY)
    for column, value in values.items():
        rows.loc[rows.eval(where), column] = value
    return rows


APP, BLOG = "source == 1", "host == 'blog.example'"
IN_APP, IN_BLOG = " (the 2nd source)", " (blog.example in the 1st source)"


@pytest.mark.parametrize(
    ("rows", "check", "words"),
    [
        (
            changed(BLOG, bot_reason="no assets"),
            "the share of bots holds" + IN_BLOG,
            "The rule “no assets” caught most",
        ),
        (
            changed(f"{APP} and hour > 19", status=502),
            "server errors stay rare" + IN_APP,
            "visitors got a server error (5xx), where",
        ),
        (changed(APP, is_anonymous=True), "visitors have an id" + IN_APP, "100% of"),
        (
            changed(APP, cookie_id=None),
            "what tells visitors apart is logged" + IN_APP,
            "for the 2nd source, the cookie is known for 0% of visitors",
        ),
        (changed(BLOG, a_country=None), "attributes stay filled" + IN_BLOG, "a_country is known"),
        (usual_day(TODAY).query("source == 0"), "visitors keep coming" + IN_APP, "nothing was"),
        (usual_day(TODAY).query(f"not {BLOG}"), "visitors keep coming" + IN_BLOG, "nothing was"),
        (
            usual_day(TODAY).query("source == 0 or hour < 11"),
            "visitors keep coming" + IN_APP,
            "only",
        ),
    ],
)
def test_a_fault_of_one_site_gives_one_warning(days, rows, check, words):
    warnings = days.warnings(TODAY, rows)
    assert list(warnings) == [check]
    assert words in warnings[check]


def test_fused_visitors_are_noticed_also_while_the_day_comes_in(days):
    warning = days.warnings(TODAY, changed(APP, visitor_id=7), 12)["visitors stay apart" + IN_APP]
    assert "requests came from only 1 visitor" in warning


def test_an_attribute_that_is_no_column_any_more_is_noticed(days):
    warnings = days.warnings(TODAY, usual_day(TODAY).drop(columns="a_country"))
    assert "a_country is known for 0%" in warnings["attributes stay filled" + IN_APP]


@pytest.mark.parametrize("hours", [1, 5, 14, 48])
def test_a_usual_day_passes_at_any_hour(days, hours):
    assert days.warnings(TODAY, usual_day(TODAY), hours) == {}


def test_a_rush_of_other_visitors_empties_nothing(days):
    rush = visitors(np.random.default_rng(9), 3000, source=1).assign(a_campaign=None)
    assert days.warnings(TODAY, pd.concat([usual_day(TODAY), rush])) == {}


def test_a_sample_stands_for_the_whole_day(days, monkeypatch):
    monkeypatch.setattr(health, "SAMPLE_REQUESTS", 600)
    assert days.warnings(TODAY, usual_day(TODAY)) == {}
    assert len(pd.read_parquet(max(days.stored["visitor_sample"].values())[0])) < 500
    warnings = days.warnings(TODAY, usual_day(TODAY).query("source == 1 or hour < 9"))
    assert "only about " in warnings["visitors keep coming (the 1st source)"]


def test_a_site_thrown_away_as_bots_is_noticed_from_its_first_day_on(tmp_path):
    site = Days(tmp_path)
    for number in range(TODAY + 1):
        warnings = site.warnings(number, changed(BLOG, bot_reason="no assets"))
        assert list(warnings) == ["some visitors are people" + IN_BLOG]


@pytest.mark.parametrize(("size", "weekend"), [(30, 1), (5000, 0.25)])
def test_a_steady_site_gets_no_warning(tmp_path, size, weekend):
    assert steady_site_alarms(tmp_path, size, weekend, days=14) == []
