"""The champion's learner: logistic regression over attributes and a few of their crosses.

Each term is a table of weights with a normal prior, whose width is learned from the data
(empirical Bayes). A term that tells nothing shrinks to nothing, so there is nothing to tune, and
the same learner suits a hundred rows and a hundred thousand.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pipeline.arrays import logistic

Term = tuple[int, ...]
"""The numbers of one attribute, or of several that are crossed."""

PRIOR_VARIANCES = np.geomspace(0.01, 2, 12)[:, None] ** 2
LARGEST_TABLE = 4096
CROSSES_PER_ROUND = 8
CROSSED_ATTRIBUTES = 20
LARGEST_STEP = 1.5
SWEEPS = 3
# What a day counts for against the next, when fitting what has changed of late.
RECENT_DECAY = 0.6
RECENT_DAYS = 14
# The widths of normal priors.
BIAS_SPREAD, RECENT_BIAS_SPREAD, SLOPE_SPREAD = 10, 0.2, 1


def cells_of(term: Term, codes: Sequence[np.ndarray], sizes: Sequence[int]) -> np.ndarray:
    """Each row's place in the term's table."""
    cells = codes[term[0]]
    for attribute in term[1:]:
        cells = cells * sizes[attribute] + codes[attribute]
    return cells


class Fitted(NamedTuple):
    """What to add to the offsets: the bias, the tables, and the covariate times the slope."""

    bias: float
    tables: dict[Term, np.ndarray]
    slope: float


def fit_additive(
    codes: Sequence[np.ndarray],
    sizes: Sequence[int],
    labels: np.ndarray,
    *,
    offsets: np.ndarray,
    days_old: np.ndarray,
    weights: np.ndarray,
    class_weights: np.ndarray,
    cross_rounds: int,
    covariate: np.ndarray | None = None,
) -> Fitted:
    """Fit the lasting effects, then what has changed of late; noise shrinks out of both.

    `weights` say what a row counts for in the fit, and `class_weights` for how many it stands.
    Each table is centred on the population, and a cell that no row had is 0: average.
    """
    codes = [column.astype(np.intp) for column in codes]
    lasting = AdditiveFit(codes, sizes, labels, weights, offsets, BIAS_SPREAD, covariate)
    lasting.sweep()
    for _ in range(cross_rounds):
        lasting.add_crosses()
        lasting.sweep()
    rows = np.flatnonzero(days_old < RECENT_DAYS)
    recent = AdditiveFit(
        [column[rows] for column in codes],
        sizes,
        labels[rows],
        weights[rows] * RECENT_DECAY ** days_old[rows],
        lasting.log_odds[rows],
        RECENT_BIAS_SPREAD,
    )
    recent.sweep()
    bias, tables = lasting.bias + recent.bias, {}
    for term, table in lasting.tables.items():
        table = table + recent.tables.get(term, 0)
        shares = np.bincount(cells_of(term, codes, sizes), class_weights, len(table))
        bias += (mean := float(np.average(table, weights=shares)))
        tables[term] = np.where(shares > 0, table - mean, 0)
    return Fitted(bias, tables, lasting.slope)


class AdditiveFit:
    """Backfitting: one table at a time takes a Newton step on what the others leave."""

    def __init__(
        self,
        codes: Sequence[np.ndarray],
        sizes: Sequence[int],
        labels: np.ndarray,
        weights: np.ndarray,
        offsets: np.ndarray,
        bias_spread: float,
        covariate: np.ndarray | None = None,
    ) -> None:
        """`offsets` are log odds known beforehand; `bias_spread` is the bias's prior width."""
        self._bias_precision = bias_spread**-2
        self._codes, self._sizes, self._labels, self._weights = codes, sizes, labels, weights
        self.log_odds = offsets.astype(float)
        self._covariate = covariate
        self.bias = self.slope = 0.0
        self.tables: dict[Term, np.ndarray] = {}
        self._cells: dict[Term, np.ndarray] = {}
        self._evidence: dict[Term, float] = {}
        self._add((place,) for place in range(len(codes)))

    def _add(self, terms: Iterable[Term]) -> None:
        for term in terms:
            self.tables[term] = np.zeros(self._size(term))
            self._cells[term] = cells_of(term, self._codes, self._sizes)

    def sweep(self) -> None:
        for _ in range(SWEEPS):
            derivatives = self._derivatives()
            # The strongest go first, so that their weaker relatives do not take the credit.
            for term in self.tables.keys() - self._evidence.keys():
                self._evidence[term] = self._propose(term, derivatives)[0]
            for term in sorted(self.tables, key=lambda term: (-self._evidence[term], term)):
                _, shift, table = self._propose(term, derivatives)
                step = np.clip(table - self.tables[term] + shift, -LARGEST_STEP, LARGEST_STEP)
                self.bias += shift
                self.tables[term] += step - shift
                moved = step.take(self._cells[term])
                self.log_odds += moved
                if np.abs(step).max() > LARGEST_STEP / 3:
                    derivatives = self._derivatives()
                else:
                    derivatives.real -= derivatives.imag * moved
            if self._covariate is not None:
                self._step_slope(self._covariate)

    def add_crosses(self) -> None:
        """Add the pairs, or the extensions of crosses in use, that best explain what is left."""
        singles = [term for term in self.tables if len(term) == 1]
        strongest = sorted(singles, key=lambda term: -self._evidence[term])[:CROSSED_ATTRIBUTES]
        crosses = [term for term in self.tables if len(term) == 2]
        pairs = [(a, b) for a in crosses for b in strongest] or combinations(strongest, 2)
        candidates = {tuple(sorted({*a, *b})) for a, b in pairs} - self.tables.keys()
        derivatives = self._derivatives()
        evidence = {
            term: self._propose(term, derivatives)[0]
            for term in sorted(candidates)
            if self._size(term) <= LARGEST_TABLE
        }
        best = sorted(evidence, key=lambda term: -evidence[term])[:CROSSES_PER_ROUND]
        self._add(term for term in best if evidence[term] > 0)

    def _step_slope(self, covariate: np.ndarray) -> None:
        derivatives = self._derivatives()
        slopes, curvatures = derivatives.real, derivatives.imag
        centre = np.average(covariate, weights=curvatures)
        centred, precision = covariate - centre, SLOPE_SPREAD**-2
        pull = (slopes * centred).sum() - self.slope * precision
        step = float(pull / ((curvatures * centred**2).sum() + precision))
        self.slope += step
        self.bias -= step * centre
        self.log_odds += step * centred

    def _size(self, term: Term) -> int:
        return math.prod(self._sizes[attribute] for attribute in term)

    def _derivatives(self) -> np.ndarray:
        """Each row's slope and curvature as one complex number, so that one pass sums both."""
        chances, both = logistic(self.log_odds), np.empty(len(self.log_odds), complex)
        both.real = self._weights * (self._labels - chances)
        both.imag = self._weights * chances * (1 - chances)
        return both

    def _propose(self, term: Term, derivatives: np.ndarray) -> tuple[float, float, np.ndarray]:
        """The evidence for the term, a shift of the bias, and the term's next table."""
        cells = (
            self._cells[term] if term in self._cells else cells_of(term, self._codes, self._sizes)
        )
        np.add.at(sums := np.zeros(self._size(term), complex), cells, derivatives)
        information = sums.imag.copy()
        pull = sums.real + information * self.tables.get(term, 0)
        # One row for each prior variance; the answers are averaged by how well each fits.
        slack = 1 / (1 + information * PRIOR_VARIANCES)
        totals = slack @ information + self._bias_precision
        bias_pull = -self.bias * self._bias_precision
        shifts = (slack @ pull + bias_pull) / totals
        centred = pull - shifts[:, None] * information
        tables = centred * slack * PRIOR_VARIANCES
        fits = (
            tables @ pull
            + shifts * (pull.sum() + bias_pull)
            + np.log(slack).sum(axis=1)
            - np.log(totals)
        ) / 2
        shares = np.exp(fits - fits.max())
        shares /= shares.sum()
        return float(fits.max() - fits[0]), float(shares @ shifts), shares @ tables
