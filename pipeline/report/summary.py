"""A day boiled down to what the reports of later days compare themselves with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, NamedTuple

import numpy as np

from pipeline.attributes.names import HISTORY
from pipeline.report.scored import ScoredLandings

Row = dict[str, Any]

VALUES_PER_ATTRIBUTE = 25
# The details of history keep drifting while a young warehouse fills up.
DRIFTING = set(HISTORY) - {"earlier_visits"}
KEPT_LANDINGS = 10_000
"""So many of a day's landings are stored for later reports."""
THIN_BELOW = 100
"""A day with fewer clicks, or fewer leaves, is too thin to judge patterns on."""


class Slice(NamedTuple):
    """The sampled landings that share one attribute's value."""

    landings: int
    clicks: int
    expected_clicks: float | None


class Finding(NamedTuple):
    target: str
    items: tuple[str, ...]
    click_lift: float


@dataclass(frozen=True)
class Summary:
    day: date
    requests_by_server: dict[str, list[int]]
    """Hour by hour, like all lists of counts here."""
    requests_by_kind: dict[str, int]
    rejected: int
    rejects: list[Row]
    people: int
    bots: dict[str, int]
    landings_by_hour: list[int]
    labelled: int
    clicks: int
    sampled: int
    sampled_clicks: int
    design_effect: float
    busiest_address_share: float
    slices: dict[str, Slice]
    """By item, such as device=phone."""
    champion: Row | None
    """Its row of `metrics`."""
    findings: list[Finding]
    """Of the window that ends on this day."""

    @classmethod
    def from_json(cls, day: date, stored: Row) -> "Summary":
        slices = {item: Slice(*counts) for item, counts in stored["slices"].items()}
        findings = [Finding(target, tuple(items), x) for target, items, x in stored["findings"]]
        return replace(cls(day, **stored), slices=slices, findings=findings)

    def to_json(self) -> Row:
        return {name: value for name, value in vars(self).items() if name != "day"}

    @property
    def requests_by_hour(self) -> list[int]:
        return [sum(hour) for hour in zip(*self.requests_by_server.values(), strict=True)]

    @property
    def last_hour(self) -> int:
        return max(hour for hour, requests in enumerate(self.requests_by_hour) if requests)

    @property
    def requests(self) -> int:
        return sum(self.requests_by_kind.values())

    @property
    def bot_sessions(self) -> int:
        return sum(self.bots.values())

    @property
    def landings(self) -> int:
        return sum(self.landings_by_hour)

    @property
    def click_rate(self) -> float | None:
        return self.clicks / self.labelled if self.labelled else None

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


def slices_of(sample: ScoredLandings, attributes: Sequence[str]) -> dict[str, Slice]:
    """The commonest values of each attribute."""
    slices = {}
    is_scored = not np.isnan(sample.probability).any()
    for attribute in sorted(set(attributes) - DRIFTING):
        codes = sample.column(attribute).codes
        landings, clicks, expected = (
            np.bincount(codes, weights).tolist()
            for weights in (None, sample.clicked, sample.probability)
        )
        for item, code in sample.commonest(attribute, VALUES_PER_ATTRIBUTE).items():
            expected_clicks = round(expected[code], 3) if is_scored else None
            slices[item] = Slice(landings[code], int(clicks[code]), expected_clicks)
    return slices
