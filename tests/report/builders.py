from dataclasses import replace
from datetime import date, timedelta

from pipeline.report.totals import DayTotals, GoalTotals

TODAY = date(2026, 3, 25)
YESTERDAY = TODAY - timedelta(days=1)


def totals(day=TODAY, landings=2400, rate=0.25, goal=None, **changes):
    """A day of even traffic on one server."""
    plain = DayTotals(
        day=day,
        requests_by_server={"web": [100] * 24},
        requests_by_kind={"pageview": 2400},
        landings_by_hour=[1] * 24,
        visits=landings,
        bots={},
        goals={"click": GoalTotals(landings, landings, round(landings * rate), **goal or {})},
    )
    return replace(plain, **changes)


def days_before(day, count):
    return [day - timedelta(days=back) for back in range(count, 0, -1)]
