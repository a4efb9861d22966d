"""The champion: the additive learner on all attributes, with recent days counting for more."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logit

from pipeline.attributes.choice import bins_of, usable_attributes
from pipeline.models.additive import AdditiveFit
from pipeline.models.model import Model
from pipeline.models.samples import MOST_PER_CLASS, Sample, Window
from pipeline.models.training import Trained, TrainingData
from pipeline.models.vocabulary import Vocabulary

LEAST_PER_CLASS = 10
# What a day counts for against the next, when fitting what has changed of late.
RECENT_DECAY = 0.6
RECENT_BIAS_SPREAD = 0.2
CROSS_ROUNDS = 2
SWEEPS = 3


def train(data: TrainingData, unseen: Sequence[str] = ()) -> Trained:
    """Fit the lasting effects, then what has changed of late; noise shrinks out of both."""
    window, settings = data.history, data.settings
    if min(window.positives, window.negatives) < LEAST_PER_CLASS:
        return _base_rate(window)
    sample = window.sample(MOST_PER_CLASS, MOST_PER_CLASS)
    names = usable_attributes(sample.rows, settings, unseen)
    vocabulary = Vocabulary.learn(sample.rows, names, bins_of(settings))
    codes = [column.astype(np.intp) for column in vocabulary.encode(sample.rows)]
    prior = float(logit(sample.rate))

    def fit(weights: np.ndarray, offsets: np.ndarray, bias_spread: float) -> AdditiveFit:
        started = AdditiveFit(codes, vocabulary.sizes, sample.labels, weights, offsets, bias_spread)
        started.add((place,) for place in range(len(codes)))
        started.sweep(SWEEPS)
        return started

    lasting = fit(np.ones(len(sample.rows)), prior + _sampling_offsets(window, sample), 10)
    for _ in range(CROSS_ROUNDS):
        lasting.add_crosses()
        lasting.sweep(SWEEPS)
    recent = fit(RECENT_DECAY**sample.ages, lasting.log_odds, RECENT_BIAS_SPREAD)
    tables = {term: table + recent.tables.get(term, 0) for term, table in lasting.tables.items()}
    bias = prior + lasting.bias + recent.bias
    return Trained(Model(vocabulary, sample.rate, bias, tables), window, len(sample.rows))


def _base_rate(window: Window) -> Trained:
    landings = window.positives + window.negatives
    rate = (window.positives + 0.5) / (landings + 1)
    shortage = (
        f"Too little data: of the landings since {window.days[0]}, {window.positives:,} reached "
        f"the goal and {window.negatives:,} did not, and training takes {LEAST_PER_CLASS} of each."
    )
    model = Model(Vocabulary([]), rate, float(logit(rate))) if landings else None
    return Trained(model, window, shortage=shortage)


def _sampling_offsets(window: Window, sample: Sample) -> np.ndarray:
    """How far each row's log odds were raised by sampling the classes of its day unequally."""
    populations = window.populations[::-1]
    kept = np.bincount(2 * sample.ages + ~sample.labels, minlength=populations.size).reshape(-1, 2)
    overall = kept.sum(axis=0) / populations.sum(axis=0)
    rates = (kept + overall) / (populations + 1)
    return np.log(rates[:, 0] / rates[:, 1])[sample.ages]
