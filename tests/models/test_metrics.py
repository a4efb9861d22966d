import numpy as np
import pytest
from pytest import approx
from scipy.special import expit
from sklearn import metrics

from pipeline.models.metrics import Evaluation


def evaluation(labels, visitors=None, weights=None, **scores):
    visitors = np.arange(len(labels)) if visitors is None else visitors
    chances = {name: expit(values) for name, values in scores.items()}
    return Evaluation(chances, np.array(labels, bool), visitors, weights)


@pytest.mark.parametrize("seed", range(6))
def test_metrics_agree_with_scikit_learn(seed):
    random = np.random.default_rng(seed)
    labels = random.random(random.integers(50, 3000)) < 0.3
    # Rounding gives ties, and zeros of both signs.
    scores = (random.normal(labels - 1.0, 1.5)).round(seed % 3)
    chances = expit(scores)
    predicted = chances > 0.31
    precisions, recalls, _, _ = metrics.precision_recall_fscore_support(labels, predicted)
    expected = {
        "auc": metrics.roc_auc_score(labels, chances),
        "pr_auc": metrics.average_precision_score(labels, chances),
        "log_loss": metrics.log_loss(labels, chances),
        "base_log_loss": metrics.log_loss(labels, np.full(len(labels), 0.31)),
        "mean_probability": chances.mean(),
        "leave_precision": precisions[0],
        "click_precision": precisions[1],
        "leave_recall": recalls[0],
        "click_recall": recalls[1],
        "weighted_f": metrics.f1_score(labels, predicted, average="weighted"),
        "trivial_weighted_f": metrics.f1_score(labels, labels & False, average="weighted"),
    }
    found = evaluation(labels, model=scores).metrics("model", 0.31)
    assert {name: found[name] for name in expected} == approx(expected)


def test_a_weight_counts_as_so_many_landings_of_the_visitor():
    random = np.random.default_rng(4)
    labels, weights = random.random(300) < 0.3, random.integers(1, 5, 300)
    scores = random.normal(labels, 1)
    repeated = evaluation(
        labels.repeat(weights), np.arange(300).repeat(weights), m=scores.repeat(weights)
    )
    weighted = evaluation(labels, weights=weights, m=scores)
    assert weighted.metrics("m", 0.6) == approx(repeated.metrics("m", 0.6))


def test_paired_error_is_delongs_by_enumeration():
    random = np.random.default_rng(1)
    labels = random.random(200) < 0.4
    one = random.normal(labels, 1).round(1)
    two = (one + random.normal(0, 1, 200)).round(1)

    def wins(scores):
        return (np.sign(scores[labels, None] - scores[~labels]) + 1) / 2

    gains = wins(one) - wins(two)
    variance = sum(gains.mean(axis).var() / gains.shape[1 - axis] for axis in (0, 1))
    found = evaluation(labels, one=one, two=two).difference("one", "two")
    assert found["auc_difference"] == approx(gains.mean())
    assert found["standard_error"] == approx(np.sqrt(variance), rel=1e-4)


@pytest.mark.parametrize(("clicks", "leaves"), [(3, 40), (100, 300)])
def test_the_interval_holds_the_true_auc_about_as_often_as_it_says(clicks, leaves):
    random, labels = np.random.default_rng(2), np.arange(clicks + leaves) < clicks
    truth = 0.76025  # Two unit normals, one apart.
    found = [evaluation(labels, m=random.normal(labels, 1)).auc("m") for _ in range(300)]
    assert 0.92 <= np.mean([row["auc_low"] <= truth <= row["auc_high"] for row in found]) < 1


def test_repeating_each_visitors_landing_does_not_narrow_the_interval():
    random = np.random.default_rng(3)
    labels = random.random(500) < 0.4
    scores = random.normal(labels, 1)
    once = evaluation(labels, m=scores).metrics("m", 0.5)
    repeated = evaluation(labels.repeat(9), np.arange(500).repeat(9), m=scores.repeat(9))
    assert repeated.metrics("m", 0.5)["auc_low"] == approx(once["auc_low"])


def test_curves_of_a_perfect_ranking():
    labels = np.arange(100) < 20
    points = list(evaluation(labels, m=-np.arange(100) / 10).curves("m"))
    curves = {
        name: [(p["x"], p["y"]) for p in points if p["curve"] == name] for name in ("lift", "roc")
    }
    assert [y for _, y in curves["lift"]] == approx([5, 5] + [0] * 8)
    assert metrics.auc(*zip(*curves["roc"], strict=True)) == approx(1, abs=0.005)


@pytest.mark.parametrize("labels", [[], [False, False], [True]])
def test_one_class_leaves_the_auc_undefined(labels):
    judged = evaluation(labels, one=np.zeros(len(labels)), two=np.ones(len(labels)))
    found = judged.metrics("one", 0.5)
    assert (found["auc"], found.get("pr_auc"), judged.difference("one", "two")) == (None,) * 3
    assert not list(judged.curves("one"))
