"""Working out a text log's `log_format` from what its fields look like."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from pipeline.ingest.formats.log_formats import IN_QUOTES, SHAPES
from pipeline.ingest.formats.values import ADDRESSES, COOKIES, CREDENTIALS

FIELD = re.compile(
    r"([ \t]*(?:[a-z_]{1,24}=(?![= ]|$))?)"
    rf'(?:"({IN_QUOTES})"|\[([^\[\]]*)\](?![^ \t])|([^ \t]+(?:(?:(?<=,) | : )[^ \t"]+)*))'
)
UNKNOWN = "other"
AGENT, REFERRER, FORWARDED = "http_user_agent", "http_referer", "http_x_forwarded_for"
NO_SITES = "local|localdomain|internal|svc|lan|php|html?|sock"
# Each variable with what its values look like. The first that fits counts.
LOOKS = {
    "time_local": SHAPES["time_local"],
    "time_iso8601": SHAPES["time_iso8601"],
    "request": r"[A-Z]{3,10} (?:/|\*|https?://).*",
    "number": r"-?[0-9]+(?:\.[0-9]+)?",
    FORWARDED: ADDRESSES,
    # Browsers end even a bare origin in a slash, which a proxy's upstream lacks.
    REFERRER: r"[a-z][a-z-]*://[^/ ]+/.*",
    "http_cookie": COOKIES,
    "sent_http_content_type": r"(?:text|image|application|font|video|audio)/[\w.+-]+(?:;.*)?",
    AGENT: r"(?!HTTP/|TLS|SSL)(?:[A-Za-z][\w .!-]*/v?[0-9]+\.[0-9].*|.*(?i:bot\b|spider|crawl).*)",
    "host": rf"(?i:(?:[\w-]+\.)+(?!(?:{NO_SITES})\b)[a-z]{{2,}})(?::[0-9]+)?",
    "secret": rf"{CREDENTIALS}|[^@ ]+@[^@ ]+|(?=.*[0-9])[\w+/=.%-]{{12,}}",
}
LOOK = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in LOOKS.items()))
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

    def may_be(self, variable: str) -> bool:
        """Whether it can be what usually stands in its place."""
        is_other = self.look not in ("", variable) and self.is_mostly
        is_free = self.variable == UNKNOWN and self.is_quoted
        return is_free and not (is_other and self.count >= FEWEST_TO_BE_SURE)


@dataclass(frozen=True)
class Layout:
    log_format: str
    """Of variables, quotes, spaces and labels. It holds no value from the log."""
    doubt: str | None


@lru_cache(maxsize=1 << 14)
def _look_of(value: str) -> str:
    found = LOOK.fullmatch(value)
    return (found and found.lastgroup) or ""


def layout_of(lines: Sequence[str]) -> Layout | None:
    """Of the commonest shape among the lines; None unless that has a time and a request."""
    columns = _columns(lines)
    time = _first(columns, "time_local") or _first(columns, "time_iso8601")
    request = _first(columns, "request")
    if time and time.look == "time_local" and not request:
        request = next((each for each in columns[columns.index(time) :] if each.is_quoted), None)
    if not (time and request):
        return None
    time.variable, request.variable = time.look, "request"
    at = columns.index(request)
    doubts = [
        None if time.enclosure == "[{}]" and time.look == "time_local" else "the time is unusual",
        _name_status(columns[at + 1 :], columns[:at]),
        _name_client([each for each in columns[:at] if each is not time], columns.index(time)),
        _name_headers(columns, at),
    ]
    return Layout(_log_format(columns), next(filter(None, doubts), None))


def _columns(lines: Sequence[str]) -> list[Column]:
    by_shape: dict[tuple[tuple[str, str], ...], list[list[str]]] = {}
    for line in lines:
        found = list(FIELD.finditer(line))
        shape = tuple(
            (each[1], ('"{}"', "[{}]", "{}")[(each.lastindex or 4) - 2]) for each in found
        )
        by_shape.setdefault(shape, []).append([each[each.lastindex or 4] for each in found])
    shape, rows = max(by_shape.items(), key=lambda entry: len(entry[1]), default=((), []))
    values = zip(*rows, strict=True)
    return [Column(*form, column) for form, column in zip(shape, values, strict=True)]


def _first(columns: Sequence[Column], look: str) -> Column | None:
    return next((each for each in columns if each.look == look and each.variable == UNKNOWN), None)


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
    addresses = [each for each in columns if each.look == FORWARDED and each.variable == UNKNOWN]
    # Beside a server's or a proxy's address, the client's is the one that varies.
    client = max(reversed(addresses), key=lambda each: len(set(each.values)), default=None)
    if client is None and usual is not None:
        client = columns[usual]
    if client is None:
        return "no field before the request looks like the client's address"
    client.variable = "remote_addr"
    has_port = re.fullmatch(r"([0-9.]+|\[.*\]):[0-9]+", client.values[0])
    client.enclosure = client.enclosure.format("{}:$remote_port" if has_port else "{}")
    if usual and columns[usual] is client and columns[0].enclosure == "{}":
        columns[0].variable = "host"
    return None


def _name_headers(columns: Sequence[Column], request_at: int) -> str | None:
    tail = columns[request_at + 1 :]
    quoted = [each for each in tail if each.is_quoted and each.variable == UNKNOWN]
    usual = dict(zip((REFERRER, AGENT), quoted, strict=False))
    agents = [each for each in columns if each.look == AGENT and each.variable == UNKNOWN]
    agent = max(agents, key=lambda each: (each.is_quoted, each.count), default=usual.get(AGENT))
    if agent and agent.look == AGENT and " " not in "".join(agent.values) and not agent.is_quoted:
        if any(value.startswith("Mozilla/") for value in agent.values):
            agent.variable, agent.enclosure = AGENT, '"{}"'
            return "the user agent is not in quotes, so its end cannot be told"
        agent = usual.get(AGENT)
    if agent and agent.may_be(AGENT):
        agent.variable = AGENT
    free = [each for each in quoted if each.variable == UNKNOWN]
    ahead = [each for each in free if agent in tail and tail.index(each) < tail.index(agent)]
    # Of the fields without a telling value, the one before the agent is the referrer.
    blank = [each for each in reversed(ahead or free[:1]) if each.may_be(REFERRER)]
    blank.sort(key=lambda each: not each.is_empty)
    referrer = _first([*reversed(ahead), *columns], REFERRER) or next(iter(blank), None)
    if referrer:
        referrer.variable = REFERRER
    for variable in ("host", FORWARDED, "http_cookie", "sent_http_content_type"):
        found = _first(tail if variable == FORWARDED else columns, variable)
        is_taken = any(each.variable == variable for each in columns)
        if found and not is_taken and (found.is_mostly or variable != "host"):
            found.variable = variable
    if (
        referrer
        and blank
        and ahead
        and referrer not in ahead
        and referrer.count == len(referrer.values)
    ):
        return "the referrer's usual place is empty, and another field always holds a URL"
    return None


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
