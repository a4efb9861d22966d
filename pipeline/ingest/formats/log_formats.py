"""nginx `log_format` and Apache `LogFormat` strings, and the formats that are written as such."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from pipeline.errors import UsageError
from pipeline.ingest.formats import apache
from pipeline.ingest.formats.columns import lacking, map_columns
from pipeline.ingest.formats.reader import Reader
from pipeline.ingest.formats.sample import Sample
from pipeline.ingest.formats.templates import ADDRESS_AND_PORT, Slot, Template, TemplateReader
from pipeline.ingest.formats.values import DECODED_PATHS
from pipeline.settings.sources import Source

SHAPES = {
    "time_local": r"[0-9]{1,2}/[^/ ]+/[0-9]{4}:[0-9:.]+(?: [-+][0-9:]+)?",
    "time_iso8601": r"[0-9]{4}-[0-9-]+T[0-9:.]+(?:Z|[-+][0-9:]+)?",
    "msec": r" *[0-9]+(?:\.[0-9]+)? *",
    "status": r"[0-9]{1,3}|-",
    "bytes_sent": r"[0-9]+|-",
    "body_bytes_sent": r"[0-9]+|-",
}
HOP_LISTS = ("remote_addr", "remote_host", "http_x_forwarded_for", "proxy_add_x_forwarded_for")
PATHS = ("request_uri", *DECODED_PATHS)
IN_QUOTES = r'(?:[^"\\]|\\.)*'
FURTHER_FIELDS = rf'(?:[ \t](?:[^"]|"{IN_QUOTES}")*)?'
UNQUOTED_FIELDS = r'(?:[ \t][^"]*)?'

DIRECTIVE = re.compile(
    r'log_format\s+\S+\s+(escape=\w+\s+)?|escape=\w+\s+|LogFormat\s+|CustomLog\s+("[^"]*"|\S+)\s+'
)
NGINX_VARIABLE = re.compile(r"\$(?:\{([^}]+)\}|(\w+))")


@dataclass(frozen=True)
class Preset:
    """A format that is one of these nginx strings, which are tried in turn."""

    name: str
    log_formats: tuple[str, ...]

    def __call__(self, sample: Sample, source: Source) -> Reader | None:
        templates = tuple(compiled(self.name, text, source) for text in self.log_formats)
        return _if_fitting(TemplateReader(name=self.name, templates=templates), sample)


def recognise(sample: Sample, source: Source) -> Reader | None:
    """By the source's `log_format`."""
    return _if_fitting(_custom_reader(source), sample)


def _if_fitting(reader: TemplateReader, sample: Sample) -> Reader | None:
    pattern = "|".join(template.pattern for template in reader.templates)
    return reader if sample.series.str.contains(pattern).any() else None


@lru_cache(maxsize=64)
def _custom_reader(source: Source) -> TemplateReader:
    pasted = source.log_format or ""
    text = _unwrap(pasted)
    text, time_pieces = (text, []) if NGINX_VARIABLE.search(text) else apache.as_variables(text)
    escape = re.search(r"\bescape=(json|none)\s", pasted)
    template = compiled(
        "log_format", text, source, escape[1] if escape else "default", tuple(time_pieces)
    )
    if field := lacking(template.mapping):
        examples = {"time": "$time_local or %t", "url": "$request or %r"}
        raise UsageError(f"log_format has no variable for the {field}, such as {examples[field]}.")
    time_format = " ".join(time_pieces) or None
    return TemplateReader(name=template.name, templates=(template,), time_format=time_format)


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


@lru_cache(maxsize=256)
def compiled(
    name: str,
    text: str,
    source: Source,
    escape: str = "default",
    time_pieces: tuple[str, ...] = (),
    allows_quoted_rest: bool = True,
) -> Template:
    # An IPv6 address has colons of its own, so the port is cut off later.
    address_and_port = r"\$\{?remote_(addr|host)\}?:\$(remote_port|\{remote_port\})"
    text = re.sub(address_and_port, f"${{{ADDRESS_AND_PORT}}}", text)
    text = re.sub(r"\$is_args\$(args|query_string)\b", "$args", text)
    rest = FURTHER_FIELDS if allows_quoted_rest else UNQUOTED_FIELDS
    slots = tuple(_slots(text, escape, time_pieces, rest))
    names = tuple(slot.name for slot in slots if slot.name)
    mapping = dict(map_columns(names, source))
    cookies = tuple(name for name in names if name.startswith("cookie_"))
    if len(cookies) == 1 and not source.cookie_name and cookies[0] not in source.attributes:
        mapping.setdefault("cookie", cookies)
    return Template(name, slots, tuple(mapping.items()), has_escapes=escape != "none")


def _slots(text: str, escape: str, time_pieces: Sequence[str], rest: str) -> Iterator[Slot]:
    pieces = NGINX_VARIABLE.split(text)
    literals = pieces[::3]
    names = [braced or bare for braced, bare in zip(pieces[1::3], pieces[2::3], strict=True)]
    shapes = SHAPES | {
        f"time+{index}" if index else "time": apache.pattern_of(spelling)
        for index, spelling in enumerate(time_pieces)
    }
    for index, name in enumerate(names):
        before, after = literals[index], literals[index + 1]
        is_quoted = "".join(literals[: index + 1]).count('"') % 2 == 1
        is_last = index == len(names) - 1 and not after
        stop = re.escape(after[:1]).replace("\\ ", " ").replace("\\\t", "\t")
        is_hop_list = name.lower().replace("-", "_") in HOP_LISTS
        following = "" if after else "".join(names[index + 1 : index + 2])
        if name in shapes:
            pattern = shapes[name] + ("|" if is_quoted and name == "status" else "")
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
        elif name.startswith(("upstream_", "other")) and stop == " ":
            pattern = "[^ ]*(?:(?:, | : )[^ ]+)*"
        elif name == "remote_user" and after.startswith(" ["):
            pattern = r'[^ ]*|[^ \-][^"]*?'
        elif name == "request" and stop == " " and not is_quoted:
            pattern = "[^ ]+(?: [^ ]+ HTTP/[^ ]+)?"
        elif name == "host" and stop == " ":
            pattern = "[^ ,]*"
        else:
            pattern = f"[^{stop}]*" if stop else ".*" if is_last else "[^ ?]*"
        if is_last and name.endswith("bytes_sent"):
            pattern = f"(?:{pattern}){rest}"
        yield Slot(before, name, pattern, name in shapes or is_hop_list or "upstream_" in name)
    if literals[-1] or not names:
        yield Slot(literals[-1], "", rest)
