"""Working out a text log's `log_format` from what its fields look like."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

from pipeline.ingest.formats.log_formats import IN_QUOTES, SHAPES
from pipeline.ingest.formats.looks import ADDRESSES, COOKIES, CREDENTIALS

FIELD = re.compile(
    r"([ \t|]*(?:[a-z_]{1,24}=(?![= ]|$))?)"
    rf'(?:"({IN_QUOTES})"|\[([^\[\]]*)\](?![^ \t])|\(([^()"]*)\)(?![^ \t])'
    r'|([^ \t]+(?:(?:(?<=,) | : )[^ \t"]+)*))'
)
ENCLOSURES = {2: '"{}"', 3: "[{}]", 4: "({})", 5: "{}"}
"""Of each group of FIELD."""
UNKNOWN = "other"
AGENT, REFERRER, FORWARDED = "http_user_agent", "http_referer", "http_x_forwarded_for"
NO_SITES = "local|localdomain|internal|svc|lan|sock|php|html?|css|js|png|jpe?g|gif|ico|txt"
# Each variable with what its values look like. The first that fits counts.
LOOKS = {
    "time_local": SHAPES["time_local"],
    "time_iso8601": SHAPES["time_iso8601"],
    "request": r"[A-Z]{3,10} (?:/|\*|https?://).*",
    "request_method": "GET|POST|HEAD|PUT|DELETE|OPTIONS|PATCH",
    "number": r"-?[0-9]+(?:\.[0-9]+)?",
    FORWARDED: ADDRESSES,
    # Browsers end even a bare origin in a slash, which a proxy's upstream lacks.
    REFERRER: r"[a-z][a-z-]*://[^/ ]+/.*",
    "http_cookie": COOKIES,
    "sent_http_content_type": r"(?:text|image|application|font|video|audio)/[\w.+-]+(?:;.*)?",
    AGENT: r"(?!HTTP/|TLS|SSL)(?:[A-Za-z][\w .!-]*/v?[0-9]+\.[0-9].*|.*(?i:bot\b|spider|crawl).*)",
    "host": rf"(?:[\w-]+\.)+(?!(?:{NO_SITES})\b)[a-z]{{2,}}(?::[0-9]+)?",
    "secret": rf"{CREDENTIALS}|[^@ ]+@[^@ ]+|(?=.*[0-9])[\w+/=.%-]{{12,}}",
}
LOOK = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in LOOKS.items()))
WITH_PORT = re.compile(r"([0-9.]+|\[.*\]):[0-9]+")
CLIENT_NAME = re.compile(r"[\w.+/=-]+:?")
"""A looked-up or hashed address, or a socket."""
MOST_LINES = 100
LONGEST_VALUE = 300
FEWEST_TO_BE_SURE = 5
"""Scanners send any header, so fewer lines cannot take a field from its usual place."""


@dataclass(eq=False)
class Column:
    before: str
    enclosure: str
    """Like "{}" with its quotes."""
    values: Sequence[str]
    variable: str = UNKNOWN

    def __post_init__(self) -> None:
        looks = Counter(
            _look_of(value[:LONGEST_VALUE]) for value in self.values if value not in ("", "-")
        )
        [(look, self.count)] = looks.most_common(1) or [("", 0)]
        self.look = look if 2 * self.count > looks.total() else ""
        self.is_empty, self.is_quoted = not looks, '"' in self.enclosure
        self.is_mostly = 2 * self.count > len(self.values)

    @property
    def is_header(self) -> bool:
        """Unlike a peer's address, a header is enclosed, or at times absent or a list."""
        is_uneven = any(value == "-" or "," in value for value in self.values)
        return self.enclosure != "{}" or is_uneven

    def variety(self) -> int:
        return len(set(self.values))

    def may_be(self, variable: str) -> bool:
        """Whether it can be what usually stands in its place."""
        is_other = self.look not in ("", variable) and self.is_mostly
        is_free = self.variable == UNKNOWN and self.is_quoted
        return is_free and not (is_other and self.count >= FEWEST_TO_BE_SURE)


@dataclass(frozen=True)
class Layout:
    log_format: str
    """Of variables, quotes, spaces and labels. It holds no value from the log."""
    doubt: str
    """Empty if every field looks like what it is taken for."""


@lru_cache(maxsize=1 << 14)
def _look_of(value: str) -> str:
    found = LOOK.fullmatch(value)
    return (found and found.lastgroup) or ""


def layout_of(lines: Sequence[str]) -> Layout | None:
    """Of the commonest shape among the lines; None unless that has a time and a request."""
    # From all over, as one caller may have written the first lines.
    columns = _columns(lines[:: 1 + len(lines) // MOST_LINES])
    time = next(iter(_free(columns, "time_local") + _free(columns, "time_iso8601")), None)
    request = next(iter(_free(columns, "request")), None)
    if time and time.look == "time_local" and not request:
        request = next((each for each in columns[columns.index(time) :] if each.is_quoted), None)
    if not (time and request):
        return None
    time.variable, request.variable = time.look, "request"
    at = columns.index(request)
    doubts = [
        None if time.enclosure == "[{}]" else "the time is not in brackets",
        _name_status(columns[at + 1 :], columns[:at]),
        _name_client([each for each in columns[:at] if each is not time], columns.index(time)),
        _name_agent(columns, columns[at + 1 :]),
        _name_referrer(columns, columns[at + 1 :]),
    ]
    _name_the_rest(columns)
    return Layout(_log_format(columns), ", and ".join(filter(None, doubts)))


def _columns(lines: Sequence[str]) -> list[Column]:
    by_shape: dict[tuple[tuple[str, str], ...], list[list[str]]] = {}
    for line in lines:
        found = [(each, each.lastindex or 0) for each in FIELD.finditer(line)]
        shape = tuple((each[1], ENCLOSURES[group]) for each, group in found)
        by_shape.setdefault(shape, []).append([each[group] for each, group in found])
    shape, rows = max(by_shape.items(), key=lambda entry: len(entry[1]), default=((), []))
    values = zip(*rows, strict=True)
    return [Column(*form, column) for form, column in zip(shape, values, strict=True)]


def _name_status(after: Sequence[Column], before: Sequence[Column]) -> str | None:
    def is_status(column: Column) -> bool:
        fits = sum(bool(re.fullmatch("[0-5][0-9][0-9]|-", value)) for value in column.values)
        return column.variable == UNKNOWN and 2 * fits > len(column.values)

    if after and is_status(after[0]):
        after[0].variable = "status"
        if (
            len(after) > 1
            and not after[1].is_quoted
            and (after[1].look == "number" or after[1].is_empty)
        ):
            after[1].variable = "bytes_sent"
        return None
    if found := next((each for each in (*after, *before) if is_status(each) and each.count), None):
        found.variable = "status"
    return "no status follows the request"


def _name_client(columns: Sequence[Column], count_before_time: int) -> str | None:
    """`columns` are those before the request."""
    usual = {3: 0, 4: 1}.get(count_before_time)
    if usual is not None:
        # A user's name may look like anything.
        columns[count_before_time - 1].variable = "remote_user"
    addresses = _free(columns, FORWARDED)
    # Beside the server's address, the client's is the one that varies.
    peers = [each for each in addresses if not each.is_header] or addresses
    client = max(reversed(peers), key=Column.variety, default=None)
    if not client and usual is not None and CLIENT_NAME.fullmatch(columns[usual].values[0]):
        client = columns[usual]
    if client is None:
        return "no field before the request looks like the client's address"
    client.variable = "remote_addr"
    has_port = WITH_PORT.fullmatch(client.values[0])
    client.enclosure = client.enclosure.format("{}:$remote_port" if has_port else "{}")
    if usual and columns[usual] is client and columns[0].enclosure == "{}":
        columns[0].variable = "host"
    return None


def _free(columns: Sequence[Column], look: str) -> list[Column]:
    return [each for each in columns if each.look == look and each.variable == UNKNOWN]


def _name_agent(columns: Sequence[Column], tail: Sequence[Column]) -> str | None:
    """The quoted field that looks most like one; else the second after the request."""
    alike = _free(columns, AGENT)
    usual = [each for each in tail if each.is_quoted and each.variable == UNKNOWN][1:2]
    if quoted := [each for each in alike if each.is_quoted]:
        max(quoted, key=lambda each: each.count).variable = AGENT
    elif bare := [each for each in alike if "Mozilla/" in "".join(each.values)]:
        bare[0].variable, bare[0].enclosure = AGENT, '"{}"'
        return "the user agent is not in quotes, so its end cannot be told"
    elif usual and usual[0].may_be(AGENT):
        usual[0].variable = AGENT
    return None


def _name_referrer(columns: Sequence[Column], tail: Sequence[Column]) -> str | None:
    """The field that looks like one; else one before the agent that tells nothing."""
    ahead = list(takewhile(lambda each: each.variable != AGENT, tail))
    has_agent = len(ahead) < len(tail)
    blank = [each for each in ahead if each.may_be(REFERRER)]
    blank = sorted(blank, key=lambda each: each.is_empty)[::-1] if has_agent else blank[:1]
    for found in [*_free([*reversed(ahead), *columns], REFERRER), *blank][:1]:
        found.variable = REFERRER
        if has_agent and blank and found not in ahead and found.count == len(found.values):
            return "the referrer's usual place is empty, and another field always holds a URL"
    return None


def _name_the_rest(columns: Sequence[Column]) -> None:
    has_host = any(each.variable == "host" for each in columns)
    hosts = [each for each in _free(columns, "host") if each.is_mostly and not has_host]
    # An address with a port is an upstream's.
    hops = [each for each in _free(columns, FORWARDED) if not WITH_PORT.fullmatch(max(each.values))]
    hops.sort(key=Column.variety, reverse=True)
    others = (
        _free(columns, look) for look in ("http_cookie", "sent_http_content_type", "request_method")
    )
    for found in (hosts, hops, *others):
        for column in found[:1]:
            column.variable = column.look


def _log_format(columns: list[Column]) -> str:
    """What follows the last field in use is left to vary."""
    has_agent = any(each.variable == AGENT for each in columns)
    kept = list(columns)
    while kept[-1].variable == UNKNOWN and (has_agent or not kept[-1].is_quoted):
        kept.pop()
    text = "".join(each.before + each.enclosure.format(f"${each.variable}") for each in kept)
    ends_open = kept[-1].enclosure == "{}" and kept[-1].variable != "bytes_sent"
    if ends_open and len(kept) < len(columns):
        text += f"{columns[len(kept)].before[:1]}$further_fields"
    return text
