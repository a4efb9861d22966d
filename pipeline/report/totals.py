"""A day's totals. They add up to weeks and months, and outlive the day's visits."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import date
from functools import cached_property
from typing import Any

Row = dict[str, Any]


@dataclass(frozen=True)
class GoalTotals:
    landings: int = 0
    labelled: int = 0
    reached: int = 0
    value: float | None = None
    """None if no outcome of the day had a value."""
    value_squares: float = 0.0
    design_effect: float = 1.0
    """The variance of the rate over visitors, divided by that over independent landings."""
    also_reached: dict[str, float] = field(default_factory=dict)
    """For each other goal, the share of those who reached this one who reached that too."""
    untracked: str | None = None
    """Why the day says nothing about the goal, if its tracking was broken."""
    ranking: Row | None = None
    """The champion's AUC and its interval, if the day has enough of both outcomes."""

    @classmethod
    def added(cls, days: Iterable["GoalTotals"]) -> "GoalTotals":
        """Days of broken tracking add their landings, but no outcomes."""
        days = list(days)
        tracked = [day for day in days if not day.untracked]
        values = [day.value for day in tracked if day.value is not None]
        labelled = sum(day.labelled for day in tracked)
        effect = sum(day.design_effect * day.labelled for day in tracked) / (labelled or 1)
        return cls(
            landings=sum(day.landings for day in days),
            labelled=labelled,
            reached=sum(day.reached for day in tracked),
            value=round(sum(values), 6) if values else None,
            value_squares=sum(day.value_squares for day in tracked),
            design_effect=max(effect, 1.0),
        )

    @property
    def rate(self) -> float | None:
        return self.reached / self.labelled if self.labelled else None


@dataclass(frozen=True)
class DayTotals:
    day: date
    requests_by_server: dict[str, list[int]]
    """Hour by hour, like all lists of counts here."""
    requests_by_kind: dict[str, int]
    landings_by_hour: list[int]
    visits: int
    bots: dict[str, int]
    goals: dict[str, GoalTotals]
    people: int | None = None
    repeated: int = 0
    filtered: int = 0
    rejected: int = 0
    rejected_nearby: int = 0
    """Unreadable lines that are stored with the day, but come before or after it."""
    rejects: list[Row] = field(default_factory=list)
    server_errors_by_hour: list[int] = field(default_factory=lambda: [0] * 24)
    busiest_address_share: float = 0.0
    failed_checks: list[Row] = field(default_factory=list)
    sampled_share: float = 1.0
    """Of the visitors. Pages, sources and segments are estimated from them."""
    pages: list[Row] = field(default_factory=list)
    sources: list[Row] = field(default_factory=list)

    @classmethod
    def from_json(cls, day: date, stored: Row) -> "DayTotals":
        goals = {name: GoalTotals(**totals) for name, totals in stored["goals"].items()}
        return replace(cls(day, **stored), goals=goals)

    def to_json(self) -> Row:
        stored = {one.name: getattr(self, one.name) for one in fields(self) if one.name != "day"}
        return stored | {"goals": {name: vars(totals) for name, totals in self.goals.items()}}

    def goal(self, name: str) -> GoalTotals:
        """Empty for a goal that was set after the day had expired."""
        return self.goals.get(name) or GoalTotals()

    @cached_property
    def requests_by_hour(self) -> list[int]:
        return [sum(hour) for hour in zip([0] * 24, *self.requests_by_server.values(), strict=True)]

    @property
    def last_hour(self) -> int:
        return max((hour for hour, count in enumerate(self.requests_by_hour) if count), default=0)

    @property
    def requests(self) -> int:
        return sum(self.requests_by_kind.values())

    @property
    def lines(self) -> int:
        return self.requests + self.repeated + self.filtered + self.rejected

    @property
    def bot_sessions(self) -> int:
        return sum(self.bots.values())


def added_by(rows: Iterable[Row], *keys: str) -> list[Row]:
    """One row for each key, with the sums of the other columns."""
    sums: dict[tuple[str, ...], Row] = {}
    for row in rows:
        known = sums.setdefault(tuple(row[key] for key in keys), {})
        known |= {k: v if k in keys else known.get(k, 0) + v for k, v in row.items()}
    return list(sums.values())


def added(counts: Iterable[Mapping[str, Any]]) -> Counter[str]:
    total: Counter[str] = Counter()
    for one in counts:
        total.update(one)
    return total
