import socket

import duckdb
import pytest

from pipeline.errors import UsageError
from pipeline.quality import user_checks
from pipeline.quality.user_checks import check_expectations
from pipeline.settings import load_settings
from pipeline.settings.checks import UserCheck
from pipeline.warehouse.contracts import contract

ROWS = """
select
    date '2026-03-10' as day,
    4611686018427387904 + n as session_id,
    to_timestamp(n) as started_at,
    (1 + n % 3)::integer as pageview_count,
    if(n % 4 > 0, n % 2 = 0, null) as clicked,
    if(n % 4 > 0, 4611686018427387904 + n, null) as address_id,
    if(n = 77, 'odd', '/') as entry_page
from range(1200) as numbers (n)
"""


def run(expectation, rows=ROWS, table="sessions", blocking=False, **arguments):
    check = UserCheck(
        table=table, expectation=f"expect_{expectation}", arguments=arguments, blocking=blocking
    )
    [result] = check_expectations(duckdb.connect(), contract(table), rows, [check])
    return result


@pytest.fixture
def large_day(monkeypatch):
    monkeypatch.setattr(user_checks, "SAMPLE_ROWS", 100)


def test_an_expectation_passes_or_says_what_it_found():
    assert run("column_mean_to_be_between", column="pageview_count", min_value=1.5).passed
    failed = run("column_mean_to_be_between", column="pageview_count", min_value=2.5)
    assert (failed.passed, failed.observed, failed.detail) == (False, 2, "found 2")
    assert failed.expectation == (
        'expect_column_mean_to_be_between(column="pageview_count", min_value=2.5)'
    )
    failed = run("column_values_to_not_be_null", column="clicked")
    assert (failed.passed, failed.detail) == (False, "300 of 1,200 rows break this")


def test_columns_keep_their_types():
    assert run("column_values_to_be_unique", column="address_id").passed
    assert run("column_values_to_be_in_set", column="clicked", value_set=[True, False]).passed
    assert run(
        "column_mean_to_be_between", column="clicked", max_value=1
    ).observed == pytest.approx(1 / 3)


def test_a_large_days_sample_is_the_same_in_any_order(large_day):
    first, second = (
        run("column_mean_to_be_between", rows, column="pageview_count", min_value=1)
        for rows in (ROWS, f"{ROWS} order by n desc")
    )
    assert first == second
    assert first.observed != 2
    assert first.detail.startswith("judged on a sample of ")


@pytest.mark.parametrize(
    ("expectation", "arguments", "observed"),
    [
        ("table_row_count_to_equal", {"value": 1}, 1200),
        ("column_sum_to_be_between", {"column": "pageview_count", "max_value": 1000}, 2400),
        ("column_unique_value_count_to_be_between", {"column": "address_id", "max_value": 1}, 900),
        ("column_values_to_be_unique", {"column": "entry_page"}, 1199),
        (
            "column_values_to_match_regex",
            {"column": "entry_page", "regex": "/", "blocking": True},
            1,
        ),
        ("table_column_count_to_equal", {"value": 1}, 7),
        (
            "column_mean_to_be_between",
            {
                "column": "pageview_count",
                "max_value": 1,
                "row_condition": {
                    "type": "comparison",
                    "column": {"name": "entry_page"},
                    "operator": "==",
                    "parameter": "odd",
                },
            },
            3,
        ),
    ],
)
def test_what_a_sample_cannot_tell_is_measured_on_all_rows(
    large_day, expectation, arguments, observed
):
    result = run(expectation, **arguments)
    assert (result.passed, result.observed) == (False, observed)


def test_order_does_not_depend_on_how_rows_are_stored():
    rows = f"{ROWS} order by n desc"
    assert run("column_values_to_be_increasing", rows, column="session_id").passed


@pytest.mark.parametrize(
    ("expectation", "arguments"),
    [
        ("column_mean_to_be_between", {"column": "entry_page", "min_value": 0}),
        ("column_values_to_match_regex", {"column": "entry_page", "regex": "("}),
        ("column_sum_to_be_between", {"column": "clicked", "min_value": {"$PARAMETER": "x"}}),
        ("column_values_to_be_between", {"column": "entry_page", "min_value": 0, "mostly": 0.0}),
    ],
)
def test_an_expectation_that_raises_never_passes(expectation, arguments):
    result = run(expectation, **arguments, catch_exceptions=False)
    assert not result.passed
    assert result.detail.startswith("Great Expectations could not run it: ")


@pytest.mark.parametrize(
    ("expectation", "arguments", "message"),
    [
        ("column_mean_to_be_betwen", {}, "did you mean 'expect_column_mean_to_be_between'"),
        ("column_mean_to_be_between", {"min": 1}, "takes no 'min'; did you mean 'min_value'"),
        ("column_mean_to_be_between", {"min_value": 1}, "column field required"),
        ("column_mean_to_be_between", {"column": "clicked"}, "min_value or max_value"),
        ("column_values_to_be_null", {"column": "clicked", "mostly": 2}, "mostly"),
        ("column_values_to_be_null", {"column": "clikced"}, "did you mean 'clicked'"),
        ("column_values_to_match_like_pattern", {}, "only in a database"),
    ],
)
def test_a_mistake_is_refused_with_the_nearest_names(expectation, arguments, message):
    with pytest.raises(UsageError, match=rf"clicksift\.toml: checks\.0: .*{message}"):
        run(expectation, **arguments)


def test_a_wrong_table_is_refused_with_the_settings(site):
    site.configure('[[checks]]\ntable = "session"\nexpectation = "expect_column_to_exist"')
    with pytest.raises(UsageError, match=r"checks\.0\.table: .*did you mean 'sessions'"):
        load_settings(site.folder)


def test_an_attribute_that_the_day_lacks_fails():
    rows = "select 'Peru' as a_country"
    result = run("column_values_to_not_be_null", rows, "landings", column="a_contry")
    assert not result.passed
    assert result.detail == "this day has no column 'a_contry'; did you mean 'a_country'?"


def test_great_expectations_sends_nothing(monkeypatch):
    attempts = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: attempts.append(address))
    assert run("column_to_exist", column="day").passed
    assert not attempts
