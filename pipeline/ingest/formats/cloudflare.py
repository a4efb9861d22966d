"""Cloudflare Logpush's HTTP requests."""

from pipeline.ingest.formats.columns import REQUEST_HEADERS
from pipeline.ingest.formats.dialect import Dialect
from pipeline.ingest.formats.reader import Lines, Verdict

FROM_VISITORS = ["eyeball", "orangeToOrange", "unknown", "1", "9", "0"]


def _skip_own_requests(lines: Lines) -> None:
    """Workers, Early Hints and health checks make requests in a visitor's name."""
    is_own = lines["request_source"].holds(lambda source: ~source.is_in(FROM_VISITORS))
    is_own |= lines["is_subrequest"].holds(lambda flag: flag.str.to_lowercase() == "true")
    lines.refuse(is_own, Verdict.UNWANTED)


CLOUDFLARE = Dialect(
    name="cloudflare",
    is_in=lambda sample: sample.has_column("ClientRequestURI", "ClientRequestPath"),
    columns={
        "time": "EdgeStartTimestamp EdgeEndTimestamp",
        "url": "ClientRequestURI ClientRequestPath",
        "host": "ClientRequestHost",
        "method": "ClientRequestMethod",
        "status": "EdgeResponseStatus",
        "referrer": "ClientRequestReferer",
        "user_agent": "ClientRequestUserAgent",
        "content_type": "EdgeResponseContentType",
        "request_source": "ClientRequestSource",
        "is_subrequest": "WorkerSubrequest",
    },
    late_paths=tuple(("RequestHeaders", header.lower()) for header in REQUEST_HEADERS),
    time_zone="UTC",
    mend=_skip_own_requests,
)
