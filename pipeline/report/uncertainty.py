"""The interval of a rate, given that one visitor's landings resemble each other."""

import math

from pipeline.patterns.statistics import Z_95


def rate_interval(reached: int, landings: int, design_effect: float) -> tuple[float, float]:
    """Agresti and Coull's 95% interval, which has a width even if nobody reaches the goal."""
    hits, tries = reached / design_effect + 2, landings / design_effect + 4
    margin = Z_95 * math.sqrt(hits * (tries - hits) / tries**3)
    return max(hits / tries - margin, 0.0), min(hits / tries + margin, 1.0)
