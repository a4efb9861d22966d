"""What the sort of page views leaves behind: their pages, and the fields of each entry."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.arrays import expand, scramble
from pipeline.attributes.columns import CodedText, columns_of, distinct_rows, labelled
from pipeline.engine.job import Job
from pipeline.steps.request_rows import RequestRows

LONGEST_PATH = 1000
PLACE = ("host", "page", "query")
ENTRY_FIELDS = (
    "address_id",
    "network",
    "referrer",
    "user_agent",
    "campaign_source",
    "campaign_medium",
    "campaign_name",
    "properties",
)


def with_places(job: Job, views: pa.Table, requests: RequestRows) -> pa.Table:
    """Each view's visitor, host and page, and what the goal makes of them."""
    found = requests.look_up(views["row_place"].to_numpy(), PLACE)
    places, distinct = distinct_rows(found)
    job.database.register("distinct_places", distinct)
    judged = job.select("sessions/places").combine_chunks()
    return pa.table(
        {
            **columns_of(views),
            "visitor_id": _visitors(views, requests),
            "host": found["host"],
            "place": places,
            "page": labelled(places, judged["page"].combine_chunks()),
            **{name: judged[name].to_numpy().take(places) for name in ("is_landing", "meets_goal")},
        }
    )


def with_details(sessions: pa.Table, views: pa.Table, requests: RequestRows) -> pa.Table:
    """`first_view` numbers a row of `views`."""
    first_views = sessions["first_view"].to_numpy().astype(np.intp)
    counts = sessions["pageview_count"].to_numpy()
    pages, hosts = (views[name].combine_chunks() for name in ("page", "host"))
    return pa.table(
        {
            **columns_of(sessions.drop_columns("first_view")),
            **requests.look_up(views["row_place"].to_numpy()[first_views], ENTRY_FIELDS),
            "session_id": _session_ids(views["trail"].take(first_views), sessions["started_at"]),
            "host": hosts.take(first_views),
            "entry_page": pages.take(first_views),
            "exit_page": pages.take(first_views + counts - 1),
            "pages": _paths(pages, first_views, counts),
        }
    )


def _visitors(views: pa.Table, requests: RequestRows) -> pa.ChunkedArray | pa.Array:
    """Without session ids from the source, each trail is a visitor."""
    if not pc.any(pc.less(views["trail"], 0)).as_py():
        return views["trail"]
    return requests.look_up(views["row_place"].to_numpy(), ["visitor_id"])["visitor_id"]


def _session_ids(trails: pa.ChunkedArray, starts: pa.ChunkedArray) -> np.ndarray:
    mixed = np.zeros(len(trails), np.uint64)
    for column in (trails, starts):
        mixed = scramble(mixed ^ column.cast(pa.int64()).to_numpy().view("u8"))
    return (mixed >> np.uint64(1)).view(np.int64)


def _paths(pages: CodedText, first_views: np.ndarray, counts: np.ndarray) -> pa.Array:
    lengths = np.minimum(counts, LONGEST_PATH)
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    return pa.ListArray.from_arrays(offsets, pages.take(expand(first_views, lengths)))
