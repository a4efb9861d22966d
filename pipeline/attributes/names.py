"""The attributes by name. The attribute `device` is the column `a_device`."""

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
)
"""What the visitor did before."""
NEW_VISITOR = dict.fromkeys(HISTORY) | {"earlier_visits": "0"}
CHAMPION_ONLY = (*HISTORY, "entry_folder")
"""Kept from the thesis's models and from the patterns."""
BINS = {"screen_ratio": 4, "screen_pixels": 6, "window_ratio": 4, "window_pixels": 6, "roinbh": 6}
"""The attributes that are numbers, and into how many bins a model cuts them."""
DEFAULT_BINS = 6


def attributes_among(columns: Iterable[str]) -> list[str]:
    return [column.removeprefix(PREFIX) for column in columns if column.startswith(PREFIX)]
