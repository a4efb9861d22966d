"""Items, the conditions that patterns are made of: as text, as SQL and in plain words.

An item is `device=phone`, or for an attribute that is a number, `roinbh in [10, 25)`. The
landings that have no value are `device=(missing)`, and those that have any of several values are
`device in ["phone", "tablet"]`. All but those with one value are `device is not phone`.
"""

import json
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise

from pipeline.attributes.names import HISTORY, NUMBER, PREFIX
from pipeline.warehouse.database import literal

Row = Mapping[str, str | None]
"""One landing's attributes, by name. One that is left out is missing."""

MISSING = "(missing)"
RANGE = re.compile(r"(\w+) in \[(\S+), (\S+)\)")
GROUP = re.compile(r'\w+ in (\[".*"\])')
OTHER_THAN = re.compile(r"(\w+) is not (.*)", re.DOTALL)
COUNT = re.compile(r"(\d+)(?:-(\d+)|(\+))?")
NOUNS = {
    "day_phase": "time of day",
    "system": "operating system",
    "brand": "device brand",
    "referrer_kind": "kind of referrer",
    "referrer": "referring site",
    "referrer_path": "referring path",
    "earlier_clicks": "earlier visits with a click",
    "last_visit": "outcome of the last visit",
    "last_visit_pages": "pages in the last visit",
    "earlier_pages": "pages in earlier visits",
    "last_exit": "page on which the last visit ended",
    "last_host": "host of the last visit",
    "time_away": "time since the last visit",
    "hour": "hour of the day",
    "first_channel": "channel of the first visit",
    "last_channel": "channel of the last visit",
    "basket": "basket of an earlier visit",
    "goal_met": "earlier visits that met the goal",
    "goal_last_met": "visit that last met the goal",
}
PHRASES = {
    "day_phase": "in the {}",
    "day_phase=night": "at night",
    "weekend=yes": "at the weekend",
    "weekend=no": "on a weekday",
    "holiday=yes": "on a public holiday",
    "holiday=no": "not on a public holiday",
    "host": "on {}",
    "entry_page": "landing on {}",
    "browser": "using {}",
    "system": "on {}",
    "device": "on a {}",
    "brand": "on a device by {}",
    "referrer_kind=direct": "with no referrer",
    "referrer_kind=search": "from a search engine",
    "referrer_kind=social": "from a social network",
    "referrer_kind=internal": "from this site itself",
    "referrer_kind=other": "from another site",
    "referrer": "from {}",
    "network": "from the network {}",
    "country": "in {}",
    "city": "in {}",
    "campaign": "from the campaign {}",
    "earlier_visits": "with {} earlier visits",
    "earlier_visits=0": "on their first visit",
    "earlier_visits=1+": "who came before",
    "earlier_visits=1": "on their second visit",
    "earlier_clicks": "who clicked on {} of their earlier visits",
    "earlier_clicks=none": "who came before and never clicked",
    "earlier_pages": "who saw {} pages in earlier visits",
    "last_exit": "whose last visit ended on {}",
    "last_host": "whose last visit began on {}",
    "entry_folder": "landing under {}",
    "last_visit=clicked": "who clicked on their last visit",
    "last_visit=left": "who did not click on their last visit",
    "last_visit_pages": "who saw {} pages on their last visit",
    "last_visit_pages=1": "who saw one page on their last visit",
    "time_away": "back after {}",
    "hour": "in the hour from {}:00",
    "channel": "from {}",
    "channel=direct": "coming directly",
    "channel=social": "from unpaid social media",
    "channel=paid social": "from paid social media",
    "channel=ai": "from an AI assistant",
    "channel=referral": "from a link on another site",
    "channel=internal": "from within the site",
    "channel=other": "from another campaign",
    "first_channel": "whose first visit's channel was {}",
    "last_channel": "whose last visit's channel was {}",
    "earlier_purchases=1": "who bought once before",
    "earlier_purchases=2+": "who bought more than once before",
    "basket=abandoned": "who left a basket behind",
    "basket=abandoned at checkout": "who left a basket at the checkout",
    "goal_met": "who met the goal {} before",
    "goal_last_met": "who last met the goal {}",
}
# What a missing value says. The rest of a visitor's history is missing on the first visit.
ABSENCES = dict.fromkeys(HISTORY, "with no earlier visit") | {
    "last_host": "with no known host of an earlier visit",
    "earlier_purchases": "who have not bought before",
    "basket": "with no abandoned basket",
    "goal_met": "who have not met the goal before",
    "goal_last_met": "who have not met the goal before",
    "entry_folder": "landing outside any folder",
    "brand": "on a device of no known brand",
}


def missing_item(attribute: str) -> str:
    return f"{attribute}={MISSING}"


def range_item(attribute: str, low: float, high: float) -> str:
    return f"{attribute} in [{low:.15g}, {high:.15g})"


def group_item(attribute: str, values: Iterable[str]) -> str:
    return f"{attribute} in {json.dumps(list(values), ensure_ascii=False)}"


def other_than_item(attribute: str, value: str) -> str:
    return f"{attribute} is not {value}"


def values_in(item: str) -> list[str]:
    """Those of a group; none for any other item."""
    return json.loads(group[1]) if (group := GROUP.fullmatch(item)) else []


def attribute_of(item: str) -> str:
    return re.split("[= ]", item, maxsplit=1)[0]


def in_words(name: str) -> str:
    """An item as a phrase ("on a phone"), or an attribute or its column as a noun."""
    if span := RANGE.fullmatch(name):
        low, high = (f"{float(end):,.15g}" for end in span.groups()[1:])
        extent = {"-inf": f"under {high}"}.get(low) or {"inf": f"{low} or more"}.get(high)
        return f"with {in_words(span[1])} {extent or f'from {low} to under {high}'}"
    if other := OTHER_THAN.fullmatch(name):
        return f"with any {in_words(other[1])} but {other[2]}"
    if values := values_in(name):
        return _group_in_words(attribute_of(name), values)
    attribute, is_item, value = name.removeprefix(PREFIX).partition("=")
    noun = NOUNS.get(attribute, attribute.replace("_", " "))
    if not is_item:
        return noun
    if value == MISSING:
        return ABSENCES.get(attribute, f"with no {noun}")
    return PHRASES.get(name) or PHRASES.get(attribute, f"with {noun} {{}}").format(value)


def _group_in_words(attribute: str, values: Sequence[str]) -> str:
    """Counts that adjoin, like 2, 3-4 and 5+, are told as one."""
    counts = sorted(filter(None, map(COUNT.fullmatch, values)), key=lambda one: int(one[1]))
    adjoin = all(int(low[2] or low[1]) + 1 == int(high[1]) for low, high in pairwise(counts))
    if len(counts) == len(values) and adjoin:
        start, end, is_open = counts[-1].groups()
        return in_words(f"{attribute}={counts[0][1]}{is_open or f'-{end or start}'}")
    if any(f"{attribute}={value}" in PHRASES for value in values):
        return " or ".join(in_words(f"{attribute}={value}") for value in values)
    return in_words(f"{attribute}={', '.join(values[:-1])} or {values[-1]}")


def item_test(item: str) -> Callable[[Row], bool]:
    """Whether the item holds of one landing."""
    name = attribute_of(item)
    if values := values_in(item):
        return lambda row: row.get(name) in values
    if other := OTHER_THAN.fullmatch(item):
        return lambda row: row.get(name) != other[2]
    if not (span := RANGE.fullmatch(item)):
        value = None if item == missing_item(name) else item.partition("=")[2]
        return lambda row: row.get(name) == value
    low, high = map(float, span.groups()[1:])
    return lambda row: bool(
        (text := row.get(name)) and re.match(NUMBER, text) and low <= float(text) < high
    )


def sql_condition(items: Iterable[str]) -> str:
    """The condition on `landings` that all the items hold."""
    return " and ".join(map(_condition, items))


def _condition(item: str) -> str:
    column = PREFIX + re.sub(r"\W", "_", attribute_of(item))
    if item == missing_item(attribute_of(item)):
        return f"{column} is null"
    if values := values_in(item):
        return f"{column} in ({', '.join(map(literal, values))})"
    if other := OTHER_THAN.fullmatch(item):
        return f"{column} is distinct from {literal(other[2])}"
    if not (span := RANGE.fullmatch(item)):
        return f"{column} = {literal(item.partition('=')[2])}"
    ends = zip((">=", "<"), map(float, span.groups()[1:]), strict=True)
    return " and ".join(
        f"try_cast({column} as double) {sign} {end!r}" for sign, end in ends if math.isfinite(end)
    )
