"""Browser, system and device, from the user agent."""

import re
from functools import lru_cache

import ua_parser

from pipeline.attributes.columns import Coded, labelled

PARTS = ("browser", "system", "device", "brand")
LONGEST_AGENT = 512
TABLET = re.compile(r"iPad|Tablet(?! PC)|Kindle|Silk/|PlayBook|^(?!.*(Mobi|Opera Mini)).*Android")
PHONE = re.compile(r"Mobi|iPhone|iPod|Windows Phone|BlackBerry|Opera Mini|Symbian|J2ME")


def agent_attributes(agents: Coded) -> dict[str, Coded]:
    parsed = [_parts(agent[:LONGEST_AGENT]) for agent in agents.dictionary.to_pylist()]
    return {
        name: labelled(agents.indices, [parts[place] for parts in parsed])
        for place, name in enumerate(PARTS)
    }


# Most of a day's agents were there the day before.
@lru_cache(maxsize=2**16)
def _parts(agent: str) -> tuple[str | None, ...]:
    device = "tablet" if TABLET.search(agent) else "phone" if PHONE.search(agent) else "desktop"
    browser, system = ua_parser.parse_user_agent(agent), ua_parser.parse_os(agent)
    # The list of devices is by far the longest, and says nothing of desktops.
    model = None if device == "desktop" else ua_parser.parse_device(agent)
    brand = model.brand if model else None
    return (
        browser.family if browser else "Other",
        system.family if system else "Other",
        device,
        None if not brand or brand.startswith("Generic") else brand,
    )
