"""Logs that hold the same lines. Lines are not stored, so their requests are compared."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from datetime import timedelta

import polars as pl

from pipeline.errors import DataError
from pipeline.ingest.parsing import LINE_BITS
from pipeline.ingest.parts import scan_stretches
from pipeline.warehouse.ledger import Ledger, Stretch, is_intact
from pipeline.warehouse.storage import Store

COMPARED = ("occurred_at", "visitor_id", "address_id", "host", "page", "status", "referrer")
LINE = pl.col("position") % (1 << LINE_BITS)
SHORTEST_COPY = 20
"""Fewer lines may be alike by chance, as when a monitor calls on several servers at once."""
FIRST_LOOK_LINES = 1000
MOST_PLACES = 5
LONGEST_DAY_MICROSECONDS = timedelta(hours=25) // timedelta(microseconds=1)


def compare_lines(
    store: Store, ledger: Ledger, ours: list[Stretch], theirs: list[Stretch], is_read_alike: bool
) -> tuple[int, int, int]:
    """How many requests both have on the same line, and how many only the one or the other."""

    def requests(stretches: list[Stretch]) -> pl.DataFrame:
        unfinished = [each.stretch_id for each in stretches if each.is_unfinished]
        pieces = [
            rows.select(
                line=LINE,
                whole=pl.struct(COMPARED if is_read_alike else COMPARED[:1]).hash(),
                # The last field of an unfinished line may be cut short.
                instant="occurred_at",
                visitor="visitor_id",
                is_cut=pl.col("stretch_id").is_in(unfinished),
            ).collect(engine="streaming")
            for rows in scan_stretches(store, ledger, stretches)
        ]
        return pl.concat(pieces) if pieces else pl.DataFrame()

    first, second = requests(ours), requests(theirs)
    shared = 0
    if len(first) and len(second):
        same = {name: pl.col(name) == pl.col(f"{name}_right") for name in first.columns}
        is_cut = pl.col("is_cut") | pl.col("is_cut_right")
        is_same = same["whole"] | (is_cut & same["instant"] & same["visitor"])
        shared = len(first.join(second, on="line").filter(is_same))
    return shared, len(first) - shared, len(second) - shared


def copied_runs(
    store: Store, ledger: Ledger, new: Collection[Stretch]
) -> Iterator[tuple[list[Stretch], pl.Series]]:
    """Where part of one log is repeated inside another: that other's stretches, and its lines.

    A stretch's first request tells how the two would line up. They must then agree wherever both
    have a request. The caller may remove each copy before it asks for the next.
    """
    by_log: dict[int, list[Stretch]] = defaultdict(list)
    for each in ledger.stretches:
        if not (each.is_unfinished or ledger.logs[each.log_id].is_table):
            by_log[each.log_id].append(each)
    stretches = [each for own in by_log.values() for each in own]
    for original, line, other, shift in _recurring_starts(store, ledger, stretches, new):
        our_end, their_end = (ledger.logs[log].finished_lines + 1 for log in (original, other))
        shared = (max(1, 1 - shift), min(our_end, their_end - shift))
        if shared[1] - shared[0] < SHORTEST_COPY:
            continue
        # A damaged part is reported elsewhere, and its lines are compared once it is repaired.
        with suppress(DataError):
            for span in ((line, line + FIRST_LOOK_LINES), shared):
                ours, theirs = (
                    _within(by_log[original], span, 0),
                    _within(by_log[other], span, shift),
                )
                pairs = _requests_by_line(store, ledger, ours, span, 0).join(
                    _requests_by_line(store, ledger, theirs, span, shift), on="line"
                )
                if pairs.is_empty() or (pairs["request"] != pairs["request_right"]).any():
                    break
            else:
                yield theirs, pairs["line"] + shift


def _within(stretches: list[Stretch], span: tuple[int, int], shift: int) -> list[Stretch]:
    first, end = span[0] + shift, span[1] + shift
    return [s for s in stretches if s.first_line < end and s.first_line + s.lines > first]


def _recurring_starts(
    store: Store, ledger: Ledger, stretches: Sequence[Stretch], new: Collection[Stretch]
) -> Sequence[tuple[int, int, int, int]]:
    """Where a stretch starts with a request that another log has: its log and line, that other
    log, and how many lines further the request is there."""
    starts = _doubtful_starts(ledger, stretches, new)
    if starts.is_empty():
        return []
    instants = starts["instant"].unique().sort()
    files = [
        store.fetch(part.key)
        for part in ledger.parts
        if part.table_name == "requests"
        and instants.is_between(
            part.newest_microsecond - LONGEST_DAY_MICROSECONDS, part.newest_microsecond
        ).any()
        and is_intact(store, part)
    ]
    if not files:
        return []
    logs = {each.stretch_id: each.log_id for each in stretches}
    rows = (
        pl.scan_parquet(files, hive_partitioning=False, glob=False)
        .filter(pl.col("occurred_at").is_in(instants.cast(pl.Datetime("us", "UTC")).implode()))
        .select(
            "stretch_id",
            instant=pl.col("occurred_at").to_physical(),
            log_id=pl.col("stretch_id").replace_strict(logs, default=None),
            line=LINE,
            request=pl.struct(COMPARED).hash(),
        )
        .collect()
    )
    firsts = (
        rows.join(starts, on=["stretch_id", "instant"])
        .sort("line")
        .unique("stretch_id", keep="first")
    )
    new_ids = [each.stretch_id for each in new]
    return (
        firsts.join(rows, on="request", suffix="_again")
        .filter(pl.col("log_id") != pl.col("log_id_again"))
        .filter(pl.any_horizontal(pl.col("stretch_id", "stretch_id_again").is_in(new_ids)))
        .select("log_id", "line", "log_id_again", shift=pl.col("line_again") - pl.col("line"))
        .sort(pl.all())
        .filter(pl.row_index().over("log_id", "line", "log_id_again") < MOST_PLACES)
        .rows()
    )


def _doubtful_starts(
    ledger: Ledger, stretches: Sequence[Stretch], new: Collection[Stretch]
) -> pl.DataFrame:
    """Those that fall within the time of another log, where one of the two has new lines."""
    new_ids, new_logs = {each.stretch_id for each in new}, {each.log_id for each in new}
    starts = pl.DataFrame(
        [(s.stretch_id, s.log_id, s.first_microsecond, s.stretch_id in new_ids) for s in stretches],
        {"stretch_id": int, "log_id": int, "instant": int, "is_new": bool},
        orient="row",
    )
    spans = pl.DataFrame(
        [
            (log.log_id, log.oldest_microsecond, log.newest_microsecond, log.log_id in new_logs)
            for log in ledger.logs.values()
        ],
        {"other_id": int, "oldest": int, "newest": int, "has_new": bool},
        orient="row",
    )
    instant = pl.col("instant")
    pairs = pl.concat(
        some.join_where(others, instant >= pl.col("oldest"), instant <= pl.col("newest"))
        for some, others in ((starts.filter("is_new"), spans), (starts, spans.filter("has_new")))
    )
    doubtful = pairs.filter(pl.col("log_id") != pl.col("other_id"))
    return doubtful.select("stretch_id", "instant").unique()


def _requests_by_line(
    store: Store, ledger: Ledger, stretches: list[Stretch], span: tuple[int, int], shift: int
) -> pl.DataFrame:
    """Of the lines that are in the span once they are moved back by `shift`."""
    pieces = [
        rows.select(line=LINE - shift, request=pl.struct(COMPARED).hash())
        .filter(pl.col("line").is_between(*span, closed="left"))
        .collect(engine="streaming")
        for rows in scan_stretches(store, ledger, stretches)
    ]
    return pl.concat([pl.DataFrame(schema={"line": int, "request": pl.UInt64}), *pieces])
