"""The attributes by name. The attribute `device` is the column `a_device`."""

import re
from collections.abc import Iterable

PREFIX = "a_"
HISTORY = (
    "earlier_visits",
    "earlier_clicks",
    "earlier_pages",
    "last_visit",
    "last_visit_pages",
    "last_exit",
    "last_host",
    "time_away",
    "first_channel",
    "last_channel",
    "earlier_purchases",
    "basket",
    "goal_met",
    "goal_last_met",
)
"""What the visitor did before."""
NEW_VISITOR = dict.fromkeys(HISTORY) | {"earlier_visits": "0"}
CHAMPION_ONLY = (*HISTORY, "entry_folder", "hour")
"""Kept from the thesis's models."""
BINS = {"screen_ratio": 4, "screen_pixels": 6, "window_ratio": 4, "window_pixels": 6, "roinbh": 6}
"""The attributes that are numbers, and into how many bins a model cuts them."""
DEFAULT_BINS = 6
NUMBER = r"^[-+]?(\d{1,99}\.?\d*|\.\d+)([eE][-+]?\d\d?)?$"
RENAMED = {
    "lng": "language",
    "os": "system",
    "operating_system": "system",
    "re": "window",
    "site_section": "section",
    "ua_prof": "ua_profile",
}


def attribute_name(field: str) -> str:
    """Of a source's further field."""
    name = re.sub(r"\W+", "_", field.lower()).strip("_") or "field"
    return RENAMED.get(name, name)


def attributes_among(columns: Iterable[str]) -> list[str]:
    return [column.removeprefix(PREFIX) for column in columns if column.startswith(PREFIX)]
