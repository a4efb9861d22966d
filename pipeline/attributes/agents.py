"""Browser, system and device, from the user agent."""

import re
from functools import lru_cache

import pyarrow.compute as pc
import ua_parser

from pipeline.attributes.columns import CodedText, labelled

PARTS = ("browser", "system", "device", "brand")
LONGEST_AGENT = 512
# These make most agents distinct, and no rule of the parser reads them.
BUILD_NUMBER = r"([/.])\d{4,}"
TABLET = re.compile(r"iPad|Tablet(?! PC)|Kindle|Silk/|PlayBook|^(?!.*(Mobi|Opera Mini)).*Android")
PHONE = re.compile(r"Mobi|iPhone|iPod|Windows Phone|BlackBerry|Opera Mini|Symbian|J2ME")


def agent_attributes(agents: CodedText) -> dict[str, CodedText]:
    starts = pc.utf8_slice_codeunits(agents.dictionary, 0, LONGEST_AGENT)
    alike = labelled(agents.indices, pc.replace_substring_regex(starts, BUILD_NUMBER, r"\10000"))
    parsed = [_parts(agent) for agent in alike.dictionary.to_pylist()]
    return {
        name: labelled(alike.indices, [parts[place] for parts in parsed])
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
