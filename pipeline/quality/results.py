"""What a check found."""

import math
from dataclasses import dataclass
from numbers import Real

from pipeline.errors import DataError


class CheckError(DataError):
    """A blocking check failed, so the partition is not published."""


@dataclass(frozen=True)
class Check:
    """A row of the table `checks`."""

    table_name: str
    expectation: str
    passed: bool
    blocking: bool
    observed: float | None
    detail: str | None


def as_number(value: object) -> float | None:
    """Without the last digits, which depend on the order in which rows were added up."""
    return (
        float(f"{float(value):.12g}") if isinstance(value, Real) and math.isfinite(value) else None
    )
