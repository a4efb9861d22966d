"""What a landing is worth, actual and expected, with intervals that one huge order cannot fool.

A day's total is a Poisson number of skewed amounts, which a gamma distribution fits far better
than a normal one (Fay and Feuer's interval).
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import gammaincinv

LOW, HIGH = 0.025, 0.975


def value_moments(values: np.ndarray) -> tuple[float, float] | None:
    """The mean and the mean square, with the largest value cut down to the next. None if all 0."""
    values = np.sort(np.nan_to_num(values))
    if not len(paid := values[values > 0]):
        return None
    capped = values.clip(max=paid[-2:][0])
    return float(capped.mean()), float(np.square(capped).mean())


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


def expected_value(rate: float, landings: int, moments: Sequence[float]) -> dict[str, float]:
    """If the model's rate is right, 19 days in 20 fall within the interval."""
    total, variance = (rate * landings * moment for moment in moments)
    return {
        "expected_value_per_landing": total / landings,
        "expected_value_low": _quantile(total, variance, LOW) / landings,
        "expected_value_high": _quantile(total, variance, HIGH) / landings,
    }


def _quantile(mean: float, variance: float, share: float) -> float:
    return float(gammaincinv(mean**2 / variance, share) * variance / mean) if variance else 0.0
