import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from pipeline import PatternFeatures


@parametrize_with_checks(
    [PatternFeatures(encoding, n_draws=10, coverage=1) for encoding in ("patterns", "augmented")]
)
def test_estimator_checks(estimator, check):
    check(estimator)


def visits(rows=400, seed=0):
    """Only the two columns together tell the label."""
    random = np.random.default_rng(seed)
    columns = {
        "device": random.choice(["phone", "desktop"], rows).tolist(),
        "returning": random.integers(0, 2, rows).tolist(),
        "seconds": random.exponential(30, rows).tolist(),
    }
    pairs = zip(columns["device"], columns["returning"], strict=True)
    return columns, np.array([(device == "phone") == bool(again) for device, again in pairs])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_patterns_let_a_linear_model_learn_an_interaction(frame):
    (train, labels), (test, answers) = visits(), visits(seed=1)
    model = make_pipeline(PatternFeatures(significant_only=True), LogisticRegression())
    assert model.fit(frame(train), labels).score(frame(test), answers) == 1
    names = model[0].get_feature_names_out().tolist()
    column = model[0].transform(frame(test))[:, names.index("device=phone & returning=1")]
    assert column.tolist() == ((np.array(test["device"]) == "phone") & answers).tolist()


@pytest.mark.parametrize("output", ["default", "pandas", "polars"])
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_augmented_frames_keep_their_columns(frame, output):
    columns, labels = visits()
    features = PatternFeatures("augmented", target_class=True, coverage=1)
    result = features.set_output(transform=output).fit_transform(frame(columns), labels)
    assert list(result.columns) == [*columns, *map(" & ".join, features.patterns_)]
    assert list(result["device"]) == columns["device"]
    assert set(features.pattern_classes_) == {True}


def test_new_and_missing_values_match_nothing():
    columns, labels = visits()
    features = PatternFeatures(significant_only=True).fit(pd.DataFrame(columns), labels)
    strange = pd.DataFrame({"device": ["watch", None], "returning": [7, np.nan], "seconds": 1.0})
    assert features.patterns_ and not features.transform(strange).any()


def test_noise_gives_no_significant_features():
    columns, labels = visits()
    features = PatternFeatures(significant_only=True).fit(pl.DataFrame(columns), labels[::-1])
    assert features.transform(pl.DataFrame(columns)).shape == (400, 0)
