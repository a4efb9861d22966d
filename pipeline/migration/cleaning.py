"""Cleaning what format 1 stored, as ingest now cleans what it reads."""

import html
import json
import re
from collections.abc import Callable, Collection
from functools import partial

import numpy as np
import polars as pl

from pipeline.ingest.cleaning import pseudonyms, texts, urls, visitors
from pipeline.ingest.cleaning.keys import NONE
from pipeline.ingest.cleaning.queries import CAMPAIGN_TAGS
from pipeline.ingest.cleaning.secrets import without_secrets
from pipeline.ingest.coded import Coded
from pipeline.ingest.formats.looks import MISPLACED

LINE_MASK = 2**31 - 1
"""Format 1 kept a row's line number in the low bits of its position."""
UNKNOWN = {
    "route_id": pl.Int64,
    "click_tag": pl.String,
    "event": pl.String,
    "value": pl.Float64,
    "order_id": pl.Int64,
}
"""Only the logs could fill these."""
HTML_TEXT = re.compile(r'(?s)<style.*?</style>|(?<=>)([^<]+)|(?:(?<=title=")|(?<=label="))([^"]+)')


def cleaned_requests(rows: pl.DataFrame, key: bytes, kept: Collection[str] = ()) -> pl.DataFrame:
    """Format-1 rows with the columns of format 2. `kept` are the sources' `keep_parameters`."""

    def each(name: str, change: Callable[[str], str | None], only: str = urls.ANY) -> pl.Series:
        column = _header(rows[name]) if name in ("referrer", "user_agent") else Coded.of(rows[name])
        return urls.changed(column, only, change).dense()

    return rows.with_columns(
        *(
            each(tag, partial(texts.value_of, key=key)).str.to_lowercase().alias(tag)
            for tag in CAMPAIGN_TAGS
        ),
        *(pl.lit(None, kind).alias(name) for name, kind in UNKNOWN.items()),
        host=each("host", texts.host_of),
        page=each("page", partial(texts.page_of, key=key)),
        query=each("query", partial(_query, key=key, kept=kept)),
        referrer=each("referrer", partial(texts.referrer_of, key=key)),
        user_agent=each("user_agent", partial(texts.agent_of, key=key), texts.SUSPECT_AGENT),
        properties=each("properties", partial(_properties, key=key)),
        visitor_id=_visitor_ids(rows, key),
        is_anonymous=_is_anonymous(rows, key),
    )


def cleaned_text(text: str, key: bytes, kept: Collection[str] = ()) -> str:
    """Any text that quotes pages, referrers or tags, like the item `entry_page=/story?id=3`."""
    names = "|".join(map(re.escape, kept))
    # The name of an item, and that of a kept parameter, start no hidden query.
    harmless = r"\s+(?:[\w.]+=)?|^[\w.]+=" + (f"|[?&](?:{names})=" if kept else "")
    pieces = re.split(f"({harmless})", text)
    pieces[::2] = (without_secrets(piece, key) for piece in pieces[::2])
    return "".join(pieces)


def cleaned_html(page: str, key: bytes, kept: Collection[str] = ()) -> str:
    """A report page, whose markup and style stay as they are."""

    def cleaned(found: re.Match[str]) -> str:
        text = html.unescape(found[1] or found[2] or "")
        result = cleaned_text(text, key, kept)
        return found[0] if result == text else html.escape(result)

    return HTML_TEXT.sub(cleaned, page)


def _header(values: pl.Series) -> Coded:
    """Format 1 took cookies or addresses for it, if a log had its fields in another order."""
    return Coded.of(values).map(lambda text: pl.when(~text.str.contains(MISPLACED)).then(text))


def _query(text: str, key: bytes, kept: Collection[str]) -> str:
    """Its first parameter was kept when the row was read, even if it no longer is."""
    return cleaned_text(f"?{text}", key, [*kept, text.partition("=")[0]])[1:]


def _properties(text: str, key: bytes) -> str | None:
    pairs = (
        (name, texts.attribute_of(name, value, key)) for name, value in json.loads(text).items()
    )
    members = {name: value for name, value in pairs if value}
    return json.dumps(members, ensure_ascii=False, separators=(",", ":")) if members else None


def _visitor_ids(rows: pl.DataFrame, key: bytes) -> pl.Series:
    """An id that the former formula does not give came from a visitor field, and stays."""
    names = ("address_id", "subnet_id", "cookie_id", "session_key")
    ids = {name: rows[name].fill_null(NONE).to_numpy() for name in names}
    former_agent = pseudonyms.of_column(key, "agent", Coded.of(rows["user_agent"]))
    agent = pseudonyms.of_column(key, "agent", _header(rows["user_agent"]))
    stored = rows["visitor_id"].to_numpy()
    present = visitors.visitor_ids(key, ids, agent, Coded.of(rows["network"]))
    is_former = stored == visitors.former_visitor_ids(key, ids, former_agent)
    return pl.Series(np.where(is_former, present, stored))


def _is_anonymous(rows: pl.DataFrame, key: bytes) -> pl.Series:
    """Such a row's id was made of its time, line and page."""
    page_id = visitors.ids_of(key, "page", Coded.of(rows["page"]))
    row = (rows["position"].to_numpy() & LINE_MASK) ^ page_id
    instants = rows["occurred_at"].to_physical().to_numpy()
    return rows["visitor_id"] == pl.Series(pseudonyms.of_pairs(key, "row", instants, row))
