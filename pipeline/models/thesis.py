"""The thesis's method on one sample: mine patterns, then naive Bayes on three encodings."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from sklearn.naive_bayes import BernoulliNB, CategoricalNB

from pipeline.attributes.choice import bins_of, usable_attributes
from pipeline.attributes.names import CHAMPION_ONLY
from pipeline.models.model import Model, log_odds_of, singles
from pipeline.models.samples import Sample
from pipeline.models.vocabulary import Vocabulary
from pipeline.patterns.mining import Miner
from pipeline.patterns.transactions import Pattern
from pipeline.settings import Settings


class Encoded:
    """A sample with both classes, in the thesis's kind of attributes."""

    def __init__(self, sample: Sample, settings: Settings, seed: int | None = None) -> None:
        self.sample, self._settings = sample, settings
        self._seed = settings.seed if seed is None else seed
        names = usable_attributes(sample.rows, settings, CHAMPION_ONLY)
        self.vocabulary = Vocabulary.learn(sample.rows, names, bins_of(settings))
        self.codes = self.vocabulary.encode(sample.rows)
        self._searches: dict[bool, tuple[Miner, list[Pattern]]] = {}

    def miner(self, clicked: bool = True) -> Miner:
        return Miner(self._transactions, self.sample.labels == clicked, self._seed)

    def search(self, clicked: bool = True) -> tuple[Miner, list[Pattern]]:
        """The miner for those who clicked or did not, and the candidates that it found."""
        if clicked not in self._searches:
            miner, model = self.miner(clicked), self._settings.model
            # Further draws from a few rows would only repeat the first.
            count = min(model.pattern_count, len(self.sample.rows))
            self._searches[clicked] = miner, miner.candidates(count, shortening=model.shortening)
        return self._searches[clicked]

    @cached_property
    def selections(self) -> dict[int, list[Pattern]]:
        """The patterns that become features, at each of the two coverages."""
        miner, candidates = self.search()
        model = self._settings.model
        return miner.select(candidates, (model.augmented_coverage, model.pattern_only_coverage))

    def models(self) -> dict[str, Model]:
        many = self.selections[self._settings.model.pattern_only_coverage]
        return {
            "nb_original": self.naive_bayes(),
            "nb_augmented": self.augmented(),
            "nb_pattern_only": self.naive_bayes(many, attributes=False),
        }

    def augmented(self) -> Model:
        return self.naive_bayes(self.selections[self._settings.model.augmented_coverage])

    def covers(self, patterns: Sequence[Pattern]) -> np.ndarray:
        """A 1 for each row and pattern that match."""
        return np.array([self.vocabulary.covers(one, self.codes) for one in patterns], np.float32).T

    def naive_bayes(self, patterns: Sequence[Pattern] = (), *, attributes: bool = True) -> Model:
        """With the window's own odds as its prior, which undoes the undersampling."""
        bias, weights = log_odds_of(self.sample.click_rate), {}
        if patterns:
            learner = BernoulliNB(binarize=None).fit(self.covers(patterns), self.sample.labels)
            unmatched, matched = pattern_weights(learner)
            bias += unmatched
            weights = dict(zip(patterns, matched, strict=True))
        tables = singles(self._tables) if attributes else {}
        return Model(self.vocabulary, self.sample.click_rate, bias, tables, weights)

    @cached_property
    def _tables(self) -> list[np.ndarray]:
        if not self.codes:
            return []
        learner = CategoricalNB(min_categories=self.vocabulary.sizes)
        return attribute_weights(learner.fit(np.array(self.codes).T, self.sample.labels))

    @cached_property
    def _transactions(self) -> np.ndarray:
        if not self.codes:
            return np.full((len(self.sample.rows), 1), -1)
        return self.vocabulary.transactions(self.codes)


def attribute_weights(learner: CategoricalNB) -> list[np.ndarray]:
    """Each code's log likelihood ratio. A code that no row had says nothing."""
    return [
        np.where(counts.any(axis=0), clicks - leaves, 0.0)
        for counts, (leaves, clicks) in zip(
            learner.category_count_, learner.feature_log_prob_, strict=True
        )
    ]


def pattern_weights(learner: BernoulliNB) -> tuple[float, list[float]]:
    """The log likelihood ratio of matching no pattern, and what each match adds to it."""
    hits = learner.feature_log_prob_.astype(float)
    misses = np.log1p(-np.exp(hits))
    unmatched = misses[1] - misses[0]
    return math.fsum(unmatched), (hits[1] - hits[0] - unmatched).tolist()
