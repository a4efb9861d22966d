"""The thesis's three models: naive Bayes on attributes, on patterns, and on both."""

from collections.abc import Callable

from pipeline.models.model import Model
from pipeline.models.thesis import Encoded
from pipeline.models.training import Trained, TrainingData

ONE_CLASS = "The window needs landings that reached the goal, and landings that did not."


def train_original(data: TrainingData) -> Trained:
    return _trained(data, Encoded.naive_bayes)


def train_augmented(data: TrainingData) -> Trained:
    return _trained(data, Encoded.augmented)


def train_pattern_only(data: TrainingData) -> Trained:
    return _trained(data, Encoded.pattern_only)


def _trained(data: TrainingData, fit: Callable[[Encoded], Model]) -> Trained:
    window = data.history.last(data.settings.model.window_days)
    if data.undersample is None:
        return Trained(None, window, shortage=ONE_CLASS)
    return Trained(fit(data.undersample), window, len(data.undersample.sample.rows))
