import numpy as np
import pytest
from pytest import approx

from tests.models.simulated import (
    by_conjunction,
    by_device,
    by_nothing,
    landings,
    patterns_of,
    window_of,
)


def test_labels_with_no_signal_give_no_findings():
    patterns = patterns_of(window_of(landings(4000, by_nothing, 1)))
    assert not any(row["is_finding"] for row in patterns)


def test_findings_name_the_planted_pattern_with_unbiased_figures():
    day = landings(40_000, by_conjunction)
    patterns = patterns_of(window_of(day, size=2500))
    best = next(row for row in patterns if row["target"] == "clickers")
    assert best["items"] == ["day_phase=evening", "device=phone", "referrer_kind=social"]
    planted = day["truth"].to_numpy() > 0.5
    labels = day["reached"].to_numpy()
    assert best["is_finding"]
    assert best["lift_low"] < labels[planted].mean() / labels.mean() < best["lift_high"]
    assert best["landings"] == approx(planted.sum(), rel=0.15)


@pytest.mark.parametrize("kind", ["a handful", "one busy address among many"])
def test_a_pattern_that_rests_on_few_addresses_is_no_finding(kind):
    def busy(device, network, **_):
        return (device == "phone") & (network.astype(int) < (200 if kind == "a handful" else 100))

    def addresses(**attributes):
        return np.where(busy(**attributes), -1, np.arange(4000))

    day = landings(4000, lambda **attributes: -2 + 3 * busy(**attributes), addresses=addresses)
    patterns = patterns_of(window_of(day))
    phones = [row for row in patterns if row["items"] == ["device=phone"]]
    assert phones
    assert not any(row["is_finding"] for row in phones)


def test_a_thin_site_pools_days_for_its_findings():
    days = [landings(40, by_device, seed) for seed in range(28)]
    window = window_of(*days)
    patterns = patterns_of(window)
    found = [row for row in patterns if row["is_finding"]]
    assert {(row["target"], *row["items"]) for row in found} == {
        ("clickers", "device=phone"),
        ("leavers", "device=desktop"),
    }
    assert (window.days[-1] - found[0]["first_day"]).days == 27
