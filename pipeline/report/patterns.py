"""Patterns put to the test on landings that the search had not seen."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np

from pipeline.attributes.items import in_words, sql_condition
from pipeline.patterns.statistics import PatternStatistics, summarise
from pipeline.report.scored import ScoredLandings
from pipeline.report.summary import Finding, Summary
from pipeline.report.uncertainty import design_effect, rests_on_a_handful

# Searches word the same crowd in many ways; covers this alike (by cosine) are one pattern.
SAME_CROWD = 0.85
NEARLY_ALL = 0.95
FADED_WITHIN_SEARCHES = 3
MOST_PER_TARGET = 6
LEAST_OWN_SHARE = 1 / 3

Status = Literal["new", "holding", "faded", "unclear", "untested"]


@dataclass(frozen=True)
class PatternResult:
    target: str
    items: tuple[str, ...]
    words: str
    status: Status
    first_found_on: date
    times_found: int
    found_click_lift: float
    first_day: date
    landings: int
    visitors: int
    click_rate: float
    click_lift: float
    click_lift_low: float
    click_lift_high: float
    sql: str


@dataclass(frozen=True)
class Trial:
    """Landings to test patterns on: those of one day, or of a thin site's recent days."""

    rows: ScoredLandings
    today: Summary
    within: tuple[str, ...] = ()
    """Items that all the rows share."""

    def results(self, searches: Mapping[date, Sequence[Finding]]) -> list[PatternResult]:
        """The last search's findings, and those of the searches just before that have faded."""
        if not searches or not self.rows.has_both_outcomes:
            return []
        found = [(day, one) for day in sorted(searches, reverse=True) for one in searches[day]]
        covers = {one.items: np.packbits(self.rows.matching(one.items)) for _, one in found}
        recent = sorted(searches)[-FADED_WITHIN_SEARCHES:]
        shown: list[PatternResult] = []
        # For each landing, the place (from 1) of the first shown pattern that it matches.
        owners = np.zeros(len(self.rows), np.int8)
        for finding, days in _crowds(found, covers):
            if max(days) not in recent:
                break
            matches = self.rows.matching(finding.items)
            result = self._result(finding, days, matches)
            if result is None or (max(days) < max(searches) and result.status != "faded"):
                continue
            place = sum(one.target == result.target for one in shown)
            # Each target's best is shown even if it only mirrors the other's.
            is_news = not place or _adds_to(owners, matches, self.rows.clicked, result.status)
            if is_news and place < MOST_PER_TARGET:
                shown.append(result)
                owners[matches & (owners == 0)] = len(shown)
        return sorted(shown, key=lambda result: result.status == "faded")

    def _result(
        self, finding: Finding, days: set[date], matches: np.ndarray
    ) -> PatternResult | None:
        """None if too few addresses are behind it, or nobody is left to compare it with."""
        rows = self.rows
        places = np.flatnonzero(matches)
        addresses = rows.addresses[places]
        if rests_on_a_handful(addresses) or len(places) > NEARLY_ALL * len(rows):
            return None
        measured = tested = _measure(rows, places)
        status: Status = "untested"
        if (unseen := rows.after(min(days))).any():
            if not unseen.all():
                tested = _measure(rows, np.flatnonzero(matches & unseen), rows.clicked[unseen])
            status = _status(finding, tested, len(days))
        in_target = rows.clicked[places] == (finding.target == "clickers")
        if status != "faded" and rests_on_a_handful(addresses[in_target]):
            return None
        scale = self.today.scale
        return PatternResult(
            target=finding.target,
            items=finding.items,
            words=", ".join(map(in_words, finding.items)),
            status=status,
            first_found_on=min(days),
            times_found=len(days),
            found_click_lift=finding.click_lift,
            first_day=rows.first_day,
            landings=round(len(places) * scale),
            visitors=round(np.count_nonzero(np.bincount(rows.visitors[places])) * scale),
            click_rate=float(rows.clicked[places].mean()),
            click_lift=float(rows.clicked[places].mean() / rows.clicked.mean()),
            click_lift_low=measured.lift_low,
            click_lift_high=measured.lift_high,
            sql=listing_sql(self.within + finding.items, rows.first_day, self.today.day),
        )


def listing_sql(items: Sequence[str], first_day: date, last_day: date) -> str:
    days = f"= '{last_day}'" if first_day == last_day else f"between '{first_day}' and '{last_day}'"
    return (
        "select * from sessions\nwhere session_id in (\n  select session_id from landings\n"
        f"  where day {days}\n    and {sql_condition(items)}\n)"
    )


def _crowds(
    found: Sequence[tuple[date, Finding]], covers: Mapping[tuple[str, ...], np.ndarray]
) -> Iterator[tuple[Finding, set[date]]]:
    """Each distinct crowd in its latest wording, with the days on which it was found."""
    days = np.array([day for day, _ in found])
    targets = np.array([finding.target for _, finding in found])
    bits = np.array([covers[finding.items] for _, finding in found])
    sizes = np.bitwise_count(bits).sum(axis=1) if found else np.zeros(0)
    is_left = sizes > 0
    for place, (_, finding) in enumerate(found):
        if is_left[place]:
            shared = np.bitwise_count(bits & bits[place]).sum(axis=1)
            alike = shared > SAME_CROWD * np.sqrt(sizes * sizes[place])
            alike &= targets == finding.target
            is_left &= ~alike
            yield finding, set(days[alike])


def _adds_to(owners: np.ndarray, matches: np.ndarray, clicked: np.ndarray, status: Status) -> bool:
    """Whether the pattern says something that those shown before it do not.

    If phones from social networks click, so do phones; but among the other landings they may not.
    """
    sizes = np.bincount(owners)
    inside = np.bincount(owners[matches], minlength=len(sizes))
    if status == "faded":
        return bool(inside[0] > LEAST_OWN_SHARE * inside.sum())
    rates = np.bincount(owners[clicked], minlength=len(sizes)) / np.maximum(sizes, 1)
    clicks = np.count_nonzero(clicked & matches)
    excess, own_excess = clicks - inside.sum() * clicked.mean(), clicks - inside @ rates
    return bool(own_excess * excess >= LEAST_OWN_SHARE * excess**2)


def _measure(
    rows: ScoredLandings, places: np.ndarray, among: np.ndarray | None = None
) -> PatternStatistics:
    """The lift of clicks, from counts that are deflated to allow for returning visitors."""
    clicked, among = rows.clicked[places], rows.clicked if among is None else among
    effect = design_effect(clicked, rows.visitors[places])
    covered, totals = (
        [round(int((labels == outcome).sum()) / effect) for outcome in (True, False)]
        for labels in (clicked, among)
    )
    # An outcome that never occurred counts as one, which leaves the interval wide open.
    return summarise((), covered, [max(total, 1) for total in totals])


def _status(finding: Finding, tested: PatternStatistics, times_found: int) -> Status:
    if not tested.positives + tested.negatives:
        return "unclear"
    low, high, promised = tested.lift_low, tested.lift_high, finding.click_lift
    holds, fell = low > 1, high < promised
    if finding.target == "leavers":
        holds, fell = high < 1, low > promised
    if holds:
        return "holding" if times_found > 1 else "new"
    return "faded" if fell else "unclear"
