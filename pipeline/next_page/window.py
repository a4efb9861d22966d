"""One day's visits reduced to counts and a sample, and a window of such days to a model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pipeline.arrays import Ints
from pipeline.next_page.counts import Counts, count, merge, without_rare_contexts
from pipeline.next_page.model import NextPageModel, fit_weights
from pipeline.next_page.rules import RuleTest
from pipeline.next_page.sharing import Sharing
from pipeline.next_page.storage import (
    Record,
    counts_from,
    counts_record,
    visits_from,
    visits_record,
)
from pipeline.next_page.views import cut, prefixes
from pipeline.next_page.visits import Pages, Visits, join

HELDOUT_EVERY = 5
# Most long contexts occur once or twice: they would be most of a model's size, and add nothing.
MIN_CONTEXT_CASES = 3


@dataclass(frozen=True)
class Limits:
    order: int
    max_pages: int
    max_ngrams: int
    sample_cases: int


@dataclass(frozen=True)
class DayCounts:
    """`sample` begins with the `heldout_visits` visits that `counts` leaves out.

    The counts name paths down to `depth`, if they name paths. The sample keeps whole paths, since
    it also judges models of other depths. `visitors` has an id for each of its visits.
    """

    counts: Counts
    sample: Visits
    visitors: Ints
    heldout_visits: int
    depth: int | None

    @classmethod
    def of(cls, visits: Visits, visitors: Ints, depth: int | None, limits: Limits) -> Self:
        """`visits` come in the order of a stable hash, so that the first are a fair sample."""
        sample = visits.head(limits.sample_cases)
        heldout_visits = min(len(visits) // HELDOUT_EVERY, len(sample))
        training = Visits(visits.pages, visits.symbols[visits.lengths[:heldout_visits].sum() :])
        counts = count(cut(training, depth), limits.order, limits.max_pages, limits.max_ngrams)
        return cls(counts, sample.compact(), visitors[: len(sample)], heldout_visits, depth)

    @classmethod
    def from_record(cls, record: Record) -> Self:
        own = record["visitors"], record["heldout"], record["depth"]
        return cls(counts_from(record), visits_from(record), *own)

    def record(self) -> Record:
        own = {"visitors": self.visitors, "heldout": self.heldout_visits, "depth": self.depth}
        return counts_record(self.counts) | visits_record(self.sample) | own

    def heldout(self) -> Visits:
        return self.sample.where(np.arange(len(self.sample)) < self.heldout_visits)

    def all_counts(self, limits: Limits) -> Counts:
        return _with_heldout(self.counts, cut(self.heldout(), self.depth), limits)

    def counts_at(self, depth: int | None) -> Counts:
        if not depth or depth == self.depth:
            return self.counts
        return replace(self.counts, pages=tuple(prefixes(self.counts.pages, depth)))


def fit_window(
    days: Sequence[DayCounts], limits: Limits, rule_test: RuleTest
) -> tuple[NextPageModel, int | None]:
    """The model, and its depth: the least of the days', to which the others can be cut exactly."""
    depth = min((day.depth for day in days if day.depth), default=None)
    counts = merge([day.counts_at(depth) for day in days], limits.max_pages)
    heldout = [day.heldout() for day in days]
    # Every day gives the same share of its held-out visits to the fitting.
    share = limits.sample_cases / max(sum(len(part.symbols) for part in heldout), 1)
    fitted_on = cut(join([part.head(round(share * len(part.symbols))) for part in heldout]), depth)
    weights = fit_weights(without_rare_contexts(counts, MIN_CONTEXT_CASES), fitted_on)
    counts = _with_heldout(counts, cut(join(heldout), depth), limits)
    counts = without_rare_contexts(counts, MIN_CONTEXT_CASES)
    return NextPageModel(counts, weights, rule_test), depth


def sharing_of(
    days: Sequence[DayCounts], pages: Pages, depth: int | None, fewest_visitors: int
) -> Sharing | None:
    """None if one visitor is enough."""
    if fewest_visitors <= 1:
        return None
    sample = cut(join([day.sample for day in days]), depth).over(pages)
    return Sharing(sample, np.concatenate([day.visitors for day in days]), fewest_visitors)


def _with_heldout(counts: Counts, heldout: Visits, limits: Limits) -> Counts:
    extra = count(heldout, limits.order, limits.max_pages, limits.max_ngrams)
    return merge([counts, extra], limits.max_pages)
