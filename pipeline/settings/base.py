"""What all sections of the settings have in common."""

from difflib import get_close_matches
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


def _as_network(given: Any) -> IPv4Network | IPv6Network:
    return ip_network(str(given), strict=False)


# One value may stand for a list of one.
Texts = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
Network = Annotated[IPv4Network | IPv6Network, BeforeValidator(_as_network)]
Networks = Annotated[tuple[Network, ...], BeforeValidator(_as_list)]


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
