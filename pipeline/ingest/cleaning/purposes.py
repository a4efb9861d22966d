"""What a request itself says about being fetched by a page rather than seen by a person."""

import polars as pl

from pipeline.ingest.cleaning.queries import NEXT_JS_FETCH
from pipeline.ingest.coded import Coded, first_of
from pipeline.ingest.formats.reader import Lines

HTML = "(?i)^(text/html|application/xhtml)"
RESOURCE_TYPES = r"(?i)^(image|font|audio|video)/|css|script|json|wasm|[/+]xml\b|-stream\.html"


def purposes(lines: Lines, query: Coded) -> Coded:
    """The first sign that is there decides."""
    destination, content_type = lines["destination"], lines["content_type"]
    # Turbo, and a service worker that passes a navigation on, fetch with an empty destination.
    is_navigation = _sign(lines["fetch_mode"], "^navigate$", "").otherwise(
        _sign(lines["accept"], "^text/html, ?application/xhtml", "")
    )
    fetched = is_navigation.otherwise(_sign(destination, "^empty$", "resource"))
    return first_of(
        [
            _sign(lines["purpose"], "(?i)prefetch|prerender|preview", "prefetch"),
            _sign(lines["router_prefetch"], ".", "prefetch"),
            _sign(lines["rsc"], ".", "page"),
            # Without those two headers, Next.js's prefetches and navigations look the same.
            _sign(query, NEXT_JS_FETCH, "prefetch"),
            _sign(destination, "^(i?frame|fencedframe|embed|object)$", "frame"),
            _sign(lines["turbo_frame"], ".", "frame"),
            _sign(destination, "^[a-z]+$", "resource", unless="^(document|empty)$"),
            fetched.map(lambda purpose: purpose.replace("", None)),
            _sign(lines["disposition"], "(?i)^attachment", "download"),
            _sign(content_type, HTML, "page"),
            _sign(content_type, RESOURCE_TYPES, "resource"),
            _sign(content_type, "/", "download"),
        ]
    )


def _sign(column: Coded, pattern: str, purpose: str, unless: str = "^$") -> Coded:
    return column.map(
        lambda text: pl.when(text.str.contains(pattern), ~text.str.contains(unless)).then(
            pl.lit(purpose)
        )
    )
