"""The time of day and the kind of day, on the project's clock."""

from datetime import date, datetime
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

PHASES = ("night", "morning", "afternoon", "evening")
SATURDAY_AND_SUNDAY = {5, 6}
QUARTER_HOUR = 900 * 10**6
"""In microseconds. Every time zone starts its hours on one."""


def clock(zone: ZoneInfo, place: str | None, quarter_hour: int) -> tuple[str, ...]:
    """Phase, hour, weekend and, if `place` names a calendar like NL or US-CA, holiday."""
    moment = datetime.fromtimestamp(quarter_hour * QUARTER_HOUR // 10**6, zone)
    facts = _kind_of_day(moment.date(), place)
    return PHASES[moment.hour // 6], str(moment.hour), *("yes" if one else "no" for one in facts)


def _kind_of_day(day: date, place: str | None) -> tuple[bool, ...]:
    if not place:
        return (day.weekday() in SATURDAY_AND_SUNDAY,)
    calendar = _calendar(place, day.year)
    return calendar.is_weekend(day), day in calendar


@lru_cache(maxsize=8)
def _calendar(place: str, year: int) -> Any:
    import holidays

    country, _, region = place.partition("-")
    return holidays.country_holidays(country, subdiv=region or None, years=year)
