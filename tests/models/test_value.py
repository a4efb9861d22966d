import numpy as np
import pytest
from pytest import approx

from pipeline.models.value import actual_value, expected_value, worth_of

LANDINGS, RATE = 3000, 0.01
MEAN = np.exp(4.5)


def days(count, swing=0):
    random = np.random.default_rng(0)
    rates = RATE * random.uniform(1 - swing, 1 + swing, count)
    return [random.lognormal(4, 1, random.poisson(LANDINGS * rate)) for rate in rates]


def worth_in(orders):
    populations = np.array([(len(day), LANDINGS - len(day)) for day in orders])
    return worth_of(np.concatenate(orders), populations)


def test_the_actual_interval_holds_the_true_value_of_skewed_orders():
    found = [actual_value(day, LANDINGS, MEAN) for day in days(1000)]
    held = [row["value_low"] <= RATE * MEAN <= row["value_high"] for row in found]
    assert 0.95 <= np.mean(held) < 1


@pytest.mark.parametrize("swing", [0, 0.6])
def test_nineteen_days_in_twenty_fall_within_what_was_expected(swing):
    orders = days(1000, swing)
    expected = expected_value(RATE, LANDINGS, worth_in(orders[:91]))
    totals = np.array([day.sum() / LANDINGS for day in orders])
    within = (expected["expected_value_low"] <= totals) & (
        totals <= expected["expected_value_high"]
    )
    assert within.mean() == approx(0.95, abs=0.04)


def test_one_huge_order_neither_proves_a_rise_nor_raises_what_is_expected():
    *window, today = days(29)
    found = actual_value(np.append(today, 1e6), LANDINGS, MEAN)
    assert 0 < found["value_low"] < today.sum() / LANDINGS < found["value_per_landing"]
    usual = np.concatenate(window)
    assert worth_in([*window, [1e6]]).mean == approx(usual.mean(), rel=0.05)


def test_a_day_without_orders_and_a_goal_without_values():
    found = actual_value(np.empty(0), 100, usual=50)
    # No event in a Poisson count is compatible with a mean of 3.69.
    assert list(found.values()) == approx([0, 0, 3.69 * 50 / 100], abs=0.01)
    assert worth_in([np.array([np.nan, np.nan])]) is None
