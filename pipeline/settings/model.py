"""Settings of the attributes, the patterns and the models."""

import math
from typing import Literal

from pydantic import Field, field_validator

from pipeline.settings.base import Section, Texts

LONGEST_LOOK_BACK = 28
USUAL_WINDOW_DAYS = 28
LONGEST_WINDOW_DAYS = 91
"""In calendar days: how far a window may grow for a rare goal or a small site."""


class AttributeSettings(Section):
    holidays: str | None = None
    sections: dict[str, str] = Field(default_factory=dict)
    own_hosts: Texts = ()
    numbers: Texts = ()
    history_days: int = Field(LONGEST_LOOK_BACK, ge=0, le=LONGEST_LOOK_BACK)

    @field_validator("holidays")
    @classmethod
    def must_have_a_calendar(cls, place: str | None) -> str | None:
        if place is None:
            return None
        import holidays

        country, _, region = place.upper().partition("-")
        try:
            holidays.country_holidays(country, subdiv=region or None)
        except NotImplementedError:
            raise ValueError(f"no holidays are known for '{place}'; write NL or US-CA") from None
        return place.upper()


class ModelSettings(Section):
    window_days: int = Field(5, ge=1, le=365)
    decay: float = Field(1.0, gt=0, le=1)
    sample_size: int = Field(30_000, ge=100, le=200_000)
    balance_ratio: float = Field(1.0, ge=0.1, le=10)
    pattern_count: int = Field(1000, ge=1, le=100_000)
    shortening: Literal["best", "random"] = "best"
    augmented_coverage: int = Field(1, ge=1, le=16)
    pattern_only_coverage: int = Field(4, ge=1, le=16)
    ignore: Texts = ()

    @property
    def reservoir_size(self) -> int:
        """How many landings of each class a day must keep to serve any window."""
        return math.ceil(self.sample_size / min(1.0, self.balance_ratio))
