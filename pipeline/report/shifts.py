"""Which visitors are behind a change: who came in other numbers, and who behaved differently."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from typing import NamedTuple, TypeVar

from pipeline.attributes.items import attribute_of, in_words
from pipeline.report.faults import Cause
from pipeline.report.movements import USUAL_DAYS, Movement
from pipeline.report.summary import Slice, Summary
from pipeline.report.wording import count, percent

# Hundreds of slices are tried each day, so each must clear a high bar.
STANDARD_ERRORS = 4.5
FEWEST_LANDINGS = 20
SMALLEST_SHARE = 0.02
SMALLEST_SHARE_CHANGE = 0.03
SMALLEST_LOG_ODDS_CHANGE = 0.4
SMALLEST_LOSS = 0.0005
# A slice that was seen only a few times before is taken at today's rate.
PRIOR_LANDINGS = 10
SHOWN = 4
NOBODY = Slice(0, 0, None)


class Counts(NamedTuple):
    landings: float
    clicks: float

    @property
    def rate(self) -> float:
        return self.clicks / self.landings if self.landings else 0.0

    @property
    def log_odds(self) -> float:
        return math.log((self.clicks + 0.5) / (self.landings - self.clicks + 0.5))

    @property
    def variance(self) -> float:
        """Of the log odds."""
        return 1 / (self.clicks + 0.5) + 1 / (self.landings - self.clicks + 0.5)

    def without(self, part: "Counts") -> "Counts":
        return Counts(self.landings - part.landings, self.clicks - part.clicks)


@dataclass(frozen=True)
class MixShift:
    item: str
    usual_share: float
    share: float
    click_rate: float
    others_click_rate: float
    effect: float
    """What the change of share alone does to the site's click rate."""


@dataclass(frozen=True)
class Miss:
    item: str
    landings: int
    expected_rate: float
    click_rate: float
    excess_log_loss: float
    """What the gap adds to the day's mean log loss, at least."""


Ranked = TypeVar("Ranked", MixShift, Miss)


class Shifts:
    """Today's slices beside those of the last days taken together."""

    def __init__(self, today: Summary, earlier: Sequence[Summary]) -> None:
        recent = earlier[-USUAL_DAYS:]
        self.today = today
        self.now = Counts(today.sampled, today.sampled_clicks)
        self.before = Counts(sum(d.sampled for d in recent), sum(d.sampled_clicks for d in recent))
        totals = {item: [0, 0] for day in (today, *recent) for item in day.slices}
        for day in recent:
            for item, part in day.slices.items():
                totals[item][0] += part.landings
                totals[item][1] += part.clicks
        self.slices = {
            item: (Counts(*today.slices.get(item, NOBODY)[:2]), Counts(*before))
            for item, before in totals.items()
            if self.now.landings and self.before.landings
        }
        # A group and its complement have the same effect; the smaller makes the better story.
        ranked = sorted(self._mix(), key=lambda s: abs(s.effect) * (s.usual_share / 10 - 1))
        self.mix = _distinct(ranked)

    def causes(self, volume: Movement, rate: Movement) -> list[Cause]:
        causes = list(self._volume_cause(volume))
        change = self.now.rate - self.before.rate
        explained = 0.0
        if rate.moved and change and self.mix:
            shift = max(self.mix, key=lambda shift: shift.effect / change)
            explained = shift.effect / change
            if explained >= 0.4:
                causes.append(_mix_cause(shift, explained))
        # A new crowd changes the rate of every slice that it falls into; that is no new behaviour.
        if explained < 0.7:
            causes += self._behaviour_cause(is_wanted=rate.moved and explained < 0.4)
        return causes

    def _mix(self) -> Iterator[MixShift]:
        for item, (now, before) in self.slices.items():
            share, usual = now.landings / self.now.landings, before.landings / self.before.landings
            if abs(share - usual) < max(SMALLEST_SHARE_CHANGE, FEWEST_LANDINGS / self.now.landings):
                continue
            both = (now.landings + before.landings) / (self.now.landings + self.before.landings)
            variance = both * (1 - both) * (1 / self.now.landings + 1 / self.before.landings)
            others = self.before.without(before)
            if self._is_real(share - usual, variance) and others.landings:
                prior = min(PRIOR_LANDINGS, now.landings)
                rate = (before.clicks + prior * now.rate) / (before.landings + prior)
                effect = (share - usual) * (rate - others.rate)
                yield MixShift(item, usual, share, rate, others.rate, effect)

    def _volume_cause(self, volume: Movement) -> Iterator[Cause]:
        if not volume.moved or volume.value is None or volume.usual is None:
            return
        value, usual = volume.value, volume.usual

        def part_of_change(shift: MixShift) -> float:
            return (shift.share * value - shift.usual_share * usual) / (value - usual)

        shift = max(self._mix(), key=lambda s: part_of_change(s) - s.usual_share, default=None)
        if shift and part_of_change(shift) >= max(0.5, shift.usual_share + 0.3):
            yield Cause(
                "volume",
                f"Most of the {'rise' if value > usual else 'fall'} in landings is among visitors "
                f"{in_words(shift.item)}.",
                f"They landed about {count(shift.share * value)} times, against a usual "
                f"{count(shift.usual_share * usual)}.",
            )

    def _behaviour_cause(self, is_wanted: bool) -> Iterator[Cause]:
        """The slice whose odds of a click moved most surely apart from everyone else's."""
        sureness = {}
        for item, (now, before) in self.slices.items():
            if now.landings < SMALLEST_SHARE * self.now.landings or not before.landings:
                continue
            groups = (now, before, self.now.without(now), self.before.without(before))
            own, others = now.log_odds - before.log_odds, groups[2].log_odds - groups[3].log_odds
            variance = sum(group.variance for group in groups)
            is_large = min(abs(own), abs(own - others)) >= SMALLEST_LOG_ODDS_CHANGE
            if is_large and abs(own) > abs(others) and self._is_real(own - others, variance):
                sureness[item] = abs(own - others) / math.sqrt(variance)
        if sureness:
            item = max(sureness, key=lambda item: sureness[item])
            now, before = self.slices[item]
            yield Cause(
                "behaviour",
                f"Behaviour changed: visitors {in_words(item)} clicked "
                f"{'more' if now.rate > before.rate else 'less'} than they used to.",
                f"Their click rate went from {percent(before.rate)} to {percent(now.rate)}, and "
                f"everyone else's from {percent(self.before.without(before).rate)} to "
                f"{percent(self.now.without(now).rate)}. They made "
                f"{percent(now.landings / self.now.landings, 0)} of the landings.",
            )
        elif is_wanted:
            yield Cause(
                "general",
                "No one group of visitors accounts for the change in the click rate.",
                "Look for something that touches everyone: the site, the logging or the calendar. "
                "If it does not last, it may have been a rare turn of chance.",
            )

    def _is_real(self, difference: float, variance: float) -> bool:
        return difference**2 > STANDARD_ERRORS**2 * variance * self.today.design_effect


def worst_misses(today: Summary) -> list[Miss]:
    """The slices in which the champion's expectation cost the most, where chance is no excuse."""
    misses = []
    for item, (landings, clicks, expected_clicks) in today.slices.items():
        if expected_clicks is None or not 0 < expected_clicks < landings:
            continue
        rate, expected = clicks / landings, expected_clicks / landings
        pairs = ((rate, expected), (1 - rate, 1 - expected))
        excess = landings * sum(p * math.log(p / q) for p, q in pairs if p)
        # Twice the excess is a likelihood-ratio statistic.
        is_real = 2 * excess > STANDARD_ERRORS**2 * today.design_effect
        if is_real and landings >= FEWEST_LANDINGS and excess >= SMALLEST_LOSS * today.sampled:
            size = round(landings * today.scale)
            misses.append(Miss(item, size, expected, rate, excess / today.sampled))
    return _distinct(sorted(misses, key=lambda miss: -miss.excess_log_loss))


def miss_cause(miss: Miss) -> Cause:
    return Cause(
        "model",
        f"The model lost most among visitors {in_words(miss.item)}.",
        f"It expected {percent(miss.expected_rate)} of them to click, and "
        f"{percent(miss.click_rate)} did. Daily retraining will follow a lasting change.",
    )


def _mix_cause(shift: MixShift, explained: float) -> Cause:
    extent = "all" if explained > 0.9 else percent(explained, 0)
    return Cause(
        "mix",
        f"The mix of traffic changed: visitors {in_words(shift.item)} made "
        f"{percent(shift.share, 0)} of the landings, against a usual "
        f"{percent(shift.usual_share, 0)}.",
        f"{percent(shift.click_rate)} of them click and {percent(shift.others_click_rate)} of the "
        f"others, which accounts for about {extent} of the change in the click rate.",
    )


def _distinct(ranked: Sequence[Ranked]) -> list[Ranked]:
    """The first of each attribute. Two names for the same landings have the same figures."""
    by_attribute: dict[str, Ranked] = {}
    for entry in ranked:
        if all(astuple(entry)[1:] != astuple(kept)[1:] for kept in by_attribute.values()):
            by_attribute.setdefault(attribute_of(entry.item), entry)
    return list(by_attribute.values())[:SHOWN]
