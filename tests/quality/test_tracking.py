import numpy as np
import pytest

from tests.quality.simulated import goal_lapses

HOURS = np.arange(24)


def untracked(landings, rates):
    return [number for number, lapse in enumerate(goal_lapses(landings, rates)) if lapse]


@pytest.mark.parametrize("trickle", [0, 0.001])
def test_each_day_of_an_outage_is_caught(trickle):
    assert untracked(1000, [0.05] * 5 + [trickle] * 4 + [0.05] * 3) == [5, 6, 7, 8]


def test_an_outage_that_outlasts_the_look_back_stays_one():
    assert untracked(1000, [0.05] * 3 + [0] * 35) == list(range(3, 38))


def test_a_rarer_goal_is_missed_after_some_days():
    lapses = goal_lapses(200, [0.03] * 20 + [0] * 8)
    assert lapses[20] is None
    assert "since 2026-03-22 met it" in lapses[-1].reason


@pytest.mark.parametrize(("landings", "warns"), [(50, False), (3000, True)])
def test_days_before_the_tracking_began_are_left_out(landings, warns):
    lapses = goal_lapses(landings, [0] * 3 + [0.2] * 2)
    assert [lapse and lapse.warns for lapse in lapses] == [warns] * 3 + [None] * 2


def test_a_day_that_was_tracked_in_part_is_left_out():
    rates = [0, 0.1 * (HOURS >= 14), 0.1, 0.1, 0.1 * (HOURS < 12), 0]
    assert untracked(2000, rates) == [0, 1, 4, 5]


@pytest.mark.parametrize(
    ("landings", "rates"),
    [
        pytest.param(2000, [0.1] * 7 + [0.025] * 7, id="a true fall"),
        pytest.param(2000, [0.1 * (abs(HOURS - 12) < 4)] * 7, id="office hours"),
        pytest.param(300, [0.01] * 7 + [0.5] + [0.003] * 3, id="after a sale"),
        pytest.param([200] * 7 + [20_000], [0.02] * 7 + [0], id="a rush of readers"),
    ],
)
def test_behaviour_is_no_lapse(landings, rates):
    assert untracked(landings, rates) == []


@pytest.mark.parametrize("seed", range(5))
def test_a_rare_goal_on_a_small_site_never_warns(seed):
    assert not [lapse for lapse in goal_lapses(60, [0.005] * 120, seed) if lapse and lapse.warns]
