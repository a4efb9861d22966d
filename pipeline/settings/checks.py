"""The user's own expectations of a day's rows."""

from collections.abc import Collection
from difflib import get_close_matches
from typing import Any

from pydantic import Field, field_validator

from pipeline.resources import CONTRACTS
from pipeline.settings.base import Section

UNCHECKED_TABLES = ("checks", "files")
"""They tell of the runs, and hold no day's data."""


def nearest(name: object, known: Collection[str]) -> str:
    """A hint for a name that is not among the known ones."""
    if close := get_close_matches(str(name), known, n=3, cutoff=0.5):
        return f"did you mean {' or '.join(map(repr, close))}?"
    return f"choose from {', '.join(sorted(known))}"


class UserCheck(Section):
    table: str
    expectation: str
    arguments: dict[str, Any] = Field(default_factory=dict)
    blocking: bool = False

    @field_validator("table")
    @classmethod
    def must_be_a_checked_table(cls, name: str) -> str:
        tables = {path.stem for path in CONTRACTS.glob("*.yaml")} - {*UNCHECKED_TABLES}
        if name not in tables:
            raise ValueError(f"'{name}' is no table that can be checked; {nearest(name, tables)}")
        return name
