import numpy as np
import pyarrow as pa
from pytest import approx

from pipeline.experiments.offline import offline_study
from pipeline.experiments.online import Method, online_study
from pipeline.models.extensions import DecayedPatterns, UpdatedBayes, balanced_ensemble
from pipeline.models.samples import Sample
from pipeline.models.thesis import Encoded
from pipeline.models.trees import Tree
from tests.models.simulated import (
    SETTINGS,
    auc,
    by_conjunction,
    by_device,
    landings,
    numbered,
    probabilities,
    window_of,
)


def test_a_window_beats_the_static_model_under_drift():
    def drifted(referrer_kind, **_):
        return -2 + 2 * (referrer_kind == "social")

    days = numbered(landings(1500, drifted if day else by_device, day) for day in range(6))
    study = online_study(days.items(), SETTINGS, [1, 3])
    methods = {row["method"]: row for row in study["methods"]}
    assert methods["baseline"]["auc"] == approx(0.5, abs=0.04)
    for name in ("1d_original", "3d_original"):
        assert methods[name]["rival"] == "baseline"
        assert methods[name]["difference_low"] > 0.03
    assert len(methods) == 14
    assert all(row["auc"] > 0.6 for name, row in methods.items() if name != "baseline")


def test_undersampling_trades_precision_for_recall_as_in_table_5_7():
    def skewed(device, **_):
        return -3.5 + 1.5 * (device == "phone")

    window = window_of(landings(4000, skewed))
    study = offline_study(window, landings(4000, skewed, 1), SETTINGS, lambda *_: None)
    recalls = {row["classifier"]: row["click_recall"] for row in study["undersampling"]}
    assert min(recalls["nb_undersample"], recalls["tree_undersample"]) > 0.6
    assert max(recalls["nb_no_undersample"], recalls["tree_no_undersample"]) < 0.05
    counts = [row["patterns"] for row in study["coverages"]]
    assert counts == sorted(counts)
    assert [row["size"] for row in study["sample_sizes"]] == list(range(1000, 10_001, 1000))


def test_a_tree_finds_a_conjunction_and_corrects_for_the_undersample():
    encoded = Encoded(window_of(landings(30_000, by_conjunction)).undersample(3000), SETTINGS)
    tomorrow = landings(10_000, by_conjunction, 1)
    planted = tomorrow["truth"].to_numpy() > 0.5
    for tree in (Tree(encoded), Tree(encoded, encoded.selections[4], attributes=False)):
        found = probabilities(tree, tomorrow)
        assert found[planted].mean() > 0.55
        assert found.mean() == approx(tomorrow["truth"].to_numpy().mean(), rel=0.1)


def test_updating_equals_rebuilding_on_all_the_samples():
    days = [landings(2000, by_device, seed).drop_columns("a_network") for seed in (1, 2)]
    samples = [window_of(day).undersample(300) for day in days]
    learner = UpdatedBayes(SETTINGS)
    *_, updated = (learner.update(sample, [["device=phone"]]) for sample in samples)
    population = tuple(np.sum([sample.population for sample in samples], axis=0))
    both = Sample(pa.concat_tables(sample.rows for sample in samples), population, np.zeros(1200))
    encoded = Encoded(both, SETTINGS)
    rebuilt = encoded.naive_bayes([encoded.vocabulary.parse(["device=phone"])])
    assert probabilities(updated, days[0]) == approx(probabilities(rebuilt, days[0]), rel=0.005)


def test_an_updated_model_takes_in_new_values_and_new_attributes():
    learner, first = UpdatedBayes(SETTINGS), landings(2000, by_device, 1)
    learner.update(window_of(first.drop_columns("a_device")).undersample(500))
    model = learner.update(window_of(landings(2000, by_device, 2)).undersample(500))
    assert auc(model, landings(5000, by_device, 3)) > 0.6


def test_old_patterns_fade_at_the_decay_rate():
    def marked(seed, mark):
        day = landings(1500, by_device, seed)
        column = np.where(day["a_device"].to_numpy() == "phone", mark, "none")
        return window_of(day.append_column("a_mark", [column])).undersample(500)

    def old_share(decay):
        patterns = DecayedPatterns(2000, decay)
        for seed, mark in enumerate(("old", "new")):
            patterns.update(Encoded(marked(0, mark), SETTINGS, seed), coverage=1)
        old, new = (sum(f"mark={m}" in draw for draw in patterns.draws) for m in ("old", "new"))
        return old / (old + new)

    assert old_share(0.99) == approx(0.5, abs=0.06)
    assert old_share(0.25) == approx(0.2, abs=0.06)


def test_ensemble_members_differ_and_their_probabilities_are_averaged():
    day = landings(3000, by_device)
    members = balanced_ensemble(window_of(day).sample(200, 2000), SETTINGS, members=3, ratio=0.5)
    each = np.array([probabilities(member, day) for member in members])
    assert len({row.tobytes() for row in each}) == 3
    assert Method(members, 0.5, None).probabilities(day) == approx(each.mean(axis=0))
