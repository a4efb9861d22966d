import numpy as np
import pytest
from pytest import approx

from pipeline.findings.likeness import Likeness
from tests.findings.simulated import day_of, landings_of

PHONE = ["device=phone"]


def by_page_and_device(who):
    """Phones prefer the weak home page, and gain 0.05 on any page."""
    at_home = who.entry_page == "/"
    who.device[at_home & (who.random.random(len(at_home)) < 0.5)] = "phone"
    return np.where(at_home, 0.05, 0.3) + 0.05 * (who.device == "phone")


def excess_of(landings, items):
    return Likeness(landings).strata(items).excess(landings.matching(items))


def test_the_excess_is_the_sum_of_each_page_s_own():
    day = day_of(5000, by_page_and_device)
    expected = 0.0
    for _, page in day.to_pandas().groupby("a_entry_page"):
        phones, others = page[page.a_device == "phone"], page[page.a_device != "phone"]
        expected += phones.reached.sum() - len(phones) * others.reached.mean()
    assert excess_of(landings_of(day), PHONE).amount == approx(expected)


@pytest.mark.parametrize("kind", ["all landings", "a sample of each class", "returning visitors"])
def test_the_excess_misses_the_truth_by_its_stated_error(kind):
    def chance(who):
        if kind != "returning visitors":
            return by_page_and_device(who)
        who.address = np.arange(500).repeat(8)
        who.device = who.device[who.address]
        return who.random.choice([0.05, 0.6], 500)[who.address] + 0.05 * (who.device == "phone")

    errors, size = [], 600 if kind == "a sample of each class" else 30_000
    for seed in range(120):
        day = day_of(4000, chance, seed)
        excess = excess_of(landings_of(day, size=size), PHONE)
        truth = 0.05 * day["a_device"].to_pylist().count("phone")
        errors.append((excess.amount - truth) / excess.error)
    assert (np.mean(errors), np.std(errors)) == approx((0, 1), abs=0.25)


def test_a_finding_that_is_allowed_for_leaves_nothing_to_its_twin():
    def chance(who):
        who.system = np.where(who.device == "phone", "Android", "Windows")
        return 0.2 + 0.3 * (who.device == "phone")

    landings, twin = landings_of(day_of(2000, chance)), ["system=Android"]
    likeness, members = Likeness(landings), landings.matching(twin)
    assert likeness.strata(twin).surprise(members) > 100
    likeness.allow_for(PHONE)
    assert likeness.strata(twin).surprise(members) == 0
    assert likeness.strata(twin).excess(members).amount == 0


def test_every_form_of_item_matches_its_landings():
    def chance(who):
        who.width = np.array(["10", "24.5", "25", "wide", None], object)
        return 1

    landings = landings_of(day_of(5, chance))
    widths = np.array(landings.sample.rows["a_width"].to_pylist())
    for item, expected in {
        "width in [10, 25)": {"10", "24.5"},
        'width in ["25", "wide"]': {"25", "wide"},
        "width=(missing)": {None},
        "width=wide": {"wide"},
        "width is not 10": {"24.5", "25", "wide", None},
        "unknown=1": set(),
    }.items():
        assert set(widths[landings.matching([item])]) == expected
