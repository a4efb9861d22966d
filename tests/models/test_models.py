import json
from datetime import date, timedelta

import numpy as np
import pyarrow as pa
import pytest
from pytest import approx
from sklearn.naive_bayes import CategoricalNB

from pipeline.models.additive import cells_of
from pipeline.models.row_scorer import RowScorer
from pipeline.models.samples import merge_shards, read_window, reservoir
from pipeline.models.stored import DayModels, models_in_use
from pipeline.models.thesis import Encoded
from pipeline.models.vocabulary import ABSENT, RARE, Vocabulary
from tests.models.simulated import (
    SETTINGS,
    auc,
    by_conjunction,
    by_device,
    by_nothing,
    champion_of,
    landings,
    probabilities,
    trained,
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
    assert window.positives + window.negatives == 12_000


def test_rare_unseen_and_missing_values():
    past = pa.table(
        {"a_page": ["/"] * 5 + ["/a"] * 3 + ["/once"], "a_same": ["x"] * 9, "visitor_id": range(9)}
    )
    vocabulary = Vocabulary.learn(past, ["page", "same"], {})
    [codes] = vocabulary.encode(pa.table({"a_page": ["/", "/a", "/once", "/new", None]}))
    assert codes.tolist() == [2, 3, RARE, RARE, ABSENT]
    assert vocabulary.encode(pa.table({"a_other": ["x"]}))[0].tolist() == [ABSENT]


def test_a_model_keeps_no_text_that_only_one_visitor_had():
    past = pa.table({"a_page": ["/"] * 3 + ["/mine"] * 9, "visitor_id": [1, 2, 2] + [3] * 9})
    assert Vocabulary.learn(past, ["page"], {}).attributes[0].values == ["/"]


@pytest.mark.parametrize(("a_day", "days"), [(10**6, 5), (10_000, 6), (100, 28), (20, 50), (1, 91)])
def test_a_window_grows_until_it_has_enough(a_day, days):
    rows = pa.table({"reached": [True, False], "population": [a_day, 9 * a_day]})
    calendar = [date(2026, 1, 1) + timedelta(days=number) for number in range(91)]
    assert len(read_window(calendar, lambda _: rows, least_days=5).days) == days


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
    rate = window.positives / 4000
    sizes = encoded.vocabulary.sizes + [2] * len(model.patterns)
    reference = CategoricalNB(class_prior=[1 - rate, rate], min_categories=sizes)
    expected = reference.fit(features, sample.labels).predict_proba(features)[:, 1]
    assert probabilities(model, sample.rows) == approx(expected, rel=0.005)


def test_labels_with_no_signal_give_chance():
    window = window_of(landings(4000, by_nothing, 1))
    learned = trained(window)
    tomorrow = landings(20_000, by_nothing, 2)
    assert len(learned.models) == 4
    for model in learned.models.values():
        assert auc(model, tomorrow) == approx(0.5, abs=0.02)
    assert probabilities(learned.models["champion"], tomorrow).std() < 0.02


def test_the_champion_recovers_true_probabilities_from_unequal_undersamples():
    days = [landings(count, by_conjunction, seed) for seed, count in enumerate((60_000, 15_000))]
    champion = champion_of(window_of(*days, size=9000))
    tomorrow = landings(20_000, by_conjunction, 9)
    found, truth = probabilities(champion, tomorrow), tomorrow["truth"].to_numpy()
    assert found.mean() == approx(truth.mean(), rel=0.05)
    assert np.abs(found - truth).mean() < 0.015
    assert found[truth > 0.5].mean() == approx(truth[truth > 0.5].mean(), abs=0.05)


def test_only_the_champion_sees_history():
    def by_history(last_visit, **_):
        return -2 + 3 * (last_visit == "clicked")

    models = trained(window_of(landings(3000, by_history))).models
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
    champion = champion_of(window_of(*days))
    assert auc(champion, landings(5000, reversed_, 99)) > 0.62


def test_too_little_data_falls_back_to_the_last_good_model_or_the_base_rate():
    good = trained(window_of(landings(500, by_device)))
    few = landings(12, by_device)
    poor = trained(window_of(few))
    alone = models_in_use(iter([poor]))["champion"]
    assert (alone.status, "Too little data" in alone.note) == ("base_rate", True)
    rate = (few["reached"].to_numpy().sum() + 0.5) / 13
    assert probabilities(alone.model, few) == approx(rate, rel=0.001)
    helped = models_in_use(iter([poor, poor, good]))["champion"]
    assert (helped.status, helped.model) == ("last_good", good.models["champion"])


def test_models_survive_json():
    day = landings(3000, by_conjunction)
    learned = trained(window_of(day))
    loaded = DayModels.from_json(json.loads(json.dumps(learned.to_json())))
    for name, model in learned.models.items():
        assert probabilities(loaded.models[name], day) == approx(probabilities(model, day), 0.01)


def test_models_stored_in_format_1_still_score_and_name_their_findings():
    stored = {
        "day": "2026-03-02",
        "shortage": None,
        "vocabularies": [[["device", ["phone", "desktop"], None]]],
        "findings": {"clickers": [[2]], "leavers": []},
        "models": {
            "champion": {"vocabulary": 0, "click_rate": 0.5, "bias": 0, "patterns": []}
            | {"tables": [[[0], [0, 0, np.log(3), 0]]]}
        },
    }
    loaded = DayModels.from_json(stored)
    assert loaded.findings == {"clickers": [["device=phone"]], "leavers": []}
    assert RowScorer(loaded.models["champion"]).probability({"device": "phone"}) == approx(0.75)


def test_one_row_scores_as_a_batch_does():
    day = landings(6000, by_conjunction)
    sizes = np.where(day["a_device"].to_numpy() == "phone", "3", day["a_network"].to_numpy())
    model = champion_of(window_of(day.append_column("a_roinbh", [sizes])))
    assert {len(term) for term in model.tables} == {1, 2, 3}
    random, odd = np.random.default_rng(0), [None, "", "never seen", " 1e2 ", "-7", "nan"]
    rows = [
        {
            name[2:]: odd[random.integers(6)] if random.random() < 0.3 else text
            for name, text in row.items()
        }
        for row in day.select([n for n in day.column_names if n[:2] == "a_"])[:300].to_pylist()
    ]
    for row in rows:
        row["roinbh"] = random.choice([*odd, "3", "150"])
    batch = pa.Table.from_pylist([{f"a_{name}": row[name] for name in row} for row in rows])
    scorer = RowScorer(model)
    assert list(map(scorer.probability, rows)) == approx(model.probabilities(batch), abs=1e-12)
    effects = [effect for _, effect in scorer.effects(rows[0])]
    assert model.bias + sum(effects) == approx(scorer.log_odds(rows[0]))
    for term, table in model.tables.items():
        codes = model.vocabulary.encode(day.append_column("a_roinbh", [sizes]))
        assert table[cells_of(term, codes, model.vocabulary.sizes)].mean() == approx(0, abs=1e-9)
    planted = {"device": "phone", "referrer_kind": "social", "day_phase": "evening"}
    [(items, effect)] = scorer.effects(planted, most=1)
    assert effect > 0.5 and "referrer_kind=social" in items
