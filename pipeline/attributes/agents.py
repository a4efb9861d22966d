"""Browser, system and device, under the same names from a user agent as from a tracker."""

import re
from functools import lru_cache

import ua_parser

PARTS = ("browser", "system", "device", "brand")
LONGEST_AGENT = 512
# These make most agents distinct, and no rule of the parser reads them.
BUILD_NUMBER = re.compile(r"(?<=[/.])[0-9]{4,}")
TABLET = re.compile(r"iPad|Tablet(?! PC)|Kindle|Silk/|PlayBook|^(?!.*(Mobi|Opera Mini)).*Android")
PHONE = re.compile(r"Mobi|iPhone|iPod|Windows Phone|BlackBerry|Opera Mini|Symbian|J2ME")
# Trackers name a browser alike on every device, and the device is an attribute of its own.
EDITION = re.compile(r"^Mobile | (Mobile|iOS|for Android)\b", re.IGNORECASE)
SYNONYMS: dict[str, dict[str, tuple[str, ...]]] = {
    "browser": {
        "Android WebView": ("chrome webview", "android webview"),
        "Safari WebView": ("safari ui/wkwebview", "safari (in-app)"),
        "Internet Explorer": ("ie", "msie"),
        "Edge": ("microsoft edge",),
        "Chrome": ("google chrome",),
        "Firefox": ("mozilla firefox",),
        "Safari": (),
        "Opera": (),
        "Samsung Internet": ("samsung browser",),
        "Yandex Browser": ("yabrowser",),
        "Android Browser": ("android",),
        "Other": ("<other>",),
    },
    "system": {
        "Mac OS X": ("macintosh", "macos", "mac os", "mac", "os x"),
        "Chrome OS": ("chromeos", "chromium os"),
        "Linux": ("gnu/linux", "ubuntu", "debian", "fedora", "linux mint", "arch linux"),
        "iOS": ("ipados",),
        "Android": (),
        "Windows": (),
        "Other": ("<other>",),
    },
    "device": {
        "phone": ("mobile", "smartphone", "mobile phone"),
        "desktop": ("computer", "pc", "laptop"),
        "tablet": (),
    },
    "brand": {"Xiaomi": ()},
}
_USUAL = {
    (part, spelling): name
    for part, names in SYNONYMS.items()
    for name, others in names.items()
    for spelling in (name.lower(), *others)
}


def agent_parts(agent: str | None) -> tuple[str | None, ...]:
    if agent is None:
        return (None,) * len(PARTS)
    return _parsed(BUILD_NUMBER.sub("0000", agent[:LONGEST_AGENT]))


def usual_name(part: str, name: str) -> str:
    """The one name for a browser, system, device or brand that sources spell in several ways."""
    name = EDITION.sub("", name) if part == "browser" else name
    return _USUAL.get((part, name.lower()), name)


# Most of a day's agents were there the day before.
@lru_cache(maxsize=2**16)
def _parsed(agent: str) -> tuple[str | None, ...]:
    device = "tablet" if TABLET.search(agent) else "phone" if PHONE.search(agent) else "desktop"
    browser, system = ua_parser.parse_user_agent(agent), ua_parser.parse_os(agent)
    # The list of devices is by far the longest, and says nothing of desktops.
    model = None if device == "desktop" else ua_parser.parse_device(agent)
    brand = model.brand if model else None
    return (
        usual_name("browser", browser.family) if browser else "Other",
        usual_name("system", system.family) if system else "Other",
        device,
        None if not brand or brand.startswith("Generic") else usual_name("brand", brand),
    )
