"""Plain answers to compare the samplers with."""

from collections import Counter
from itertools import combinations

from scipy.stats import chisquare


def exact_law(measure, positives, negatives=(), max_length=None):
    """Every non-empty pattern's measure, by enumeration."""
    supports = Counter(
        pattern
        for record in positives
        for length in range(1, (max_length or len(record)) + 1)
        for pattern in combinations(sorted(record), length)
    )
    law = {}
    for pattern, support in supports.items():
        lacking = sum(not set(pattern) <= set(record) for record in negatives)
        factor = {"frequency": 1, "area": len(pattern), "discriminativity": lacking}[measure]
        if factor:
            law[pattern] = support * factor
    return law


def fits(draws, law):
    """Whether the draws could well have come from these weights."""
    seen = Counter(draws)
    if not set(seen) <= set(law):
        return False
    scale = seen.total() / sum(law.values())
    expected = [weight * scale for weight in law.values()]
    return len(law) == 1 or chisquare([seen[key] for key in law], expected).pvalue > 1e-4
