"""CloudFront's standard logs, in each of their output formats."""

import re

from pipeline.ingest.formats.containers import in_any_container
from pipeline.ingest.formats.dialect import Dialect
from pipeline.ingest.formats.reader import Lines, Reader
from pipeline.ingest.formats.sample import W3C_DIRECTIVE, Sample
from pipeline.ingest.formats.w3c import w3c_reader
from pipeline.settings.sources import Source

DEFAULT_FIELDS = """
    date time x-edge-location sc-bytes c-ip cs-method cs(Host) cs-uri-stem sc-status cs(Referer)
    cs(User-Agent) cs-uri-query cs(Cookie) x-edge-result-type x-edge-request-id x-host-header
    cs-protocol cs-bytes time-taken x-forwarded-for ssl-protocol ssl-cipher
    x-edge-response-result-type cs-protocol-version fle-status fle-encrypted-fields c-port
    time-to-first-byte x-edge-detailed-result-type sc-content-type sc-content-len sc-range-start
    sc-range-end
"""
DEFAULT_LINE = re.compile(
    r"[0-9-]{10}\t[0-9:]{8}\t[A-Z]{3}[\w-]*\t\d+\t\S+\t[A-Z]+\t\S+\t/\S*\t\d{3}(\t[^\t]*){24}"
)
OWN_FIELDS = (
    *("x-edge-location", "x-edge-result-type", "x-edge-request-id", "x-host-header"),
    *("timestamp(ms)", "DistributionId", "sc-content-type"),
)


def _is_in(sample: Sample) -> bool:
    """The user picks the fields, so W3C's names outside a W3C log are a sign too."""
    return sample.has_column("cs-uri-stem") and (
        not sample.directive or sample.has_column(*OWN_FIELDS)
    )


def _decode_once(lines: Lines) -> None:
    """CloudFront percent-encodes values that are encoded already."""
    for name in {"page", "query", "referrer", "user_agent"} & set(lines.fields):
        lines.fields[name] = lines[name].map(
            lambda value: value.str.replace_all("%25", "%", literal=True)
        )
    for name in {"forwarded_for", "cookie_header", "content_type"} & set(lines.fields):
        lines.fields[name] = lines[name].map(lambda value: value.str.replace_all(r"%20|\\x20", " "))


CLOUDFRONT = Dialect(name="cloudfront", is_in=_is_in, time_zone="UTC", mend=_decode_once)


def recognise(sample: Sample, source: Source) -> Reader | None:
    if not sample.directive and sample.lines and DEFAULT_LINE.fullmatch(sample.lines[0]):
        # The raw output has no header.
        return w3c_reader(W3C_DIRECTIVE + DEFAULT_FIELDS, source, CLOUDFRONT, is_tabbed=True)
    return in_any_container(CLOUDFRONT)(sample, source)
