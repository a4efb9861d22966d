"""What a request itself says about being fetched by a page rather than seen by a person."""

import polars as pl

from pipeline.ingest.cleaning.queries import NEXT_JS_FETCH
from pipeline.ingest.coded import Coded, first_of
from pipeline.ingest.formats.reader import Lines

RESOURCE_TYPES = r"(?i)^(image|font|audio|video)/|css|script|json|wasm|[/+]xml|turbo-stream"
DOCUMENT_TYPES = r"(?i)/x?html"


def purposes(lines: Lines, query: Coded) -> Coded:
    """The first sign that is there decides. A navigation, like no sign at all, gives null."""

    def sign(column: Coded, pattern: str, purpose: str) -> Coded:
        return column.map(lambda text: pl.when(text.str.contains(pattern)).then(pl.lit(purpose)))

    content_type = lines["content_type"].map(
        lambda text: text.str.replace(DOCUMENT_TYPES + ".*", "")
    )
    found = first_of(
        [
            sign(lines["purpose"], "(?i)prefetch|prerender|preview", "prefetch"),
            sign(lines["router_prefetch"], ".", "prefetch"),
            sign(lines["rsc"], ".", "navigation"),
            # Without those two headers, Next.js's prefetches and navigations look the same.
            sign(query, NEXT_JS_FETCH, "prefetch"),
            sign(lines["destination"], "^(i?frame|fencedframe|embed|object)$", "frame"),
            sign(lines["turbo_frame"], ".", "frame"),
            sign(content_type, RESOURCE_TYPES, "resource"),
            sign(lines["destination"], "^document$", "navigation"),
            # A service worker that passes a navigation on keeps its mode, but not its destination.
            sign(lines["fetch_mode"], "^navigate$", "navigation"),
            sign(lines["accept"], "^text/html, ?application/xhtml", "navigation"),
            sign(lines["destination"], "^[a-z]+$", "resource"),
        ]
    )
    return found.map(lambda purpose: purpose.replace("navigation", None))
