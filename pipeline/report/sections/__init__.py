"""The sections of a page, in order. Each is a module here, with a template of the same name.

The module's `build(evidence)` returns the section's figures. They become keys of the page's JSON,
and the template finds them in `report`. Planning reads this list, so it imports none of them.
"""

from collections.abc import Mapping
from typing import NamedTuple

from pipeline.report.periods import Kind


class Section(NamedTuple):
    name: str
    title: str
    inputs: Mapping[str, int]
    """The outputs that it reads: for the period's days, and so many days with data before them."""
    periods: tuple[Kind, ...] = ("day", "week", "month")


SECTIONS = (
    Section(
        "findings",
        "Findings",
        {"day_summary.json": 21, "kept_landings": 21, "landings": 0, "predictions": 0},
        ("day",),
    ),
)


def sections_of(kind: Kind) -> list[Section]:
    return [section for section in SECTIONS if kind in section.periods]
