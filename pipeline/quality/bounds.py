"""How far a day may stray from what is usual: by a factor, and then by chance on top of it."""

import math

DEVIATIONS = 4
ODDS_FACTOR = 3
SMALLEST_RISE = 0.02


def fewest(mean: float) -> float:
    """The lowest count that chance gives. The root of a count has a deviation of a half."""
    return max(0, math.sqrt(mean) - DEVIATIONS / 2) ** 2


def highest_share(usual: float, count: int) -> float:
    """Above this, a share of `count` has jumped. The arcsine of its root has an even spread."""
    raised = max(ODDS_FACTOR * usual / (1 + (ODDS_FACTOR - 1) * usual), usual + SMALLEST_RISE)
    angle = math.asin(math.sqrt(min(1, raised))) + DEVIATIONS / 2 / math.sqrt(count)
    return math.sin(min(angle, math.pi / 2)) ** 2
