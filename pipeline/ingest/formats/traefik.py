"""Traefik's JSON log."""

from pipeline.ingest.formats.columns import REQUEST_HEADERS, RESPONSE_HEADERS
from pipeline.ingest.formats.dialect import Dialect

TRAEFIK = Dialect(
    name="traefik",
    is_in=lambda sample: sample.has_column("DownstreamStatus"),
    late_paths=(
        *((f"downstream_{header}",) for header in RESPONSE_HEADERS),
        *((f"request_{header}",) for header in REQUEST_HEADERS),
    ),
    is_log=True,
)
