"""The champion: the additive learner on all attributes, with recent days counting for more."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logit

from pipeline.attributes.choice import bins_of, usable_attributes
from pipeline.models.additive import fit_additive
from pipeline.models.model import Model
from pipeline.models.samples import MOST_PER_CLASS, Window
from pipeline.models.training import Trained, TrainingData
from pipeline.models.vocabulary import Vocabulary

LEAST_PER_CLASS = 10


def train(data: TrainingData, unseen: Sequence[str] = ()) -> Trained:
    window, settings = data.history, data.settings
    if min(window.positives, window.negatives) < LEAST_PER_CLASS:
        return _base_rate(window)
    sample = window.sample(MOST_PER_CLASS, MOST_PER_CLASS)
    names = usable_attributes(sample.rows, settings, unseen)
    vocabulary = Vocabulary.learn(sample.rows, names, bins_of(settings))
    prior = float(logit(sample.rate))
    fit = fit_additive(
        vocabulary.encode(sample.rows),
        vocabulary.sizes,
        sample.labels,
        offsets=prior + window.sampling_offsets(sample),
        days_old=window.days_old(sample),
        weights=np.ones(len(sample.rows)),
        class_weights=sample.class_weights,
        cross_rounds=2,
    )
    model = Model(vocabulary, sample.rate, prior + fit.bias, fit.tables)
    return Trained(model, window, len(sample.rows))


def _base_rate(window: Window) -> Trained:
    landings = window.positives + window.negatives
    rate = (window.positives + 0.5) / (landings + 1)
    shortage = (
        f"Too little data: of the landings since {window.days[0]}, {window.positives:,} reached "
        f"the goal and {window.negatives:,} did not, and training takes {LEAST_PER_CLASS} of each."
    )
    model = Model(Vocabulary([]), rate, float(logit(rate))) if landings else None
    return Trained(model, window, shortage=shortage)
