"""What a landing is worth, actual and expected, with intervals that one huge order cannot fool.

A day's total is a Poisson number of skewed amounts, which a gamma distribution fits far better
than a normal one (Fay and Feuer's interval).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaincinv

LOW, HIGH = 0.025, 0.975


class Worth(NamedTuple):
    """What a window says of a goal's values."""

    mean: float
    """Of a landing that reaches the goal."""
    mean_square: float
    drift: float
    """The relative variance of the rate from one day to the next, beyond chance."""


def worth_of(values: np.ndarray, populations: np.ndarray) -> Worth | None:
    """The largest value is cut down to the next. None if nothing was worth anything.

    `populations` has each day's positives and negatives.
    """
    values = np.sort(np.nan_to_num(values))
    if not len(paid := values[values > 0]):
        return None
    capped = values.clip(max=paid[-2:][0])
    return Worth(float(capped.mean()), float(np.square(capped).mean()), _drift(populations))


def actual_value(values: np.ndarray, landings: int, usual: float) -> dict[str, float]:
    """The interval runs from the day without its largest value to the day with it twice.

    `usual` is what one value commonly is; it stands in on a day that had none as large.
    """
    values = np.sort(values[values > 0])
    more = np.append(values, values.max(initial=usual))
    return {
        "value_per_landing": float(values.sum() / landings),
        "value_low": _quantile(values[:-1].sum(), np.square(values[:-1]).sum(), LOW) / landings,
        "value_high": _quantile(more.sum(), np.square(more).sum(), HIGH) / landings,
    }


def expected_value(rate: float, landings: int, worth: Worth) -> dict[str, float]:
    """The interval is meant to hold the actual value on 19 days in 20."""
    total = rate * landings * worth.mean
    variance = rate * landings * worth.mean_square + worth.drift * total**2
    return {
        "expected_value_per_landing": total / landings,
        "expected_value_low": _quantile(total, variance, LOW) / landings,
        "expected_value_high": _quantile(total, variance, HIGH) / landings,
    }


def _drift(populations: np.ndarray) -> float:
    positives, sizes = populations[:, 0], populations.sum(axis=1)
    rate = positives.sum() / sizes.sum()
    # Each pair of days counts by how exactly it measures a change.
    precisions = 1 / (1 / sizes[1:] + 1 / sizes[:-1])
    excess = precisions * np.diff(positives / sizes) ** 2 - rate * (1 - rate)
    return max(0.0, float(excess.sum() / precisions.sum() / rate**2)) if len(excess) else 0.0


def _quantile(mean: float, variance: float, share: float) -> float:
    return float(gammaincinv(mean**2 / variance, share) * variance / mean) if variance else 0.0
