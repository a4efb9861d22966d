"""Settings that give requests their meaning. They apply to stored history, without the logs."""

from pydantic import Field, field_validator

from pipeline.settings.base import Networks, Section, Texts


class PageSettings(Section):
    include: Texts = ()
    exclude: Texts = ()
    groups: Texts = ()


class SessionSettings(Section):
    gap_minutes: int = Field(30, ge=1, le=720)
    drop_unmarked_prefetches: bool = True


class BotSettings(Section):
    by_behaviour: bool = True
    networks: Networks = ()
    agents: Texts = ()
    referrers: Texts = ()

    @field_validator("networks")
    @classmethod
    def must_be_matchable(cls, networks: Networks) -> Networks:
        for network in networks:
            # Stored pseudonyms are matched by listing the network's members, 65,536 at most.
            if network.version == 6 and not any(
                0 <= stored - network.prefixlen <= 16 for stored in (32, 64, 128)
            ):
                raise ValueError(f"{network}: use a prefix of 16 to 32, 48 to 64, or 112 to 128")
        return networks
