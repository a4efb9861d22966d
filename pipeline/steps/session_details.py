"""Giving sessions their ids, their lists of pages and the fields of their first request.

Carrying long texts through the sort makes it five times slower, so they are looked up afterwards,
as dictionary codes.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.patterns.reservoirs import scramble
from pipeline.warehouse.database import ROWS_PER_FILE

LONGEST_PATH = 1000
ENTRY_TEXTS = (
    "network",
    "host",
    "referrer",
    "user_agent",
    "campaign_source",
    "campaign_medium",
    "campaign_name",
    "properties",
)


def with_details(sessions: pa.Table, pages: pa.Array, requests: Sequence[Path]) -> pa.Table:
    """`first_view` numbers a row of `pages`, and `row_place` a row of the requests' files."""
    first_views = sessions["first_view"].to_numpy()
    counts = sessions["pageview_count"].to_numpy()
    entries = _look_up(requests, sessions["row_place"].to_numpy())
    kept = sessions.drop_columns(["first_view", "row_place", "trail"])
    return pa.table(
        {
            **dict(zip(kept.column_names, kept.columns, strict=True)),
            **dict(zip(entries.column_names, entries.columns, strict=True)),
            "session_id": _session_ids(sessions),
            "entry_page": pages.take(first_views),
            "exit_page": pages.take(first_views + counts - 1),
            "pages": _paths(pages, first_views, counts),
        }
    )


def _session_ids(sessions: pa.Table) -> np.ndarray:
    mixed = np.zeros(sessions.num_rows, np.uint64)
    for name in ("trail", "started_at"):
        mixed = scramble(mixed ^ sessions[name].cast(pa.int64()).to_numpy().view("u8"))
    return (mixed >> np.uint64(1)).view(np.int64)


def _paths(pages: pa.Array, first_views: np.ndarray, counts: np.ndarray) -> pa.Array:
    lengths = np.minimum(counts, LONGEST_PATH)
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    views = np.arange(offsets[-1]) + np.repeat(first_views - offsets[:-1], lengths)
    return pa.ListArray.from_arrays(offsets, pages.take(views))


def _look_up(files: Sequence[Path], places: np.ndarray) -> pa.Table:
    """The rows at these places, in the order given, reading one row group at a time."""
    columns = ["address_id", *ENTRY_TEXTS]
    order = np.argsort(places)
    ascending = places[order]
    found: list[pa.Table] = []
    for number, file in enumerate(files):
        reader = pq.ParquetFile(file, read_dictionary=ENTRY_TEXTS)
        start = number * ROWS_PER_FILE
        for group in range(reader.num_row_groups):
            end = start + reader.metadata.row_group(group).num_rows
            wanted = ascending[slice(*np.searchsorted(ascending, [start, end]))] - start
            # One group is always read, so that a day without sessions still has its columns.
            if len(wanted) or not found:
                found.append(reader.read_row_group(group, columns).take(wanted))
            start = end
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order))
    rows = pa.concat_tables(found, promote_options="default")
    return rows.unify_dictionaries().combine_chunks().take(ranks)
