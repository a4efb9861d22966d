import json

import numpy as np
import pyarrow as pa
import pytest
from pytest import approx
from sklearn.naive_bayes import CategoricalNB

from pipeline.models.champion import train_champion
from pipeline.models.lineup import latest_entrants
from pipeline.models.model import DayModels
from pipeline.models.samples import merge_shards, reservoir
from pipeline.models.thesis import Encoded
from pipeline.models.training import train_day
from pipeline.models.vocabulary import ABSENT, RARE, Vocabulary
from tests.models.simulated import (
    SETTINGS,
    auc,
    by_conjunction,
    by_device,
    by_nothing,
    landings,
    probabilities,
    window_of,
)


def test_shards_merge_into_the_reservoir_of_the_whole_day():
    day = landings(3000, by_device)
    shards = [reservoir(day[start:end], 200, 0) for start, end in ((0, 10), (10, 10), (10, 3000))]
    assert merge_shards(shards, 200).equals(reservoir(day, 200, 0))


def test_a_window_samples_its_days_by_their_size_and_their_decay():
    window = window_of(landings(9000, by_nothing, 1), landings(3000, by_nothing, 2), size=500)
    assert window.undersample(500).ages.mean() == approx(0.75, abs=0.05)
    assert window.undersample(500, decay=1 / 3).ages.mean() == approx(0.5, abs=0.06)
    assert window.undersample(150, ratio=0.3).counts == (150, 500)
    assert window.clicks + window.leaves == 12_000


def test_rare_unseen_and_missing_values():
    past = pa.table({"a_page": ["/"] * 5 + ["/a"] * 3 + ["/once"], "a_same": ["x"] * 9})
    vocabulary = Vocabulary.learn(past, ["page", "same"], {})
    [codes] = vocabulary.encode(pa.table({"a_page": ["/", "/a", "/once", "/new", None]}))
    assert codes.tolist() == [2, 3, RARE, RARE, ABSENT]
    assert vocabulary.encode(pa.table({"a_other": ["x"]}))[0].tolist() == [ABSENT]


def test_bins_come_from_the_training_rows():
    past = pa.table({"a_size": [str(number) for number in range(100)]})
    vocabulary = Vocabulary.learn(past, ["size"], {"size": 4})
    [codes] = vocabulary.encode(pa.table({"a_size": ["-5", "24.9", "25", "1e9"]}))
    assert vocabulary.spell(tuple(codes)) == [
        *["size in [-inf, 25)"] * 2,
        "size in [25, 50)",
        "size in [75, inf)",
    ]


def test_a_number_that_is_mostly_one_value_still_gets_bins():
    past = pa.table({"a_size": ["0"] * 90 + ["7"] * 10})
    assert Vocabulary.learn(past, ["size"], {"size": 6}).attributes[0].edges == [7]


def test_stored_naive_bayes_is_scikit_learns_with_the_true_prior():
    window = window_of(landings(4000, by_conjunction))
    encoded = Encoded(window.undersample(30_000), SETTINGS)
    model, sample = encoded.augmented(), encoded.sample
    assert model.patterns
    features = np.column_stack([*encoded.codes, encoded.covers(list(model.patterns))]).astype(int)
    rate = window.clicks / 4000
    sizes = encoded.vocabulary.sizes + [2] * len(model.patterns)
    reference = CategoricalNB(class_prior=[1 - rate, rate], min_categories=sizes)
    expected = reference.fit(features, sample.labels).predict_proba(features)[:, 1]
    assert probabilities(model, sample.rows) == approx(expected, rel=0.005)


def test_labels_with_no_signal_give_chance_and_no_findings():
    training = train_day(window_of(landings(4000, by_nothing, 1)), SETTINGS)
    tomorrow = landings(20_000, by_nothing, 2)
    assert len(training.learned.models) == 4
    for model in training.learned.models.values():
        assert auc(model, tomorrow) == approx(0.5, abs=0.02)
    assert probabilities(training.learned.models["champion"], tomorrow).std() < 0.02
    assert not any(row["is_finding"] for row in training.patterns)


def test_the_champion_recovers_true_probabilities_from_unequal_undersamples():
    days = [landings(count, by_conjunction, seed) for seed, count in enumerate((60_000, 15_000))]
    champion = train_champion(window_of(*days, size=9000), SETTINGS).model
    tomorrow = landings(20_000, by_conjunction, 9)
    found, truth = probabilities(champion, tomorrow), tomorrow["truth"].to_numpy()
    assert found.mean() == approx(truth.mean(), rel=0.05)
    assert np.abs(found - truth).mean() < 0.015
    assert found[truth > 0.5].mean() == approx(truth[truth > 0.5].mean(), abs=0.05)


def test_only_the_champion_sees_history():
    def by_history(last_visit, **_):
        return -2 + 3 * (last_visit == "clicked")

    models = train_day(window_of(landings(3000, by_history)), SETTINGS).learned.models
    tomorrow = landings(10_000, by_history, 1)
    blind = models["champion"].given({"last_visit": "left"})
    assert auc(models["champion"], tomorrow) > 0.75
    assert max(auc(models["nb_augmented"], tomorrow), auc(blind, tomorrow)) < 0.53
    told = tomorrow.drop_columns("a_last_visit").append_column("a_last_visit", [["left"] * 10_000])
    assert probabilities(blind, tomorrow) == approx(probabilities(models["champion"], told), 0.005)


def test_the_champion_follows_a_sudden_change_within_days():
    def reversed_(device, **_):
        return -2 + 1.5 * (device == "desktop")

    days = [landings(1000, by_device if day < 20 else reversed_, day) for day in range(23)]
    champion = train_champion(window_of(*days), SETTINGS).model
    assert auc(champion, landings(5000, reversed_, 99)) > 0.62


def test_findings_name_the_planted_pattern_with_unbiased_figures():
    day = landings(40_000, by_conjunction)
    training = train_day(window_of(day, size=2500), SETTINGS)
    best = next(row for row in training.patterns if row["target"] == "clickers")
    assert best["items"] == ["day_phase=evening", "device=phone", "referrer_kind=social"]
    planted = day["truth"].to_numpy() > 0.5
    labels = day["clicked"].to_numpy()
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
    patterns = train_day(window_of(day), SETTINGS).patterns
    phones = [row for row in patterns if row["items"] == ["device=phone"]]
    assert phones
    assert not any(row["is_finding"] for row in phones)


def test_a_thin_site_pools_days_for_its_findings():
    days = [landings(40, by_device, seed) for seed in range(28)]
    training = train_day(window_of(*days), SETTINGS)
    found = [row for row in training.patterns if row["is_finding"]]
    assert {(row["target"], *row["items"]) for row in found} == {
        ("clickers", "device=phone"),
        ("leavers", "device=desktop"),
    }
    assert (training.learned.day - found[0]["first_day"]).days == 27


def test_too_little_data_falls_back_to_the_last_good_model_or_the_base_rate():
    good = train_day(window_of(landings(500, by_device)), SETTINGS).learned
    few = landings(12, by_device)
    poor = train_day(window_of(few), SETTINGS).learned
    alone = latest_entrants(iter([poor]))["champion"]
    assert (alone.status, "Too little data" in alone.note) == ("base_rate", True)
    rate = (few["clicked"].to_numpy().sum() + 0.5) / 13
    assert probabilities(alone.model, few) == approx(rate, rel=0.001)
    helped = latest_entrants(iter([poor, poor, good]))["champion"]
    assert (helped.status, helped.model) == ("last_good", good.models["champion"])


def test_models_survive_json():
    day = landings(3000, by_conjunction)
    learned = train_day(window_of(day), SETTINGS).learned
    loaded = DayModels.from_json(json.loads(json.dumps(learned.to_json())))
    assert loaded.findings.patterns == learned.findings.patterns
    for name, model in learned.models.items():
        assert probabilities(loaded.models[name], day) == approx(probabilities(model, day), 0.01)
