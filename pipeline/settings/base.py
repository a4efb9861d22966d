"""What all sections of the settings have in common."""

from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                nearest = get_close_matches(key.lower(), cls.model_fields, n=1, cutoff=0.5)
                known = ", ".join(cls.model_fields)
                hint = f"did you mean '{nearest[0]}'?" if nearest else f"known keys: {known}"
                raise ValueError(f"unknown key '{key}'; {hint}")
        return given
