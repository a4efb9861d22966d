"""The common and combined logs of Apache, nginx and others, with whatever fields they add."""

import re
from functools import lru_cache

from pipeline.errors import DataError
from pipeline.ingest.formats.csv_tables import find_header
from pipeline.ingest.formats.dialect import PLAIN
from pipeline.ingest.formats.layouts import Layout, layout_of
from pipeline.ingest.formats.log_formats import SHAPES, Preset, compiled
from pipeline.ingest.formats.reader import Reader
from pipeline.ingest.formats.sample import Sample
from pipeline.ingest.formats.templates import TemplateReader
from pipeline.settings.sources import Source

TIME_AND_REQUEST = re.compile(rf'\[(?:{SHAPES["time_local"]}|{SHAPES["time_iso8601"]})\][^"]*"')
PLAINLY_COMBINED = re.compile(
    r'[0-9a-f.:]+ - - \[\d\d/[^\]]+\] "[A-Z]+ /[^"]*" [0-9]{3} [-0-9]+ "(-|https?://[^"]*)" '
    r'"Mozilla/[^"]*"( "-")?'
)

_COMMON = '$remote_addr $other $remote_user [$time_local] "$request" $status $bytes_sent'
_VHOST = "$host " + _COMMON
_HEADERS = ' "$http_referer" "$http_user_agent"'
_FORWARDED = ' "$http_x_forwarded_for"'
"""nginx's stock format ends in this header."""

STOCK = {
    "combined": _COMMON + _HEADERS,
    "vhost_combined": _VHOST + _HEADERS,
    "common": _COMMON,
    "vhost_common": _VHOST,
}


def recognise(sample: Sample, source: Source) -> Reader | None:
    if source.format in STOCK:
        return Preset(source.format, _with_proxy(STOCK[source.format], source))(sample, source)
    # The usual case takes a glance, which matters for thousands of small files.
    is_plain = sample.glimpse and all(map(PLAINLY_COMBINED.fullmatch, sample.glimpse))
    if is_plain and not source.cookie_name:
        return stock_reader(source)
    layout = layout_of([line for line in sample.lines if _is_request(line)])
    if not layout:
        return None
    if not _is_request(sample.lines[0]) and find_header(sample.text, source, PLAIN):
        return None
    if layout.doubt:
        raise doubt_about(layout, source)
    return _reader(layout.log_format, source)


def doubt_about(layout: Layout, source: Source) -> DataError:
    doubt = layout.doubt or "its fields are in no known order"
    if source.log_format or source.format != "auto":
        doubt = f"no line matches the source's {'log_format' if source.log_format else 'format'}"
    return DataError(
        f"looks like an access log, but {doubt}. Paste the server's log_format under "
        f"[[sources]]. It may be log_format = '{layout.log_format}'"
    )


def stock_reader(source: Source) -> Reader:
    return _reader(STOCK["combined"], source)


def _is_request(line: str) -> bool:
    return line[0] != "{" and bool(TIME_AND_REQUEST.search(line))


def _with_proxy(log_format: str, source: Source) -> tuple[str, ...]:
    if source.trusted_proxies and log_format.endswith('agent"') and _FORWARDED not in log_format:
        return log_format + _FORWARDED, log_format
    return (log_format,)


@lru_cache(maxsize=64)
def _reader(log_format: str, source: Source) -> Reader:
    """The stock layouts follow the file's own, as a server's format may change within a file."""
    name = "combined" if "$http_user_agent" in log_format else "common"
    name = "vhost_" * log_format.startswith("$host ") + name
    templates = (
        # Without an agent, further quoted fields could be headers that would go unread.
        compiled(each, text, source, allows_quoted_rest="combined" in each)
        for each, stock in [(name, log_format), *STOCK.items()]
        for text in _with_proxy(stock, source)
    )
    return TemplateReader(name=name, templates=tuple(dict.fromkeys(templates)))
