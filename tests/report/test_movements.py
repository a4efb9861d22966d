"""The rules that tell a change from noise, on made-up summaries."""

from datetime import date
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from pipeline.report.faults import data_faults, hours_due
from pipeline.report.movements import Movement, comparable_days, count_movement, rate_movement
from pipeline.report.shifts import Shifts
from pipeline.report.summary import Slice
from tests.report.builders import TODAY, days_before, summary

HISTORY = [summary(day) for day in days_before(TODAY, 21)]


def volume(today, earlier):
    return count_movement(lambda day: day.landings, today, comparable_days(today, earlier))


def titles(today, earlier=HISTORY, zone="UTC"):
    hours = hours_due(today, False, ZoneInfo(zone))
    return [fault.title for fault in data_faults(today, earlier, [], hours)]


@pytest.mark.parametrize("landings", [40, 2_000, 1_000_000])
@pytest.mark.parametrize("day_to_day", [0, 0.02])
def test_chance_is_seldom_called_a_change(landings, day_to_day):
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(300):
        rates = rng.binomial(landings, rng.normal(0.25, day_to_day, 22)) / landings
        days = [*days_before(TODAY, 21), TODAY]
        *earlier, today = (summary(d, landings, r) for d, r in zip(days, rates, strict=True))
        alarms += rate_movement(today, earlier).moved
    assert alarms <= 12


def test_the_same_step_is_noise_on_a_small_site_and_a_change_on_a_large_one():
    def verdict(landings):
        earlier = [summary(day, landings) for day in days_before(TODAY, 21)]
        return rate_movement(summary(TODAY, landings, 0.3), earlier).verdict

    assert (verdict(200), verdict(20_000)) == ("noise", "up")


@pytest.mark.parametrize(("quiet_days", "verdict"), [((5, 6), "noise"), ((4,), "weekday")])
def test_the_rhythm_of_the_week_is_no_change(quiet_days, verdict):
    def on(day):
        return summary(day, 1000 if day.weekday() in quiet_days else 3000)

    quiet = next(day for day in days_before(TODAY, 7) if day.weekday() in quiet_days)
    assert volume(on(quiet), list(map(on, days_before(quiet, 21)))).verdict == verdict
    assert volume(summary(TODAY, 1500), list(map(on, days_before(TODAY, 21)))).verdict == "down"


def test_a_server_that_falls_silent_for_hours_is_named():
    def with_south(day, requests):
        return summary(day, requests_by_server={"north": [50] * 24, "south": requests})

    earlier = [with_south(day, [50] * 24) for day in days_before(TODAY, 7)]
    today = with_south(TODAY, [50] * 14 + [0] * 10)
    assert titles(today, earlier) == ["The log “south” is silent from 14:00 to 24:00."]


def test_renamed_logs_silent_nights_and_a_skipped_hour_are_no_faults():
    assert titles(summary(requests_by_server={"renamed": [100] * 24})) == []

    night = {"web": [0] * 6 + [100] * 18}
    sleepy = [summary(day, requests_by_server=night) for day in days_before(TODAY, 7)]
    assert titles(summary(requests_by_server=night), sleepy) == []
    assert titles(summary(requests_by_server=night)) == ["Nothing was logged from 00:00 to 06:00."]

    spring = summary(date(2026, 3, 29), requests_by_server={"web": [100, 100, 0] + [100] * 21})
    assert titles(spring, zone="Europe/Amsterdam") == []
    assert titles(spring, earlier=[]) == ["Nothing was logged from 02:00 to 03:00."]


def test_one_address_behind_many_landings_is_named():
    assert titles(summary(busiest_address_share=0.4)) == ["One address made 40% of the landings."]


def two_groups(day, phones, desktops):
    (landings, clicks) = np.add(phones, desktops).tolist()
    slices = {"device=phone": Slice(*phones, None), "device=desktop": Slice(*desktops, None)}
    return summary(day, landings, clicks / landings, slices=slices)


@pytest.mark.parametrize(
    ("phones", "desktops", "expected"),
    [
        ((1000, 400), (4000, 800), []),
        ((1000, 100), (4000, 800), ["behaviour"]),
        ((6000, 2400), (4000, 800), ["volume", "mix"]),
        ((1000, 570), (4000, 1330), ["general"]),
    ],
)
def test_a_change_is_put_down_to_behaviour_to_the_mix_or_to_everyone(phones, desktops, expected):
    earlier = [two_groups(day, (1000, 400), (4000, 800)) for day in days_before(TODAY, 7)]
    today = two_groups(TODAY, phones, desktops)
    causes = Shifts(today, earlier).causes(volume(today, earlier), rate_movement(today, earlier))
    assert [cause.kind for cause in causes] == expected
    assert all("on a phone" in cause.title for cause in causes if cause.kind != "general")


def test_a_few_landings_are_no_shift_of_the_mix():
    today = summary(landings=9, slices={"brand=rare": Slice(1, 0, None)})
    shifts = Shifts(today, HISTORY)
    assert shifts.mix == []
    assert shifts.causes(Movement(9, "down", 2400), Movement(0.2, "noise")) == []
