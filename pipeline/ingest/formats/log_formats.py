"""nginx `log_format` and Apache `LogFormat` strings, and the presets written as such."""

import re
import shlex
from collections.abc import Iterator
from functools import lru_cache

from pipeline.errors import UsageError
from pipeline.ingest.formats.columns import lacking, map_columns
from pipeline.ingest.formats.templates import ADDRESS_AND_PORT, Slot, Template
from pipeline.settings.sources import Source

_COMMON = '$remote_addr $remote_ident $remote_user [$time_local] "$request" $status $bytes_sent'
_VHOST = "$host " + _COMMON.replace("$remote_ident", "-")
_HEADERS = ' "$http_referer" "$http_user_agent"'
_BALANCER = (
    "$time_iso8601 $elb $remote_addr:$remote_port $target $request_time $target_time "
    '$response_time $status $target_status $bytes_received $bytes_sent "$request" '
    '"$http_user_agent"'
)
_SHOP = "$msec;$remote_addr;$session_id;$request_uri"

# A line may fit more than one; the earlier preset knows more about it.
PRESETS = {
    "combined": [_COMMON + _HEADERS],
    "vhost_combined": [_VHOST + _HEADERS],
    "common": [_COMMON],
    "vhost_common": [_VHOST],
    "alb": ["$type " + _BALANCER],
    "elb": [_BALANCER],
    "shop": [_SHOP + ";$http_referer", _SHOP],
}
SERVER_PRESETS = ("combined", "vhost_combined", "common", "vhost_common")

SHAPES = {
    "time_local": r"[0-9]{1,2}/[^/ ]+/[0-9]{4}:[0-9:.]+(?: [-+][0-9:]+)?",
    "time_iso8601": r"[0-9]{4}-[0-9-]+T[0-9:.]+(?:Z|[-+][0-9:]+)?",
    "msec": r" *[0-9]+(?:\.[0-9]+)? *",
    "status": r"[0-9]{1,3}|-",
    "bytes_sent": r"[0-9]+|-",
    "body_bytes_sent": r"[0-9]+|-",
}
HOP_LISTS = ("remote_addr", "remote_host", "http_x_forwarded_for", "proxy_add_x_forwarded_for")
DECODED_PATHS = ("uri", "document_uri")
PATHS = ("request_uri", *DECODED_PATHS)
IN_QUOTES = r'(?:[^"\\]|\\.)*'
FURTHER_FIELDS = rf'(?:[ \t](?:[^"]|"{IN_QUOTES}")*)?'

APACHE_DIRECTIVE = re.compile(r"%[<>]?!?[\d,]*[<>]?(?:\{([^}]*)\})?(\^..|[A-Za-z%])")
APACHE_LETTERS = {
    "h": "remote_host",
    "a": "remote_addr",
    "p": "remote_port",
    "u": "remote_user",
    "r": "request",
    "s": "status",
    "b": "bytes_sent",
    "B": "bytes_sent",
    "O": "bytes_sent",
    "m": "request_method",
    "U": "document_uri",
    "q": "query_string",
    "v": "server_name",
    "V": "host",
}
APACHE_PREFIXES = {"i": "http_", "o": "sent_http_", "C": "cookie_", "e": "", "n": ""}
DIRECTIVE = re.compile(
    r'log_format\s+\S+\s+(escape=\w+\s+)?|escape=\w+\s+|LogFormat\s+|CustomLog\s+("[^"]*"|\S+)\s+'
)
NGINX_VARIABLE = re.compile(r"\$(?:\{([^}]+)\}|(\w+))")
STRFTIME = re.compile(r"%\{(?:begin:|end:)?([^}]*%[^}]*)\}t")


@lru_cache(maxsize=64)
def preset(name: str, source: Source) -> tuple[Template, ...]:
    formats = PRESETS[name]
    if source.trusted_proxies and name.endswith("combined"):
        # nginx's stock format ends in this header.
        formats = [formats[0] + ' "$http_x_forwarded_for"', *formats]
    return tuple(_compile(name, text, source) for text in formats)


@lru_cache(maxsize=64)
def custom(source: Source) -> tuple[Template, str | None]:
    """The source's `log_format`, and the time format that it spells out, if any."""
    pasted = source.log_format or ""
    text, time_format = _unwrap(pasted), None
    if not NGINX_VARIABLE.search(text):
        text, time_format = _from_apache(text)
    escape = re.search(r"\bescape=(json|none)\s", pasted)
    template = _compile("log_format", text, source, escape[1] if escape else "default")
    if field := lacking(template.mapping):
        examples = {"time": "$time_local or %t", "url": "$request or %r"}
        raise UsageError(f"log_format has no variable for the {field}, such as {examples[field]}.")
    return template, time_format


def _unwrap(pasted: str) -> str:
    """The format itself, out of the directive and quotes that it has in the server's settings."""
    text = pasted.strip().replace("\\\n", "")
    directive = DIRECTIVE.match(text)
    text = text[directive.end() :] if directive else text
    if directive or re.fullmatch(r"""('[^']*'\s*)+;?|"(?:[^"\\]|\\.)*"(\s+\w+)?;?""", text):
        try:
            words = shlex.split(text.removesuffix(";"), comments=True)
        except ValueError:
            raise UsageError("log_format has an unclosed quote.") from None
        text = "".join(words if "$" in text else words[:1])
    return text.replace('\\"', '"').replace("\\t", "\t").removesuffix("\\n")


def _from_apache(text: str) -> tuple[str, str | None]:
    # A time may be spelled in several pieces, like %{%d/%b/%Y %T}t.%{msec_frac}t %{%z}t.
    time_format = None
    text = re.sub(r"%\{(?:begin:|end:)?(?:sec|%s)\}t\.?(?:%\{[\w:]+_frac\}t)?", "${msec}", text)
    text = re.sub(r"\.%\{(?:begin:|end:)?[mu]sec_frac\}t", "%{%.f}t", text)
    spelled = re.search(rf"{STRFTIME.pattern}(?:[ T:]?{STRFTIME.pattern})*", text)
    if spelled and not re.search(r"%t|\{msec\}|%\{[\w:]*sec\}t", STRFTIME.sub("", text)):
        time_format = STRFTIME.sub(r"\1", spelled[0])
        text = text.replace(spelled[0], f"${{time:{time_format.count(' ')}}}", 1)
    if "%>s" in text:
        # The status before an internal redirect is not the one that was sent.
        text = re.sub("%<?s", "${unknown}", text)

    def variable(directive: re.Match[str]) -> str:
        argument, letter = directive.groups()
        if letter == "%":
            return "%"
        if letter == "t" and argument in (None, "", "begin", "end"):
            return "[${time_local}]"
        if letter == "t":
            return "${msec}" if argument.endswith("sec") else "${unknown}"
        if (letter, argument) == ("a", "c") and re.search("%[ah]", text):
            return "${peer_address}"
        if argument and letter in APACHE_PREFIXES:
            return f"${{{APACHE_PREFIXES[letter]}{argument}}}"
        return f"${{{APACHE_LETTERS.get(letter, 'unknown')}}}"

    return APACHE_DIRECTIVE.sub(variable, text), time_format


def _compile(name: str, text: str, source: Source, escape: str = "default") -> Template:
    # An IPv6 address has colons of its own, so the port is cut off later.
    address_and_port = r"\$\{?remote_(addr|host)\}?:\$(remote_port|\{remote_port\})"
    text = re.sub(address_and_port, f"${{{ADDRESS_AND_PORT}}}", text)
    slots = tuple(_slots(re.sub(r"\$is_args\$(args|query_string)\b", "$args", text), escape))
    names = tuple(slot.name for slot in slots if slot.name)
    mapping = dict(map_columns(names, source))
    cookies = tuple(name for name in names if name.startswith("cookie_"))
    if len(cookies) == 1 and not source.cookie_name and cookies[0] not in source.attributes:
        mapping.setdefault("cookie", cookies)
    return Template(name, slots, tuple(mapping.items()), has_escapes=escape != "none")


def _slots(text: str, escape: str) -> Iterator[Slot]:
    pieces = NGINX_VARIABLE.split(text)
    literals = pieces[::3]
    names = [braced or bare for braced, bare in zip(pieces[1::3], pieces[2::3], strict=True)]
    for index, spelled in enumerate(names):
        name, _, spaces = spelled.partition(":")
        before, after = literals[index], literals[index + 1]
        is_quoted = "".join(literals[: index + 1]).count('"') % 2 == 1
        is_last = index == len(names) - 1 and not after
        stop = re.escape(after[:1]).replace("\\ ", " ").replace("\\\t", "\t")
        is_hop_list = name.lower().replace("-", "_") in HOP_LISTS
        following = "" if after else "".join(names[index + 1 : index + 2])
        if name in SHAPES:
            pattern = SHAPES[name] + ("|" if is_quoted and name == "status" else "")
        elif spaces.isdigit() and stop in (" ", ""):
            pattern = f"[^ ]+(?: +[^ ]+){{{spaces}}}"
        elif name in ("args", "query_string") and not before and names[index - 1] in PATHS:
            # Even straight after the path, nginx writes a dash for a query that is not there.
            absent = "-" if name == "args" and escape == "default" else ""
            pattern = f"\\?[^{stop or ' '}]*|{absent}"
        elif is_quoted and stop == '"':
            pattern = ".*?" if escape == "none" else IN_QUOTES
        elif following in PATHS:
            pattern = "[^ /]*"
        elif name in DECODED_PATHS and (following or stop == " "):
            pattern = "[^ ?]*(?: [^ ?]*)*?"
        elif is_hop_list and stop == " ":
            pattern = '[^ ,"]+(?:, ?[^ ,"]+)*'
        elif name.startswith("upstream_") and stop == " ":
            pattern = "[^ ,]*(?:(?:, ?| : )[^ ,]+)*"
        elif name == "remote_user" and after.startswith(" ["):
            pattern = r'[^ ]*|[^ \-][^"]*?'
        elif name == "request" and stop == " " and not is_quoted:
            pattern = "[^ ]+(?: [^ ]+ HTTP/[^ ]+)?"
        elif name == "host" and stop == " ":
            pattern = "[^ ,]*"
        else:
            pattern = f"[^{stop}]*" if stop else ".*" if is_last else "[^ ?]*"
        if is_last and name.endswith("bytes_sent"):
            pattern = f"(?:{pattern}){FURTHER_FIELDS}"
        yield Slot(before, name, pattern, name in SHAPES or is_hop_list or "upstream_" in name)
    if literals[-1] or not names:
        yield Slot(literals[-1], "", FURTHER_FIELDS)
