"""The time of day and the kind of day, on the project's clock."""

from datetime import date, datetime, time
from zoneinfo import ZoneInfo

import numpy as np

from pipeline.attributes.columns import CodedText, labelled

PHASES = ("night", "morning", "afternoon", "evening")
SATURDAY_AND_SUNDAY = {5, 6}


def time_attributes(
    microseconds: np.ndarray, day: date, zone: ZoneInfo, place: str | None
) -> dict[str, CodedText]:
    """`place` names a calendar of holidays, like NL or US-CA, which also knows its weekend."""
    phases = np.zeros(len(microseconds), np.int8)
    for hour in (6, 12, 18):
        phases += microseconds >= int(datetime.combine(day, time(hour), zone).timestamp()) * 10**6
    facts = {"weekend": day.weekday() in SATURDAY_AND_SUNDAY}
    if place:
        import holidays

        country, _, region = place.partition("-")
        calendar = holidays.country_holidays(country, subdiv=region or None, years=day.year)
        facts = {"weekend": calendar.is_weekend(day), "holiday": day in calendar}
    return {"day_phase": labelled(phases, PHASES)} | {
        name: labelled(np.zeros_like(phases), ["yes" if holds else "no"])
        for name, holds in facts.items()
    }
