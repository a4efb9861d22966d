"""A day boiled down to what the reports of later days compare themselves with."""

from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

Row = dict[str, Any]

KEPT_LANDINGS = 10_000
"""So many of a day's landings are stored for later reports."""
THIN_BELOW = 100
"""A day with fewer clicks, or fewer leaves, is too thin to judge patterns on."""


class Finding(NamedTuple):
    target: str
    items: tuple[str, ...]
    click_lift: float


@dataclass(frozen=True)
class Summary:
    day: date
    labelled: int
    clicks: int
    sampled: int
    findings: list[Finding]
    """Of the window that ends on this day."""

    @classmethod
    def from_json(cls, day: date, stored: Row) -> "Summary":
        findings = [Finding(target, tuple(items), x) for target, items, x in stored["findings"]]
        return cls(day, stored["labelled"], stored["clicks"], stored["sampled"], findings)

    def to_json(self) -> Row:
        return {name: value for name, value in vars(self).items() if name != "day"}

    @property
    def scale(self) -> float:
        """The day's labelled landings that one sampled landing stands for."""
        return self.labelled / self.sampled if self.sampled else 1.0

    @property
    def is_thin(self) -> bool:
        rarer = min(self.clicks, self.labelled - self.clicks)
        return rarer < THIN_BELOW and self.labelled <= KEPT_LANDINGS


def sample_size(labelled: int, clicks: int) -> int:
    """Enough rows for 3,000 of the rarer outcome, within bounds."""
    rarer = max(1, min(clicks, labelled - clicks))
    return min(max(3_000 * labelled // rarer, 100_000), 500_000)
