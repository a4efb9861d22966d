"""What is at stake with each finding, and whether it held on days that its search had not seen."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

import numpy as np

from pipeline.attributes.items import in_words
from pipeline.findings.landings import Landings
from pipeline.findings.likeness import Excess, Likeness
from pipeline.findings.measured_days import MeasuredDays
from pipeline.findings.search import TARGETS, Finding

Row = dict[str, Any]
Searches = Mapping[date, Mapping[Finding, float]]
"""By the last day searched, the findings and their lifts."""

# Searches word the same crowd in many ways; covers this alike (by cosine) are one finding.
SAME_CROWD = 0.85
FADED_WITHIN_SEARCHES = 3
LARGEST_VALUES = 0.01
"""This share of the values is cut down to the next, so that no finding is one huge order."""


class Record(NamedTuple):
    """A crowd as it was last found and as it was first found, and the days of those searches."""

    finding: Finding
    lift: float
    first_finding: Finding
    days: list[date]


def results(measured: MeasuredDays, searches: Searches) -> list[Row]:
    """Rows of `pattern_results`: the last search's findings, then recent ones that have faded."""
    if not searches or not all(measured.landings.sample.counts):
        return []
    trial = _Trial(measured, Likeness(measured.landings), _worth(measured.landings))
    waiting, faded = [], []
    for record in _records(measured.landings, searches):
        if since := trial.faded_since(record):
            faded.append(trial.row(record, "faded", since))
        elif record.days[-1] == max(searches):
            waiting.append(record)
    shown = sorted(trial.by_stake(waiting), key=lambda row: -abs(row["at_stake"]))
    return [row | {"rank": rank} for rank, row in enumerate(shown + faded, 1)]


def _records(landings: Landings, searches: Searches) -> Iterator[Record]:
    found = [(day, one) for day in sorted(searches, reverse=True) for one in searches[day]]
    bits = np.array([np.packbits(landings.matching(one.items)) for _, one in found])
    signs = np.array([one.sign for _, one in found])
    recent, is_left = sorted(searches)[-FADED_WITHIN_SEARCHES:], np.ones(len(found), bool)
    for place, (day, finding) in enumerate(found):
        if is_left[place] and day in recent and bits[place].any():
            sizes = np.bitwise_count(bits).sum(axis=1)
            shared = np.bitwise_count(bits & bits[place]).sum(axis=1)
            is_alike = shared > SAME_CROWD * np.sqrt(sizes * sizes[place])
            alike = np.flatnonzero(is_alike & (signs == finding.sign))
            is_left[alike] = False
            days = sorted({found[other][0] for other in alike})
            yield Record(finding, searches[day][finding], found[alike[-1]][1], days)


@dataclass(frozen=True)
class _Trial:
    measured: MeasuredDays
    likeness: Likeness
    worth: np.ndarray | None

    def by_stake(self, waiting: Sequence[Record]) -> Iterator[Row]:
        """The largest first. Each is allowed for in later ones, which may leave them nothing."""
        while waiting:
            stakes = [(one, self._excess(one.finding)) for one in waiting]
            waiting = [one for one, excess in stakes if excess.is_clear(one.finding.sign)]
            if waiting:
                amounts = [abs(excess.amount) for one, excess in stakes if one in waiting]
                best = waiting.pop(int(np.argmax(amounts)))
                if not self.measured.landings.rests_on_a_handful(self._members(best.finding)):
                    yield self.row(best, self._status(best), self.measured.days[0])
                    self.likeness.allow_for(best.finding.items)

    def faded_since(self, record: Record) -> date | None:
        """The day from which it has clearly lost half of its lift, also against like landings."""
        landings, sign, half = self.measured.landings, record.finding.sign, (record.lift - 1) / 2
        for found_on in dict.fromkeys([record.days[0], record.days[-1]]):
            among = self.measured.after(found_on)
            if landings.rests_on_a_handful(members := self._members(record.finding) & among):
                continue
            lift = landings.lift(members, among)
            at_best = (lift.lift_high if sign > 0 else lift.lift_low) - 1
            usual = landings.count(members) * landings.rate(among)
            excess = self._excess(record.finding, among).amount
            if sign * (at_best - half) < 0 and sign * (excess - half * usual) < 0:
                return min(day for day in self.measured.days if day > found_on)
        return None

    def row(self, record: Record, status: str, first_day: date) -> Row:
        landings, finding = self.measured.landings, record.finding
        among = self.measured.since(first_day)
        members = self._members(finding) & among
        count, rate = landings.count(members), landings.rate(members)
        lift = landings.lift(members, among)
        share, weeks = count / landings.count(among), self.measured.weeks(among)
        goals = self._excess(finding, among)
        value = None if self.worth is None else self._excess(finding, among, self.worth)
        visitors = np.count_nonzero(np.bincount(landings.visitors[members]))
        return {
            "target": TARGETS[finding.sign],
            "items": list(finding.items),
            "words": ", ".join(map(in_words, finding.items)),
            "status": status,
            "first_found_on": record.days[0],
            "times_found": len(record.days),
            "found_click_lift": record.lift,
            "first_day": first_day,
            "landings": round(count),
            "visitors": round(count * visitors / members.sum()),
            "click_rate": rate,
            "click_lift": lift.lift,
            "click_lift_low": lift.lift_low,
            "click_lift_high": lift.lift_high,
            "sql": self.measured.listing_sql(finding.items, first_day),
            "landing_share": share,
            "goal_share": share * lift.lift,
            "like_rate": max(rate - goals.amount / count, 0.0),
            **_weekly("at_stake", goals, weeks),
            **_weekly("value_at_stake", value, weeks),
        }

    def _status(self, record: Record) -> str:
        """Later wordings were fitted to later days, so the first one is put to the test."""
        if not (unseen := self.measured.after(record.days[0])).any():
            return "untested"
        if not self._excess(record.first_finding, unseen).is_clear(record.finding.sign):
            return "unclear"
        return "holding" if len(record.days) > 1 else "new"

    def _excess(
        self, finding: Finding, among: np.ndarray | bool = True, worth: np.ndarray | None = None
    ) -> Excess:
        return self.likeness.strata(finding.items).excess(self._members(finding), among, worth)

    def _members(self, finding: Finding) -> np.ndarray:
        return self.measured.landings.matching(finding.items)


def _worth(landings: Landings) -> np.ndarray | None:
    values = np.where(landings.reached, landings.sample.rows["value"].to_numpy(), np.nan)
    if not len(known := values[np.isfinite(values)]):
        return None
    return np.nan_to_num(np.minimum(values, np.quantile(known, 1 - LARGEST_VALUES, method="lower")))


def _weekly(name: str, excess: Excess | None, weeks: float) -> Row:
    figures = {name: "amount", f"{name}_low": "low", f"{name}_high": "high"}
    return {key: excess and getattr(excess, figure) / weeks for key, figure in figures.items()}
