"""Telling a tracker's page views from its other events."""

import polars as pl

from pipeline.ingest.formats.columns import plain_name
from pipeline.ingest.formats.reader import Lines, Verdict

# Letter case and punctuation are ignored, so page_view also stands for PostHog's $pageview.
PAGE_VIEWS = (
    *("page_view", "page", "view", "pv", "page_viewed", "viewed_page", "page_load", "page_visit"),
    *("loaded_a_page", "mp_web_page_view", "amplitude_page_viewed"),
)
BOOKKEEPING = (
    *("session_start", "first_visit", "user_engagement", "scroll"),
    *("session_end", "page_ping", "page_leave", "heartbeat", "web_vitals"),
)
"""What a tracker sends by itself. It would outnumber what visitors do, and prolong sessions."""


def is_among(name: pl.Expr, names: tuple[str, ...]) -> pl.Expr:
    return name.str.replace_all(r"[\W_]", "").str.to_lowercase().is_in(list(map(plain_name, names)))


def sort_events(lines: Lines, page_views: tuple[str, ...]) -> None:
    """Skip the bookkeeping, and leave `event`, `value` and `order` null on page views."""
    event = lines["event"].map(lambda name: pl.when(~is_among(name, page_views)).then(name))
    lines.refuse(event.holds(lambda name: is_among(name, BOOKKEEPING)), Verdict.UNWANTED)
    # Beside the empty cells of page views, pandas writes the order 7 as 7.0.
    lines.fields["order"] = lines["order"].map(lambda text: text.str.replace(r"^(\d+)\.0$", "$1"))
    is_page_view = event.holds(pl.Expr.is_null)
    lines.fields |= {name: lines[name].blanked(is_page_view) for name in ("value", "order")}
    lines.fields["event"] = event
