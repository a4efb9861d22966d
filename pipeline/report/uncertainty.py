"""How much a count of landings is worth, given that one visitor's landings resemble each other."""

import math

import numpy as np

from pipeline.patterns.statistics import Z_95

FEWEST_ADDRESSES = 10
HANDFUL = 3


def design_effect(clicked: np.ndarray, visitors: np.ndarray) -> float:
    """The variance of a rate over visitors, divided by that over independent landings."""
    if not len(clicked) or not 0 < (rate := clicked.mean()) < 1:
        return 1.0
    residuals = np.bincount(visitors, clicked - rate)
    return max(1.0, float(np.square(residuals).sum() / (len(clicked) * rate * (1 - rate))))


def rate_error(clicks: float, landings: float, effect: float) -> float:
    """Agresti and Coull's standard error, which stays above 0 when nobody or everybody clicks."""
    clicks, landings = clicks / effect + 2, landings / effect + 4
    return math.sqrt(clicks * (landings - clicks) / landings**3)


def rate_interval(clicks: int, landings: int, effect: float) -> tuple[float, float]:
    """The 95% interval that goes with that error."""
    centre = (clicks / effect + 2) / (landings / effect + 4)
    margin = Z_95 * rate_error(clicks, landings, effect)
    return max(centre - margin, 0.0), min(centre + margin, 1.0)


def rests_on_a_handful(addresses: np.ndarray) -> bool:
    """Whether the landings come from few addresses, or mostly from the busiest few."""
    counts = np.bincount(addresses)
    if np.count_nonzero(counts) < FEWEST_ADDRESSES:
        return True
    return bool(np.partition(counts[counts > 0], -HANDFUL)[-HANDFUL:].sum() > len(addresses) / 2)
