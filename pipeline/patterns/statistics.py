"""What is said of a pattern: its counts, rate, lift and gain, and whether chance explains it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.patterns.bitsets import entropy
from pipeline.patterns.transactions import Pattern

# The chance that a search on unrelated labels presents anything at all.
FALSE_ALARM_RATE = 0.01
Z_95 = 1.959964


@dataclass(frozen=True)
class PatternStatistics:
    items: Pattern
    positives: int
    negatives: int
    rate: float
    lift: float
    lift_low: float
    lift_high: float
    information_gain: float
    similar: tuple[Pattern, ...] = ()


def summarise(
    items: Pattern,
    covered: Sequence[float],
    totals: Sequence[float],
    population: Sequence[float] | None = None,
    similar: tuple[Pattern, ...] = (),
) -> PatternStatistics:
    """Statistics from the (positives, negatives) covered, out of `totals`.

    Where the rows are a sample of each class, `population` gives the classes' true sizes; rate,
    lift and gain then describe the population.
    """
    positives, negatives = covered
    sizes = population or totals
    base = sizes[0] / sum(sizes)
    hit, false = positives / totals[0], negatives / totals[1]
    share = base * hit + (1 - base) * false

    def lift_at(ratio: float) -> float:
        """Lift is a rising function of the ratio between the classes' shares covered."""
        return ratio / (base * ratio + 1 - base)

    # Katz's interval for that ratio; the halves keep it finite when a count is 0.
    centre = (positives + 0.5) / (totals[0] + 0.5) * (totals[1] + 0.5) / (negatives + 0.5)
    variance = sum(1 / (c + 0.5) - 1 / (t + 0.5) for c, t in zip(covered, totals, strict=True))
    spread = math.exp(Z_95 * math.sqrt(variance))
    lift = hit / share if share else math.nan
    overall, among_positives, among_negatives = entropy(np.array([min(share, 1), hit, false]))
    return PatternStatistics(
        items=items,
        positives=round(positives),
        negatives=round(negatives),
        rate=lift * base,
        lift=lift,
        lift_low=min(lift, lift_at(centre / spread)),
        lift_high=max(lift, lift_at(centre * spread)),
        information_gain=max(
            0.0, float(overall - base * among_positives - (1 - base) * among_negatives)
        ),
        similar=similar,
    )


def is_significant(length: int, covered: Sequence[int], totals: Sequence[int], items: int) -> bool:
    """Fisher's test, allowing for every pattern that `items` items can form, seen or not.

    Length l gets 1 / (l (l + 1)) of the false-alarm rate, which sums to 1 over all lengths, and
    shares it among its patterns. So the rule holds whatever search found the pattern.
    """
    log_rivals = math.log(length * (length + 1)) + _log_binomial(max(items, length), length)
    level = math.log(FALSE_ALARM_RATE) - log_rivals
    # The table's own chance is one term of the tail, and rules most patterns out cheaply.
    return _log_chance(covered, totals) <= level and fisher_log_p(covered, totals) <= level


def fisher_log_p(covered: Sequence[int], totals: Sequence[int]) -> float:
    """The log of the chance that as many rows, taken at random, hold at least as many positives.

    SciPy's takes longer to import than a day takes to mine, and the chance itself underflows.
    """
    (hits, misses), (positives, negatives) = covered, totals
    more = np.arange(min(positives - hits, misses), dtype=float)
    ratios = (positives - hits - more) * (misses - more)
    ratios /= (hits + more + 1) * (negatives - misses + more + 1)
    log_terms = np.append(0.0, np.log(ratios).cumsum())
    peak = log_terms.max()
    tail = np.exp(log_terms[log_terms > peak - 40] - peak).sum()
    return _log_chance(covered, totals) + peak + math.log(tail)


def _log_chance(covered: Sequence[int], totals: Sequence[int]) -> float:
    return sum(map(_log_binomial, totals, covered)) - _log_binomial(sum(totals), sum(covered))


def _log_binomial(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
