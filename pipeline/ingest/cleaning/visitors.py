"""Who made each request, as pseudonyms."""

import numpy as np
import polars as pl

from pipeline.ingest.cleaning import pseudonyms, texts
from pipeline.ingest.cleaning.keys import NONE
from pipeline.ingest.cleaning.places import SHARED_NETWORKS
from pipeline.ingest.coded import Coded
from pipeline.ingest.formats.reader import Lines

Ids = dict[str, np.ndarray]
"""Columns of `requests` by name, with NONE for null."""


def ids_of(key: bytes, purpose: str, column: Coded) -> np.ndarray:
    """A filler like (not set) is no id."""

    def real(value: pl.Expr) -> pl.Expr:
        text = value.cast(pl.String)
        is_filler = text.str.head(9).str.to_lowercase().is_in(texts.NOBODY)
        return pl.when((text.str.len_bytes() > 9) | ~is_filler).then(text)

    return pseudonyms.of_column(key, purpose, column.map(real))


def cookies(lines: Lines, name: str | None) -> Coded:
    if not name:
        return lines["cookie"]

    def named(header: pl.Expr) -> pl.Expr:
        return header.str.extract(texts.cookie_pattern(name))

    own = lines["cookie"].map(
        lambda text: pl.when(text.str.contains(texts.COOKIE_PAIR)).then(named(text)).otherwise(text)
    )
    return own.otherwise(lines["cookie_header"].map(named))


def visitor_ids(key: bytes, ids: Ids, agent_id: np.ndarray, network: Coded) -> np.ndarray:
    """The cookie; else the session id; else the agent with the address, or with its IPv6 /64."""
    place = ids["address_id"]
    if (has_subnet := ids["subnet_id"] != NONE).any():
        has_subnet &= ~network.holds(lambda name: name.is_in(SHARED_NETWORKS))
        place = np.where(has_subnet, ids["subnet_id"], place)
    visitor = pseudonyms.of_pairs(key, "client", place, ~agent_id)
    visitor[place == NONE] = NONE
    for better in (ids["session_key"], ids["cookie_id"]):
        np.copyto(visitor, better, where=better != NONE)
    return visitor


def former_visitor_ids(key: bytes, ids: Ids, agent_id: np.ndarray) -> np.ndarray:
    """Format 1 took cookie, address and agent together, and its tombstones hold such ids."""
    return pseudonyms.of_pairs(key, "client", ids["address_id"], ids["cookie_id"] ^ agent_id)
