"""The attributes that a landing's first request decides. Each is a plain function of a few texts.

The daily job calls a function once for each distinct input, and scoring calls it for one request.
What the visitor did before is in sql/features/.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial
from typing import Any, NamedTuple

from pipeline.attributes.agents import PARTS, agent_parts
from pipeline.attributes.channels import campaign_tags, channel
from pipeline.attributes.fields import field_reading
from pipeline.attributes.names import HISTORY
from pipeline.attributes.referrers import OwnDomains, referrer_parts
from pipeline.attributes.sites import domain_of
from pipeline.attributes.times import clock
from pipeline.settings import Settings
from pipeline.warehouse.page_rules import PageRules

FOLDER = re.compile("/[^/?]+(?=/)")
REMEMBERED_INPUTS = 2**14


class Rule(NamedTuple):
    makes: tuple[str, ...]
    function: Callable[..., tuple[str | None, ...]]
    """Gives a value for each name in `makes`. An empty text is no value."""
    reads: tuple[str, ...]
    """Columns of `sessions`, or `quarter_hour`. The rule of a further field reads that field."""


class Rules:
    def __init__(self, settings: Settings, guessed_domains: Iterable[str] = ()) -> None:
        self._settings, self.pages = settings, PageRules(settings)
        named = set(map(domain_of, settings.attributes.own_hosts))
        own, place = OwnDomains(named, set(guessed_domains)), settings.attributes.holidays
        self.channel = Rule(
            ("channel",),
            partial(channel, own),
            ("referrer", "host", "campaign_source", "campaign_medium", "click_tag"),
        )
        self.standard = (
            Rule(
                ("day_phase", "hour", "weekend", *(["holiday"] if place else [])),
                partial(clock, settings.zone, place),
                ("quarter_hour",),
            ),
            Rule(("host", "entry_page", "entry_folder"), self._entry, ("host", "entry_page")),
            Rule(PARTS, agent_parts, ("user_agent",)),
            Rule(
                ("referrer_kind", "referrer", "referrer_path"),
                partial(referrer_parts, own),
                ("referrer", "host"),
            ),
            Rule(
                ("campaign_source", "campaign_medium", "campaign"),
                campaign_tags,
                ("campaign_source", "campaign_medium", "campaign_name"),
            ),
            self.channel,
            Rule(("network",), as_given, ("network",)),
        )
        self.columns = {name for rule in self.standard for name in rule.reads} - {"quarter_hour"}
        """Those of `sessions` that the standard rules read."""
        self._remembered = [(_remembering(rule), rule.reads) for rule in self.standard]
        self._remembered_field = lru_cache(REMEMBERED_INPUTS)(
            lambda field, text: _values(self.of_field(field), text)
        )

    def of_field(self, field: str) -> Rule:
        """Its values replace those of the user agent and of fields earlier in the alphabet."""
        taken = {*HISTORY, *(name for rule in self.standard for name in rule.makes)} - set(PARTS)
        names, reading = field_reading(field, self._settings.attributes)
        return Rule(
            tuple(f"source_{name}" if name in taken else name for name in names),
            lambda text: (None,) * len(names) if text is None else reading(text),
            (field,),
        )

    def describe(self, request: Mapping[str, Any], fields: Mapping[str, str]) -> dict[str, str]:
        """One request's attributes, less those that have no value."""
        values: dict[str, str] = {}
        for function, reads in self._remembered:
            values |= function(*map(request.get, reads))
        for field in sorted(fields):
            values |= self._remembered_field(field, fields[field])
        return values

    def _entry(self, host: str | None, page: str) -> tuple[str | None, ...]:
        folder = FOLDER.match(page)
        return host, self.pages.group(page, host), folder and folder[0]


def as_given(*texts: str | None) -> tuple[str | None, ...]:
    """For columns that hold no empty text. The daily job passes them on without a call."""
    return texts


def _values(rule: Rule, *inputs: Any) -> dict[str, str]:
    made = zip(rule.makes, rule.function(*inputs), strict=True)
    return {name: value for name, value in made if value}


def _remembering(rule: Rule) -> Callable[..., dict[str, str]]:
    return lru_cache(REMEMBERED_INPUTS)(partial(_values, rule))
