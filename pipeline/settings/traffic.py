"""Settings that give requests their meaning. They apply to stored history, without the logs."""

from ipaddress import IPv4Network, IPv6Network, ip_network

from pydantic import Field, field_validator

from pipeline.settings.base import Section


class PageSettings(Section):
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()


class SessionSettings(Section):
    gap_minutes: int = Field(30, ge=1, le=720)
    drop_unmarked_prefetches: bool = True


class GoalSettings(Section):
    landing: tuple[str, ...] = Field(("*",), min_length=1)
    ignore: tuple[str, ...] = ("/cookie*",)
    reach: tuple[str, ...] = Field(("*",), min_length=1)


class BotSettings(Section):
    by_behaviour: bool = True
    networks: tuple[IPv4Network | IPv6Network, ...] = ()
    agents: tuple[str, ...] = ()
    referrers: tuple[str, ...] = ()

    @field_validator("networks", mode="before")
    @classmethod
    def parse_networks(cls, given: object) -> object:
        if not isinstance(given, list | tuple):
            return given
        networks = [ip_network(str(text), strict=False) for text in given]
        for network in networks:
            # Stored pseudonyms are matched by listing the network's members, 65,536 at most.
            if network.version == 6 and not any(
                0 <= stored - network.prefixlen <= 16 for stored in (32, 64, 128)
            ):
                raise ValueError(f"{network}: use a prefix of 16 to 32, 48 to 64, or 112 to 128")
        return networks
