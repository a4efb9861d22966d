"""Counting each row once. Within a source, it counts as often as the log that holds it most often.

All rows are kept, those that do not count in `repeats`, so that any log can be taken out again.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from pipeline.ingest.discovery import fingerprints_of
from pipeline.ingest.parts import parts_on, rewrite, scan_part
from pipeline.resources import query
from pipeline.warehouse.database import glob_of, literal, open_database
from pipeline.warehouse.ledger import REPEATS, Ledger, Log, Note, Part, is_intact
from pipeline.warehouse.project import Project

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MICROSECOND = timedelta(microseconds=1)
SECOND = 10**6
MINUTE = 60 * SECOND
SLICE_ROWS = 250_000
"""Compared at a time, which bounds the memory."""
SAMPLED_ROWS = 50_000
"""Enough to tell a masked copy from another server's log."""


@contextmanager
def comparing(project: Project, ledger: Ledger) -> Iterator["Comparison"]:
    with ExitStack() as stack:
        yield Comparison(project, ledger, stack)


class Comparison:
    def __init__(self, project: Project, ledger: Ledger, stack: ExitStack) -> None:
        self._project, self._ledger, self._stack = project, ledger, stack
        self._current = fingerprints_of(project)
        self.repeated: Counter[int] = Counter()
        """Rows that stopped counting because other logs hold them, by log."""
        self.replaced: Counter[int] = Counter()
        """Rows that a correction changed or dropped, by the correcting log."""

    def settle(
        self,
        day: date,
        new_stretches: Collection[int] | None = None,
        named_before: Mapping[int, int | None] = {},
    ) -> None:
        """Apply the rule where the new stretches overlap others in time, or else to the whole day.

        `named_before` has the logs with new lines, and the log that the file of each held before.
        """
        ledger, head = self._ledger, self._ledger.head
        if day in head.uncompared_days:
            head.uncompared_days.remove(day)
            new_stretches = None
        head.notes = [n for n in head.notes if (n.kind, n.first_day) != ("masked_copy", day)]
        parts, logs = parts_on(ledger, day), self._logs_on(day)
        if len(logs) < 2 and not any(part.table_name == REPEATS for part in parts):
            return
        if not all(is_intact(ledger.store, part) for part in parts):
            head.uncompared_days.append(day)
            return
        by_name: dict[str, set[int]] = defaultdict(set)
        for log in logs.values():
            by_name[log.file].add(log.log_id)
        for later in sorted(logs.keys() & named_before.keys()):
            ids = (by_name[logs[later].file] | {named_before[later]}) - {later}
            if self._correct(day, [logs[n] for n in sorted(logs.keys() & ids)], logs[later]):
                new_stretches = None
        seconds = self._seconds(day, new_stretches)
        if len(due := seconds.filter("is_due")):
            parts = self._load(day)
            moved = [self._select_in("recounted", some) for some in _slices(due, SLICE_ROWS)]
            change = self._rewrite(parts, pl.concat(moved), is_counted=~pl.col("is_counted"))
            for stretch_id, rows in change.items():
                self.repeated[ledger.stretches[stretch_id].log_id] -= rows
        if samples := _slices(seconds.filter("is_shared"), SAMPLED_ROWS):
            self._note_masked_copies(day, samples[len(samples) // 2])

    def _logs_on(self, day: date) -> dict[int, Log]:
        ledger = self._ledger
        stretch_ids = {each for part in parts_on(ledger, day) for each in part.stretch_ids}
        return {n: ledger.logs[n] for n in {ledger.stretches[each].log_id for each in stretch_ids}}

    def _seconds(self, day: date, new_stretches: Collection[int] | None) -> pl.DataFrame:
        """Of each second: about its rows, whether several logs span it, and whether it is due."""
        ledger, second = self._ledger, pl.col("occurred_at").to_physical() // SECOND
        spans = pl.concat(
            scan_part(ledger.store, part, is_checked=False)
            .group_by("stretch_id")
            .agg(first=second.min(), end=second.max() + 1, rows=pl.len().cast(int))
            .with_columns(is_repeat=part.table_name == REPEATS)
            for part in parts_on(ledger, day)
        ).collect(engine="streaming")
        log_ids = [ledger.stretches[each].log_id for each in spans["stretch_id"]]
        start, end = spans.select(pl.min("first"), pl.max("end")).row(0)

        def covering(some: pl.DataFrame, weights: Any = 1) -> np.ndarray:
            steps = np.zeros(end - start + 1)
            np.add.at(steps, some["first"].to_numpy() - start, weights)
            np.subtract.at(steps, some["end"].to_numpy() - start, weights)
            return steps.cumsum()

        by_log = spans.group_by(pl.Series("log", log_ids)).agg(pl.min("first"), pl.max("end"))
        is_shared = covering(by_log) > 1
        if new_stretches is None:
            is_due = is_shared | (covering(spans.filter("is_repeat")) > 0)
        else:
            new = spans.filter(pl.col("stretch_id").is_in(new_stretches))
            is_due = is_shared & (covering(new) > 0)
        rates = (spans["rows"] / (spans["end"] - spans["first"])).to_numpy()
        numbers, rows = np.arange(start, end + 1), covering(spans, rates)
        return pl.DataFrame(
            {"second_number": numbers, "rows": rows, "is_shared": is_shared, "is_due": is_due}
        )

    def _correct(self, day: date, earlier_texts: list[Log], later: Log) -> bool:
        """Whether the log corrects any of them on this day."""
        corrected = []
        for earlier in earlier_texts:
            if not (span := _corrected_span(earlier, later)):
                continue
            parts = self._load(day)
            pair = {"earlier": earlier.log_id, "later": later.log_id, "is_table": later.is_table}
            given = {**pair, **span}
            is_reread = earlier.is_superseded and earlier.settings != later.settings
            if self._select("is_correction", given | {"is_reread": is_reread}).item():
                rows = self._select("replaced", given)
                self._rewrite(parts, rows, is_counted=pl.lit(False), replaced_by=later.log_id)
                self.replaced[later.log_id] += int(rows["is_changed"].sum())
                earlier.is_superseded = True
                self._ledger.logs.put(earlier)
                corrected.append(earlier.log_id)
        if corrected:
            # Only the last correction can be undone, or daily exports would pile up.
            repeats = [part for part in parts_on(self._ledger, day) if part.table_name == REPEATS]
            rewrite(self._ledger, repeats, without=pl.col("replaced_by").is_in(corrected))
        return bool(corrected)

    def _note_masked_copies(self, day: date, seconds: pl.DataFrame) -> None:
        self._load(day)
        found = self._select_in("masked_copies", seconds).rows()
        # Monitors call on several servers at once, but they are few.
        if not any(visitors > 2 for *_, visitors in found):
            return
        logs, named = self._ledger.logs, set()
        for log_id, other_id, _ in found:
            if log_id not in named:
                named |= {log_id, other_id}
                reason = (
                    f"seems to be a copy of {logs[other_id].file} with other addresses or ids, so "
                    "their lines count twice. Take one out with `clicksift forget`"
                )
                self._ledger.head.notes.append(
                    Note("masked_copy", logs[log_id].file, reason, day, day)
                )

    @cached_property
    def _database(self) -> "DuckDBPyConnection":
        spill_folder = self._stack.enter_context(self._ledger.store.scratch())
        database = self._stack.enter_context(open_database(self._project.settings, spill_folder))
        database.execute("set preserve_insertion_order = false")
        return database

    def _select(self, name: str, parameters: dict[str, Any] | None = None) -> pl.DataFrame:
        return self._database.sql(query(f"record/{name}"), params=parameters).pl()

    def _select_in(self, name: str, seconds: pl.DataFrame) -> pl.DataFrame:
        self._database.register("seconds", seconds.select("second_number"))
        first, last = seconds["second_number"].gather([0, -1])
        return self._select(name, _span(first * SECOND, (last + 1) * SECOND - 1))

    def _load(self, day: date) -> list[Part]:
        """Make the day's rows the view `held`. Gives its parts, by `file_number`."""
        ledger, database = self._ledger, self._database
        parts = sorted(parts_on(ledger, day), key=lambda part: part.table_name == REPEATS)
        counted = sum(part.table_name != REPEATS for part in parts)
        files = literal([glob_of(str(ledger.store.fetch(part.key))) for part in parts])
        database.register("logs", self._described(parts))
        database.execute(
            "create or replace temp view stored as select *, file_index::bigint as file_number, "
            f"file_row_number, file_index < {counted} as is_counted "
            f"{', null::bigint as replaced_by' * (counted == len(parts))} "
            f"from read_parquet({files}, union_by_name = true, hive_partitioning = false);"
            f"create or replace temp view held as {query('record/held')}"
        )
        return parts

    def _described(self, parts: list[Part]) -> pl.DataFrame:
        ledger = self._ledger
        stretches = [ledger.stretches[n] for n in {n for part in parts for n in part.stretch_ids}]
        logs = [ledger.logs[stretch.log_id] for stretch in stretches]
        known_by = {
            source: _known_by([log for log in logs if log.source == source])
            for source in {log.source for log in logs}
        }
        readings = {reading: n for n, reading in enumerate({log.reading for log in logs})}
        return pl.DataFrame(
            {
                "stretch_id": [stretch.stretch_id for stretch in stretches],
                "is_unfinished": [stretch.is_unfinished for stretch in stretches],
                "log_id": [log.log_id for log in logs],
                "log_lines": [log.lines for log in logs],
                "source_number": [log.source for log in logs],
                "reading": [readings[log.reading] for log in logs],
                "is_table": [log.is_table for log in logs],
                "is_current": [log.settings in self._current for log in logs],
                "known_by": [known_by[log.source] for log in logs],
            }
        )

    def _rewrite(self, parts: list[Part], rows: pl.DataFrame, **columns: Any) -> Counter[int]:
        change: Counter[int] = Counter()
        for (number,), own in rows.partition_by("file_number", as_dict=True).items():
            marks = np.zeros(parts[number].rows, bool)
            marks[own["file_row_number"].to_numpy()] = True
            is_chosen = pl.lit(pl.Series(marks)).gather("row_number")
            values = {
                name: pl.when(is_chosen).then(value).otherwise(name)
                for name, value in columns.items()
            }
            change.update(rewrite(self._ledger, [parts[number]], **values))
        return change


def _slices(seconds: pl.DataFrame, rows: int) -> list[pl.DataFrame]:
    return seconds.with_columns(slice=pl.col("rows").cum_sum() // rows).partition_by("slice")


def _known_by(logs: list[Log]) -> str:
    """What tells clients apart in the same way in all these logs."""
    if len({log.reading for log in logs}) == 1:
        return "visitor"
    if len({log.address_settings for log in logs}) == 1 and not any(log.is_table for log in logs):
        return "address"
    identities = {log.identity for log in logs} - {None}
    agree = len({log.visitor_settings for log in logs}) == 1 and len(identities) <= 1
    return "visitor" if agree else "agent"


def _corrected_span(earlier: Log, later: Log) -> dict[str, datetime] | None:
    """The later text's time span, unless it lies apart from the earlier one or merely follows."""
    old_start, old_end = earlier.oldest_microsecond or 0, earlier.newest_microsecond or 0
    start, end = later.oldest_microsecond or 0, later.newest_microsecond or 0
    # A file that is rotated may go on a little before the place where it stopped.
    overlap = min(old_end, end) - max(old_start, start)
    is_rotated = (start - old_start) * (end - old_end) > 0 and overlap <= MINUTE
    if later.is_table and start % MINUTE == end % MINUTE == 0:
        end += MINUTE - 1
    if is_rotated or max(old_start, start) > min(old_end, end):
        return None
    return _span(start, end)


def _span(start: int, end: int) -> dict[str, datetime]:
    epoch = datetime.fromtimestamp(0, UTC)
    return {"start_at": epoch + start * MICROSECOND, "end_at": epoch + end * MICROSECOND}
