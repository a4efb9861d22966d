"""Whether a goal was being tracked on a day. A goal that is not logged is no behaviour."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from statistics import median

from scipy.special import bdtr

CHANCE = 1e-4
# People may meet a goal half as often as before, on a weekend say, with nothing broken.
NATURAL_FALL = 1 / 2
# Pages in caches keep a trickle going.
QUIET_SHARE = 1 / 10
# A site with so many landings a day may have met a goal once or twice in a trial of its tag.
LANDINGS_PER_TRIAL, MOST_TRIALS = 1000, 2
SMALLEST_SILENT_SHARE = 1 / 4


@dataclass(frozen=True)
class Day:
    day: date
    landings: int
    reached: int


@dataclass(frozen=True)
class Hour:
    hour: int
    landings: int
    reached: int
    reached_before: int


@dataclass(frozen=True)
class Lapse:
    reason: str
    warns: bool = True


def find_lapse(today: Day, earlier: Sequence[Day], hours: Sequence[Hour]) -> Lapse | None:
    """Why the day says nothing of the goal, if so. `earlier` is oldest first."""
    earlier = [day for day in earlier if day.landings]
    if not today.landings:
        return None
    return (
        _not_begun([*earlier, today])
        or _stopped(today, earlier, hours)
        or _part_of_the_day(today, earlier, hours)
    )


def _not_begun(days: Sequence[Day]) -> Lapse | None:
    """On a small site a rare goal looks the same, so there it is no warning."""
    trials = min(MOST_TRIALS, days[-1].landings // LANDINGS_PER_TRIAL)
    landings, reached = _totals(days)
    if reached > trials:
        return None
    reason = f"{reached or 'none'} of the {landings:,} landings since {days[0].day} met it"
    if not trials:
        return Lapse(f"{reason}, so it is rare or not tracked yet", warns=False)
    return Lapse(f"{reason}, so it seems not to be tracked yet")


def _stopped(today: Day, earlier: Sequence[Day], hours: Sequence[Hour]) -> Lapse | None:
    """The quiet days up to today are weighed together, so that a rarer goal is missed later."""
    if not (rates := [day.reached / day.landings for day in earlier if day.reached]):
        return None
    before, quiet = [*earlier, today], list[Day]()
    while before[-1].reached <= QUIET_SHARE * median(rates) * before[-1].landings:
        quiet.insert(0, before.pop())
    if not quiet:
        return None
    # A rush of visitors promises no more goals, and nor do hours in which it is seldom met.
    busiest = max(day.landings for day in before)
    so_far = _share_before([hour for hour in hours if hour.landings], hours)
    chances = sum(min(day.landings, busiest * (so_far if day is today else 1)) for day in quiet)
    # The best day may have been a sale.
    best = max(before, key=lambda day: day.reached / day.landings)
    usual = [day for day in before if day is not best] if len(rates) > 1 else before
    landings, reached = _totals(quiet)
    if not any(_too_few(reached, chances, *_totals(usual[n:])) for n in range(len(usual))):
        return None
    when = f"since {quiet[0].day}" if len(quiet) > 1 else "on this day"
    return Lapse(
        f"{reached or 'none'} of the {landings:,} landings {when} met it, where it was last met "
        f"{before[-1].reached:,} times on {before[-1].day}, so its tracking seems to have stopped"
    )


def _part_of_the_day(today: Day, earlier: Sequence[Day], hours: Sequence[Hour]) -> Lapse | None:
    """Tracking begins and ends at any hour. Hours that are always quiet do not count."""
    if not earlier or not (met := [hour.hour for hour in hours if hour.reached]):
        return None
    silent = [hour for hour in hours if not met[0] <= hour.hour <= met[-1]]
    share = sum(hour.landings for hour in silent) / sum(hour.landings for hour in hours)
    if _totals(earlier)[1] > MOST_TRIALS:
        share = min(share, _share_before(silent, hours))
    if share < SMALLEST_SILENT_SHARE or not _too_few(0, share, 1 - share, today.reached):
        return None
    return Lapse(
        f"it was met {today.reached:,} times, all from {met[0]:02}:00 to {met[-1] + 1:02}:00, so "
        "it seems to have been tracked for only a part of the day"
    )


def _too_few(reached: int, landings: float, other_landings: float, other_reached: int) -> bool:
    """Whether chance would hardly split the goals so unevenly between two sets of landings."""
    share = NATURAL_FALL * landings / (NATURAL_FALL * landings + other_landings)
    return bool(bdtr(reached, reached + other_reached, share) < CHANCE)


def _share_before(chosen: Sequence[Hour], hours: Sequence[Hour]) -> float:
    """The share of the earlier days' goals that fell in these hours."""
    total = sum(hour.reached_before for hour in hours)
    return sum(hour.reached_before for hour in chosen) / total if total else 1


def _totals(days: Sequence[Day]) -> tuple[int, int]:
    return sum(day.landings for day in days), sum(day.reached for day in days)
