import numpy as np
import pytest
from pytest import approx

from pipeline.attributes.items import values_in
from pipeline.findings.candidates import RETURNING, Candidates
from pipeline.findings.pattern_rows import pattern_rows
from pipeline.settings import Settings
from tests.findings.simulated import day_of, found_in
from tests.models.simulated import by_conjunction, by_device, landings, patterns_of, window_of


def returns(who):
    return who.earlier_visits != "0"


@pytest.mark.parametrize(("count", "rate"), [(300, 0.3), (5000, 0.3), (5000, 0.01)])
def test_labels_with_no_signal_give_no_findings(count, rate):
    alarms = [found_in(day_of(count, lambda _: rate, seed)) for seed in range(20)]
    assert sum(map(bool, alarms)) <= 1


def test_history_and_missing_values_are_named_and_their_shadows_are_not():
    def chance(who):
        who.first_channel = np.where(returns(who), "direct", None)
        return 0.15 + 0.25 * returns(who) + 0.25 * np.equal(who.language, None)

    assert found_in(day_of(20_000, chance)) == {("language=(missing)", 1), (RETURNING, 1)}


def test_weak_pages_are_one_finding_and_who_lands_on_them_is_none():
    def chance(who):
        is_weak = np.isin(who.entry_page, ["/a", "/b", "/c"])
        who.device[is_weak & (who.random.random(len(is_weak)) < 0.7)] = "phone"
        return np.where(is_weak, 0.002, 0.04)

    [(group, sign)] = found_in(day_of(30_000, chance))
    assert (sorted(values_in(group)), sign) == (["/a", "/b", "/c"], -1)


def test_where_nearly_all_land_on_one_page_the_others_are_the_finding():
    def chance(who):
        who.entry_page[who.random.random(8000) < 0.8] = "/"
        return np.where(who.entry_page == "/", 0.2, 0.6)

    assert found_in(day_of(8000, chance)) == {("entry_page is not /", 1)}


def test_a_group_gives_way_to_the_findings_that_make_it_up():
    def chance(who):
        is_social = (who.channel == "social") & (who.language == "en")
        return 0.1 + 0.2 * is_social + 0.2 * (who.channel == "email") * (who.device == "desktop")

    expected = {("channel=social", "language=en", 1), ("channel=email", "device=desktop", 1)}
    assert found_in(day_of(30_000, chance)) == expected


def test_the_parts_of_a_pattern_do_not_pass_for_further_findings():
    def chance(who):
        is_planted = (who.device == "phone") & (who.channel == "social")
        return 0.2 + 0.4 * is_planted + 0.2 * (who.language == "fr")

    expected = {("channel=social", "device=phone", 1), ("language=fr", 1)}
    assert found_in(day_of(20_000, chance)) == expected


def test_drawing_finds_a_pattern_whose_items_say_nothing_alone(monkeypatch):
    def chance(who):
        who |= {f"flag{n}": who.random.choice(["on", "off"], 8000) for n in range(12)}
        return np.where(who.flag3 == who.flag7, 0.45, 0.15)

    days = [day_of(8000, chance, seed) for seed in range(4)]

    def hits():
        found = [{item[:5] for *items, _ in found_in(day) for item in items} for day in days]
        return found.count({"flag3", "flag7"})

    assert hits() == len(days)
    monkeypatch.setattr(Candidates, "mined", lambda *_: set())
    assert hits() < len(days)


def test_a_difference_too_small_to_matter_is_no_finding():
    assert not found_in(day_of(60_000, lambda who: 0.485 + 0.03 * (who.device == "phone")))


@pytest.mark.parametrize("addresses", [5, 400])
def test_a_pattern_needs_many_addresses(addresses):
    def chance(who):
        is_odd = who.channel == "email"
        who.address = np.where(is_odd, -1 - who.address % addresses, who.address)
        return np.where(is_odd, 0.8, 0.2)

    assert bool(found_in(day_of(4000, chance))) == (addresses > 5)


def test_a_group_names_no_page_that_one_address_had_to_itself():
    def chance(who):
        who.entry_page[:12], who.address[:12] = "/private", -1
        return np.where(np.isin(who.entry_page, ["/a", "/b", "/private"]), 0.95, 0.1)

    [(group, _)] = found_in(day_of(2000, chance))
    assert "/a" in group and "/private" not in group


def test_findings_of_a_sample_have_the_figures_of_all_landings():
    day = landings(40_000, by_conjunction)
    patterns = patterns_of(window_of(day, size=2500))
    best = next(row for row in patterns if row["target"] == "clickers")
    assert best["items"] == ["day_phase=evening", "device=phone", "referrer_kind=social"]
    planted, labels = day["truth"].to_numpy() > 0.5, day["reached"].to_numpy()
    assert best["is_finding"]
    assert best["lift_low"] < labels[planted].mean() / labels.mean() < best["lift_high"]
    assert best["landings"] == approx(planted.sum(), rel=0.15)


def test_an_ignored_attribute_neither_names_a_finding_nor_makes_landings_alike():
    def chance(who):
        who.device = np.where(who.entry_page == "/", "phone", "desktop")
        return np.where(who.entry_page == "/", 0.5, 0.2)

    window = window_of(day_of(2000, chance))
    for ignored, expected in [([], "entry_page=/"), (["entry_page"], "device=phone")]:
        settings = Settings.model_validate({"model": {"ignore": ignored}})
        assert [row["items"] for row in pattern_rows(window, None, settings)] == [[expected]]


def test_a_small_site_is_searched_over_as_many_weeks_as_it_needs():
    window = window_of(*(landings(20, by_device, seed) for seed in range(60)))
    [found] = [row for row in patterns_of(window) if row["is_finding"]]
    assert (found["target"], *found["items"]) in {
        ("clickers", "device=phone"),
        ("leavers", "device=desktop"),
    }
    assert found["first_day"] == window.days[0]
