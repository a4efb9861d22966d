from datetime import UTC, datetime, timedelta

import numpy as np
from pytest import approx
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from pipeline.findings.groups import largest_groups, segmentation
from pipeline.findings.measured_days import MeasuredDays
from pipeline.findings.search import Finding
from pipeline.findings.stakes import results
from tests.findings.simulated import day_of, landings_of
from tests.models.simulated import FIRST_DAY, window_of

MAIL, PHONES = Finding(("channel=email",), 1), Finding(("device=phone",), -1)


def chance(who):
    return 0.2 + 0.2 * (who.channel == "email") - 0.1 * (who.device == "phone")


def tried(days, searches, **options):
    measured = MeasuredDays("purchase", window_of(*days), 30_000, **options)
    return results(measured, {FIRST_DAY + timedelta(n): found for n, found in searches.items()})


def test_findings_are_ranked_by_the_goals_and_value_of_a_week():
    days = [day_of(4000, chance, seed) for seed in range(4)]
    phones, mail = tried(days, {0: {MAIL: 2.0, PHONES: 0.7}})
    assert (phones["items"], phones["rank"], mail["rank"]) == (["device=phone"], 1, 2)
    assert phones["at_stake_low"] < -0.1 * 0.45 * 4000 * 7 < phones["at_stake_high"] < 0
    assert mail["at_stake_low"] < 0.2 * 0.1 * 4000 * 7 < mail["at_stake_high"]
    assert mail["value_at_stake"] == approx(40 * mail["at_stake"])
    assert mail["like_rate"] == approx(0.155, abs=0.015)


def test_one_huge_order_changes_no_value():
    def with_a_huge_order(who):
        who.value[0], who.channel[0] = 1e7, "email"
        return np.append(1, chance(who)[1:])

    [mail] = tried([day_of(4000, with_a_huge_order)], {0: {MAIL: 2.0}})
    assert mail["value_at_stake"] == approx(40 * mail["at_stake"])


def test_a_day_that_has_just_begun_does_not_count_as_a_whole_one():
    days = [day_of(4000, chance), day_of(40, chance, 1)]
    [whole] = tried(days[:1], {0: {MAIL: 2.0}})
    [begun] = tried(days, {0: {MAIL: 2.0}}, settled_before=datetime(2026, 3, 3, 1, tzinfo=UTC))
    assert begun["at_stake"] == approx(whole["at_stake"], rel=0.05)


def test_a_finding_is_judged_on_days_that_its_first_search_had_not_seen():
    days, found = [day_of(3000, chance, seed) for seed in range(3)], {MAIL: 2.2}

    def status(days, searches):
        return [(row["status"], row["times_found"]) for row in tried(days, searches)]

    assert status(days[:1], {0: found}) == [("untested", 1)]
    assert status([days[0], day_of(20, chance, 9)], {0: found}) == [("unclear", 1)]
    assert status(days[:2], {0: found}) == [("new", 1)]
    assert status(days, {0: found, 1: found}) == [("holding", 2)]
    days.append(day_of(3000, lambda _: 0.2, 3))
    [faded] = tried(days, {0: found, 1: found, 2: found})
    assert (faded["status"], faded["first_day"]) == ("faded", FIRST_DAY + timedelta(3))
    assert faded["click_lift_low"] < 1 < faded["click_lift_high"]


def test_a_crowd_keeps_its_history_under_another_name():
    def with_a_campaign(who):
        who.campaign = np.where(who.channel == "email", "weekly", None)
        return chance(who)

    days = [day_of(3000, with_a_campaign, seed) for seed in range(3)]
    [row] = tried(days, {0: {MAIL: 2.2}, 1: {Finding(("campaign=weekly",), 1): 2.2}})
    assert (row["items"], row["first_found_on"]) == (["campaign=weekly"], FIRST_DAY)


def test_the_largest_groups_have_their_plain_rates():
    day = day_of(2000, chance)
    groups = {one["item"]: one for one in largest_groups(landings_of(day))}
    phones = day.to_pandas().query("a_device == 'phone'")
    assert groups["device=phone"]["landings"] == len(phones)
    assert groups["device=phone"]["click_rate"] == approx(phones.reached.mean())
    exact = binomtest(phones.reached.sum(), len(phones)).proportion_ci()
    ends = [groups["device=phone"][f"click_rate_{end}"] for end in ("low", "high")]
    assert ends == approx(list(exact), abs=0.002)


def test_where_the_page_explains_the_scores_each_page_has_its_own_auc():
    landings = landings_of(day_of(3000, chance))
    at_home, on_phones = landings.matching(["entry_page=/"]), landings.matching(PHONES.items)
    assert segmentation(landings, 0.5 - 0.1 * on_phones) is None
    scores = 0.2 + 0.5 * at_home - 0.1 * on_phones
    home, *_, others = segments = segmentation(landings, scores)["segments"]
    assert (home["value"], others["value"]) == ("/", None)
    assert sum(one["landings"] for one in segments) == 3000
    expected = roc_auc_score(landings.reached[at_home], scores[at_home])
    assert home["ranking"]["auc"] == approx(expected)
