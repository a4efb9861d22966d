"""Telling a change from noise and tracing it, on simulated totals."""

import json
from datetime import date, timedelta
from itertools import product

import numpy as np
import pyarrow as pa
import pytest

from pipeline.report.cells import Cells
from pipeline.report.comparison import Comparison, Sides
from pipeline.report.evidence import Evidence
from pipeline.report.periods import Period
from pipeline.settings import Settings
from tests.report.builders import TODAY, days_before, totals

MONDAY = date(2026, 3, 23)
WEEK = days_before(MONDAY + timedelta(days=7), 7)
SEGMENTS = [
    [f"country={country}", f"device={device}", f"page={page}"]
    for country, device, page in product(
        ("Chile", "Fiji", "Mali", "Peru"), ("desktop", "phone"), "abcde"
    )
]


def compared(before, after, others=()):
    return Comparison("click", Sides(before, after, others).like_for_like(), lambda _: None)


def simulated(rng, days, after, landings, rate, scatter=0.0):
    """Landings and rates are functions of a segment's items, and of whether the day is `after`."""
    rows, summed = [], []
    for day in days:
        busy, keen = rng.lognormal(0, [scatter, scatter / 2]) * [1 - 0.3 * (day.weekday() > 4), 1]
        sizes = rng.poisson([busy * landings(set(s), day in after) for s in SEGMENTS])
        hits = rng.binomial(sizes, [keen * rate(set(s), day in after) for s in SEGMENTS])
        worth = {"value": 40.0 * hits.sum(), "value_squares": 1600.0 * hits.sum()}
        summed.append(totals(day, int(sizes.sum()), hits.sum() / max(sizes.sum(), 1), worth))
        rows += [
            {"day": day, "items": s, "landings": n, "labelled": n, "reached": r, "value": 40 * r}
            | {"expected": 0}
            for s, n, r in zip(SEGMENTS, sizes.tolist(), hits.tolist(), strict=True)
        ]
    sides = Sides(
        summed[-len(after) - 7 : -len(after)], summed[-len(after) :], summed[: -len(after) - 7]
    )

    def cells(chosen):
        return Cells(pa.Table.from_pylist([row for row in rows if row["day"] in chosen]))

    return Comparison("click", sides.like_for_like(), cells)


def two_weeks(landings=lambda *_: 50, rate=lambda *_: 0.4):
    return simulated(np.random.default_rng(0), days_before(MONDAY, 7) + WEEK, WEEK, landings, rate)


def raises_alarm(comparison):
    changes = comparison.landings, comparison.rate, comparison.value
    return any(change.moved or change.causes for change in changes)


@pytest.mark.parametrize("after", [WEEK, [MONDAY]], ids=["week", "day"])
def test_a_steady_site_raises_an_alarm_in_under_one_comparison_in_twenty(after):
    rng, days = np.random.default_rng(0), days_before(MONDAY, 14) + after
    sites = [(1, 0.2, 0), (50, 0.3, 0), (50, 0.01, 0.1), (5000, 0.3, 0.1)] * 40
    alarms = [
        raises_alarm(simulated(rng, days, after, lambda *_, n=n: n, lambda *_, r=r: r, scatter))
        for n, r, scatter in sites
    ]
    print(sum(alarms), "alarms in", len(alarms), "comparisons")
    assert sum(alarms) <= len(alarms) / 20


def test_a_drift_too_slow_for_any_day_is_caught_by_the_week():
    days = [totals(d, 2000, 0.3 * 0.985**n) for n, d in enumerate(days_before(MONDAY, 7) + WEEK)]
    assert not any(compared(days[n - 7 : n], [days[n]]).rate.moved for n in range(7, 14))
    assert compared(days[:7], days[7:]).rate.verdict == "down"


def test_the_same_step_is_noise_on_a_small_site_and_a_change_on_a_large_one():
    def verdict(landings):
        earlier = [totals(day, landings) for day in days_before(TODAY, 21)]
        return compared(earlier[-7:], [totals(TODAY, landings, 0.3)], earlier[:-7]).rate.verdict

    assert (verdict(200), verdict(20_000)) == ("noise", "up")


@pytest.mark.parametrize("quiet_days", [(5, 6), (4,)])
def test_the_rhythm_of_the_week_is_no_change_whichever_days_are_missing(quiet_days):
    def on(days):
        return [totals(day, 1500 if day.weekday() in quiet_days else 3000) for day in days]

    earlier = on(days_before(MONDAY, 28))
    for kept in (WEEK[:3], WEEK[4:], WEEK[4:5], WEEK[5:6]):
        assert compared(earlier[-7:], on(kept), earlier[:-7]).landings.verdict == "noise"
    assert compared(earlier[-7:], [totals(MONDAY, 1500)], earlier[:-7]).landings.verdict == "down"


def test_whole_weeks_are_compared_by_their_plain_totals():
    before = [totals(day, 1000 + 90 * day.weekday() ** 2) for day in days_before(MONDAY, 7)]
    change = compared(before, [totals(day, 500) for day in WEEK]).landings
    assert (change.value, change.usual) == pytest.approx((3500, sum(d.visits for d in before)))


def test_a_spike_is_no_part_of_what_is_usual_for_the_next_day():
    earlier = [totals(day, 1000) for day in days_before(TODAY, 21)]
    earlier[-1] = totals(earlier[-1].day, 9000)
    change = compared(earlier[-7:], [totals(TODAY, 1000)], earlier[:-7]).landings
    assert (change.verdict, change.usual) == ("noise", pytest.approx(1000))


def test_one_huge_order_is_no_change_in_value():
    def on(day, *orders):
        return totals(day, goal={"value": sum(orders), "value_squares": sum(v * v for v in orders)})

    before = [on(day, *[40] * 20) for day in days_before(MONDAY, 7)]
    lucky = [on(day, *[40] * 20, 50_000 * (day == MONDAY)) for day in WEEK]
    assert compared(before, lucky).value.verdict == "noise"
    assert compared(before, [on(day, *[40] * 40) for day in WEEK]).value.verdict == "up"


def test_days_with_holes_or_broken_tracking_are_left_out_of_a_week(tmp_path):
    days = [totals(day) for day in days_before(MONDAY, 7) + WEEK]
    days[8] = totals(WEEK[1], 300, requests_by_server={"web": [100] * 3 + [0] * 21})
    days[9] = totals(WEEK[2], rate=0, goal={"untracked": "its event stopped"})
    for day in days:
        (tmp_path / str(day.day)).write_text(json.dumps(day.to_json()))
    stored = {
        "totals.json": {day.day: [tmp_path / str(day.day)] for day in days},
        "segment_totals": {},
    }
    evidence = Evidence(Period.around(MONDAY, "week"), Settings(), stored.get, ["click"])
    comparison = evidence.comparisons["click"]
    assert (comparison.landings.value, comparison.rate.value) == (6 * 2400, 0.25)
    assert evidence.has_holes
    assert not raises_alarm(comparison)


def named(change):
    return [(cause.items, cause.kind) for cause in change.causes if abs(cause.share) > 0.2]


def test_new_behaviour_in_one_corner_is_traced_to_the_conjunction():
    corner = ("country=Peru", "device=phone")
    found = two_weeks(rate=lambda items, after: 0.05 if after and items >= {*corner} else 0.4)
    assert (found.landings.verdict, found.rate.verdict) == ("noise", "down")
    assert named(found.rate) == [(corner, "rate")]
    cause = found.rate.causes[0]
    assert (cause.before, cause.after, cause.effect) == pytest.approx(
        (0.4, 0.05, -0.35 / 8), abs=0.02
    )


def test_a_new_crowd_is_volume_and_mix_and_no_new_behaviour():
    found = two_weeks(
        landings=lambda items, after: 250 if after and "country=Mali" in items else 50,
        rate=lambda items, _: 0.6 if "country=Mali" in items else 0.2,
    )
    assert named(found.landings) == [(("country=Mali",), "volume")]
    assert named(found.rate) == [(("country=Mali",), "mix")]
    # Twice the landings make 0.3 of the 0.6 more goals; the rate's rise from 0.3 to 0.45, the rest.
    shares = {cause.kind: cause.share for cause in found.value.causes}
    assert shares == pytest.approx({"volume": 0.5, "mix": 0.5, "rate": 0}, abs=0.05)
    for change in (found.landings, found.rate, found.value):
        assert sum(cause.share for cause in change.causes) == pytest.approx(1)


def test_a_change_in_everyone_is_pinned_on_nobody():
    found = two_weeks(lambda _, after: 50 + 30 * after, lambda _, after: 0.4 - 0.1 * after)
    assert [(c.items, c.kind) for c in found.landings.causes + found.rate.causes] == [
        ((), "volume"),
        ((), "rate"),
    ]


def test_groups_that_cancel_out_are_named_though_the_whole_stands_still():
    def rate(items, after):
        return 0.4 + 0.25 * after * (("country=Peru" in items) - ("country=Fiji" in items))

    change = two_weeks(rate=rate).rate
    assert change.verdict == "noise"
    assert {cause.items for cause in change.causes} == {("country=Peru",), ("country=Fiji",)}


def test_on_any_few_landings_the_causes_are_numbers_that_add_up_to_the_change():
    rng, moved = np.random.default_rng(0), 0
    for _ in range(60):
        rows, days = [], []
        for day in days_before(TODAY, 4):
            sizes = rng.choice([0, 0, 1, 30, 400], rng.integers(4))
            hits = [int(size * rng.choice([0, 0.5, 1])) for size in sizes]
            for size, reached in zip(sizes.tolist(), hits, strict=True):
                items = SEGMENTS[rng.integers(12)][: rng.integers(4)]
                figures = dict.fromkeys(("landings", "labelled", "expected"), size)
                rows.append(
                    {"day": day, "items": items, "reached": reached, "value": reached} | figures
                )
            worth = dict.fromkeys(("value", "value_squares"), float(sum(hits)))
            days.append(totals(day, int(sizes.sum()), sum(hits) / max(sizes.sum(), 1), worth))
        if not any(row["items"] for row in rows):
            continue
        cells = Cells(pa.Table.from_pylist(rows))
        found = Comparison("click", Sides(days[:3], days[3:]), lambda _, cells=cells: cells)
        for change in (found.landings, found.rate, found.value):
            json.dumps(change, default=vars, allow_nan=False)
            if change.moved and change.causes:
                moved += 1
                assert sum(cause.share for cause in change.causes) == pytest.approx(1)
    assert moved > 30
