"""The thesis's method on one sample: mine patterns, then naive Bayes on three encodings."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.naive_bayes import BernoulliNB, CategoricalNB

from pipeline.attributes.choice import bins_of, usable_attributes
from pipeline.attributes.names import CHAMPION_ONLY
from pipeline.models.model import Model, singles
from pipeline.models.samples import Sample, Window
from pipeline.models.vocabulary import Vocabulary
from pipeline.patterns.mining import Miner
from pipeline.patterns.transactions import Pattern
from pipeline.settings import Settings


class Encoded:
    """A sample with both classes, in the thesis's kind of attributes."""

    def __init__(
        self,
        sample: Sample,
        settings: Settings,
        seed: int | None = None,
        vocabulary: Vocabulary | None = None,
    ) -> None:
        self.sample, self._settings = sample, settings.model
        self._seed = settings.seed if seed is None else seed
        names = usable_attributes(sample.rows, settings, CHAMPION_ONLY)
        self.vocabulary = vocabulary or Vocabulary.learn(sample.rows, names, bins_of(settings))
        self.codes = self.vocabulary.encode(sample.rows)

    @cached_property
    def miner(self) -> Miner:
        if not self.codes:
            return Miner(np.full((len(self.sample.rows), 1), -1), self.sample.labels, self._seed)
        return Miner(self.vocabulary.transactions(self.codes), self.sample.labels, self._seed)

    @cached_property
    def draws(self) -> list[Pattern]:
        # Further draws from a few rows would only repeat the first.
        count = min(self._settings.pattern_count, len(self.sample.rows))
        return self.miner.draw(count).patterns.tuples()

    @cached_property
    def candidates(self) -> list[Pattern]:
        """The draws shortened, and the beam's finds."""
        shortened = self.miner.shorten(self.draws, self._settings.shortening)
        return list(dict.fromkeys(shortened + self.miner.beam()))

    @cached_property
    def selections(self) -> dict[int, list[Pattern]]:
        """The patterns that become features, at each of the two coverages."""
        coverages = (self._settings.augmented_coverage, self._settings.pattern_only_coverage)
        return self.miner.select(self.candidates, coverages)

    def augmented(self) -> Model:
        return self.naive_bayes(self.selections[self._settings.augmented_coverage])

    def pattern_only(self) -> Model:
        patterns = self.selections[self._settings.pattern_only_coverage]
        return self.naive_bayes(patterns, attributes=False)

    def covers(self, patterns: Sequence[Pattern]) -> np.ndarray:
        """A 1 for each row and pattern that match."""
        return np.array([self.vocabulary.covers(one, self.codes) for one in patterns], np.float32).T

    def naive_bayes(self, patterns: Sequence[Pattern] = (), *, attributes: bool = True) -> Model:
        """With the window's own odds as its prior, which undoes the undersampling."""
        bias, weights = float(logit(self.sample.rate)), {}
        if patterns:
            learner = BernoulliNB(binarize=None).fit(self.covers(patterns), self.sample.labels)
            unmatched, matched = pattern_weights(learner)
            bias += unmatched
            weights = dict(zip(patterns, matched, strict=True))
        tables = singles(self._tables) if attributes else {}
        return Model(self.vocabulary, self.sample.rate, bias, tables, weights)

    @cached_property
    def _tables(self) -> list[np.ndarray]:
        if not self.codes:
            return []
        learner = CategoricalNB(min_categories=self.vocabulary.sizes)
        return attribute_weights(learner.fit(np.array(self.codes).T, self.sample.labels))


def undersample_of(
    history: Window, settings: Settings, stored: Mapping[str, Any] | None = None
) -> Encoded | None:
    """None if the thesis's window has one class. `stored` is what an earlier step found in it."""
    chosen = settings.model
    if not (window := history.last(chosen.window_days)).has_both_classes:
        return None
    sample = window.undersample(chosen.sample_size, chosen.balance_ratio, chosen.decay)
    if stored is None:
        return Encoded(sample, settings)
    encoded = Encoded(sample, settings, vocabulary=Vocabulary.from_json(stored["vocabulary"]))
    if "draws" in stored:
        encoded.draws = list(map(tuple, stored["draws"]))
    else:
        selections = stored["selections"].items()
        encoded.selections = {int(coverage): list(map(tuple, one)) for coverage, one in selections}
    return encoded


def attribute_weights(learner: CategoricalNB) -> list[np.ndarray]:
    """Each code's log likelihood ratio. A code that no row had says nothing."""
    return [
        np.where(counts.any(axis=0), positives - negatives, 0.0)
        for counts, (negatives, positives) in zip(
            learner.category_count_, learner.feature_log_prob_, strict=True
        )
    ]


def pattern_weights(learner: BernoulliNB) -> tuple[float, list[float]]:
    """The log likelihood ratio of matching no pattern, and what each match adds to it."""
    hits = learner.feature_log_prob_.astype(float)
    misses = np.log1p(-np.exp(hits))
    unmatched = misses[1] - misses[0]
    return math.fsum(unmatched), (hits[1] - hits[0] - unmatched).tolist()
