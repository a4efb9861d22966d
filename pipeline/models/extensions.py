"""The extensions that the thesis proposes in §4.3 and leaves untried."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import logit
from sklearn.naive_bayes import BernoulliNB, CategoricalNB

from pipeline.attributes.choice import bins_of, usable_attributes
from pipeline.attributes.names import CHAMPION_ONLY, PREFIX
from pipeline.models.model import Model, singles
from pipeline.models.samples import CLASSES, Sample
from pipeline.models.thesis import (
    Encoded,
    attribute_weights,
    pattern_weights,
)
from pipeline.models.vocabulary import Attribute, Vocabulary, learn_attribute
from pipeline.patterns.reservoirs import arrival_keys, damp, smallest
from pipeline.settings import Settings


class DecayedPatterns:
    """§4.3.2: old draws lose weight day by day, and stay while they outweigh the new ones."""

    def __init__(self, count: int, decay: float) -> None:
        self._count, self._decay = count, decay
        self._keys = np.empty(0)
        self.draws: list[list[str]] = []

    def update(self, encoded: Encoded, coverage: int) -> Model:
        """`encoded` needs another seed each day, or each day's draws would get the same keys."""
        miner, vocabulary = encoded.miner, encoded.vocabulary
        fresh = miner.draw(self._count)
        draws = self.draws + [vocabulary.spell(pattern) for pattern in fresh.patterns.tuples()]
        keys = np.concatenate([damp(self._keys, 1, self._decay), fresh.keys])
        kept = smallest(keys, self._count)
        self._keys, self.draws = keys[kept], [draws[place] for place in kept]
        known = [pattern for pattern in map(vocabulary.parse, self.draws) if pattern]
        candidates = (miner.shorten(known) if known else []) + miner.beam()
        return encoded.naive_bayes(miner.select(candidates, [coverage])[coverage])


class UpdatedBayes:
    """§4.3.3: each day's undersample is added to the model, and is then forgotten.

    Each attribute and pattern keeps its own counts, so new ones may join on any day.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._attributes: dict[str, tuple[Attribute, CategoricalNB]] = {}
        self._patterns: dict[tuple[str, ...], BernoulliNB] = {}
        self._population = np.zeros(2)

    def update(self, sample: Sample, patterns: Sequence[Sequence[str]] = ()) -> Model:
        """`patterns` are the day's, as items. One that was in use already keeps its counts."""
        bins = bins_of(self._settings)
        for name in usable_attributes(sample.rows, self._settings, CHAMPION_ONLY):
            if sample.rows[PREFIX + name].null_count < len(sample.rows) or name in self._attributes:
                seen, _ = learn_attribute(sample.rows, name, bins.get(name))
                known, learner = self._attributes.get(name) or (seen, CategoricalNB())
                attribute = known.extended(seen)
                learner.set_params(min_categories=attribute.size)
                learner.partial_fit(attribute.encode(sample.rows)[:, None], sample.labels, CLASSES)
                self._attributes[name] = attribute, learner
        ordered = [pair for _, pair in sorted(self._attributes.items())]
        vocabulary = Vocabulary(attribute for attribute, _ in ordered)
        self._population += sample.population
        rate = float(self._population[0] / self._population.sum())
        tables = singles(attribute_weights(learner)[0] for _, learner in ordered)
        return self._augmented(
            Model(vocabulary, rate, float(logit(rate)), tables), sample, patterns
        )

    def _augmented(self, model: Model, sample: Sample, patterns: Sequence[Sequence[str]]) -> Model:
        vocabulary, bias, weights = model.vocabulary, model.bias, {}
        codes = vocabulary.encode(sample.rows)
        # A pattern over a bin of the day has no place among the model's older bins.
        known = [tuple(items) for items in patterns if len(vocabulary.parse(items)) == len(items)]
        self._patterns = {items: self._patterns.get(items) or BernoulliNB() for items in known}
        for items, learner in self._patterns.items():
            pattern = vocabulary.parse(items)
            learner.partial_fit(vocabulary.covers(pattern, codes)[:, None], sample.labels, CLASSES)
            unmatched, [weights[pattern]] = pattern_weights(learner)
            bias += unmatched
        return replace(model, bias=bias, patterns=weights)


def balanced_ensemble(pool: Sample, settings: Settings, members: int, ratio: float) -> list[Model]:
    """Algorithm 10: all members share the clicks; each has its own leaves and its own patterns."""
    clicks, leaves = np.flatnonzero(pool.labels), np.flatnonzero(~pool.labels)
    ids = pool.rows["session_id"].to_numpy()[leaves]
    models = []
    for member in range(members):
        keys = arrival_keys(ids, settings.seed, f"ensemble member {member}")
        drawn = leaves[smallest(keys, max(1, round(len(clicks) / ratio)))]
        encoded = Encoded(pool.take(np.append(clicks, drawn)), settings, settings.seed + member)
        models.append(encoded.augmented())
    return models
