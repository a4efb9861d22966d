"""Caddy's JSON log."""

import re

from pipeline.ingest.formats.columns import REQUEST_HEADERS, RESPONSE_HEADERS
from pipeline.ingest.formats.dialect import Dialect
from pipeline.ingest.formats.members import FIRST
from pipeline.ingest.formats.reader import Lines, Verdict
from pipeline.ingest.formats.sample import Sample

OWN_LOGGER = re.compile(r'"logger": ?"(admin|http|tls)[."]')


def _is_in(sample: Sample) -> bool:
    return sample.has_column("request.uri") or bool(
        sample.has_column("msg") and OWN_LOGGER.search(sample.text)
    )


def _skip_other_loggers(lines: Lines) -> None:
    """Errors, debug and admin lines quote requests too: repeated ones, or Caddy's own."""
    is_other = lines["logger"].holds(lambda logger: ~logger.str.starts_with("http.log.access"))
    lines.refuse(is_other, Verdict.SKIPPED)


CADDY = Dialect(
    name="caddy",
    is_in=_is_in,
    columns={
        "url": "request.uri",
        "method": "request.method",
        "host": "request.host",
        "ip": "request.client_ip request.remote_ip",
        "logger": "logger",
    },
    # A login, which people may share.
    ignored=("user_id",),
    late_paths=(
        *(("resp_headers", header, FIRST) for header in RESPONSE_HEADERS),
        *(("request", "headers", header, FIRST) for header in REQUEST_HEADERS),
    ),
    time_zone="UTC",
    is_log=True,
    mend=_skip_other_loggers,
)
