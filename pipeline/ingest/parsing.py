"""Parsing a batch of files. One thread reads, several parse, and one keeps the accounts."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from time import time
from zlib import crc32
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from pipeline.errors import DataError
from pipeline.ingest.cleaning.records import Records, Rules, to_records
from pipeline.ingest.coded import Coded
from pipeline.ingest.discovery import LogFile, server_of, sources_of
from pipeline.ingest.formats.reader import REASONS, Verdict
from pipeline.ingest.parts import part_writer
from pipeline.ingest.reading import FileReader, Outcome, Segment
from pipeline.ingest.streams import BLOCK_BYTES, BLOCK_LINES
from pipeline.ingest.summary import listed
from pipeline.warehouse.ledger import Ledger, Log, Part, Tombstone
from pipeline.warehouse.project import Project

LINE_BITS = 31
MOST_WORKERS = 4

Sink = Callable[[pl.DataFrame, dict[str, Coded]], None]


@dataclass
class Parsed:
    """A batch whose parts lie in the store, uncommitted."""

    outcomes: list[Outcome]
    parts: list[Part]
    bars: list[Tombstone]


def parse_files(
    project: Project,
    ledger: Ledger,
    files: Sequence[LogFile],
    on_progress: Callable[[int], None] | None = None,
    part_prefix: str = "",
) -> Parsed:
    with part_writer(project.store, "requests", part_prefix) as requests:
        accounts = Accounts(requests.add_coded)
        outcomes = read_files(project, ledger, files, accounts, on_progress)
    with part_writer(project.store, "rejects", part_prefix) as rejects:
        for rows in accounts.rejects(project.settings.zone):
            rejects.add(rows)
    return Parsed(outcomes, requests.parts + rejects.parts, ledger.bars)


def read_files(
    project: Project,
    ledger: Ledger,
    files: Sequence[LogFile],
    accounts: "Accounts",
    on_progress: Callable[[int], None] | None = None,
) -> list[Outcome]:
    doors = [
        Rules(source, project.key, project.settings.timezone, project.folder, tuple(ledger.bars))
        for source in sources_of(project)
    ]
    outcomes, file_reader = [Outcome(file) for file in files], FileReader(project.key, ledger)

    def segments() -> Iterator[Segment]:
        done = 0
        for outcome in outcomes:
            source = doors[outcome.file.source_number].source
            for segment in file_reader.segments(outcome, source):
                if on_progress and file_reader.text:
                    on_progress(done + min(file_reader.text.file.tell(), outcome.file.size))
                yield segment
            done += outcome.file.size

    workers = min(os.cpu_count() or 1, MOST_WORKERS)
    with ThreadPoolExecutor(workers) as parsers, ThreadPoolExecutor(1) as accountant:
        under_way: deque[Future] = deque()
        for block in _blocks(segments()):
            door = doors[block[0].outcome.file.source_number]
            under_way.append(
                accountant.submit(accounts.add, block, parsers.submit(_parse, block, door))
            )
            while len(under_way) > workers:
                under_way.popleft().result()
        for job in under_way:
            job.result()
    return outcomes


def _blocks(segments: Iterator[Segment]) -> Iterator[list[Segment]]:
    """Small segments that are read alike are parsed together; unfinished last lines go last."""
    waiting: dict[object, list[Segment]] = {}
    size = lines = 0

    def release() -> list[list[Segment]]:
        nonlocal size, lines
        blocks = sorted(waiting.values(), key=lambda block: block[0].stretch.is_unfinished)
        waiting.clear()
        size = lines = 0
        return blocks

    for segment in segments:
        is_text = not isinstance(segment.content, pl.DataFrame)
        length = len(segment.content) if is_text else segment.content.estimated_size()
        if size + length > BLOCK_BYTES or lines + segment.size > BLOCK_LINES:
            yield from release()
        schema = None if is_text else str(segment.content.schema)
        kind = (segment.reader, segment.outcome.file.source_number, schema)
        waiting.setdefault(kind, []).append(segment)
        size, lines = size + length, lines + segment.size
        if size > BLOCK_BYTES // 2:
            yield from release()
    yield from release()


def _parse(block: list[Segment], door: Rules) -> tuple[Records, np.ndarray]:
    reader, contents = block[0].reader, [segment.content for segment in block]
    for segment in block:
        segment.content = None
    if isinstance(contents[0], pl.DataFrame):
        content = pl.concat(contents)
    else:
        content = contents[0] if len(contents) == 1 else b"".join(contents)
    line_numbers = np.concatenate([np.arange(each.size) + each.first_line for each in block])
    try:
        lines = reader.read(content, len(line_numbers))
        del content, contents
        return to_records(lines, line_numbers, reader, door), line_numbers
    except pl.exceptions.PolarsError as error:
        # The library's message may quote the data.
        names = listed(list(dict.fromkeys(segment.stretch.file for segment in block)))
        raise DataError(
            f"{names} could not be read as {reader.name} ({type(error).__name__}). Check the "
            "types of the columns, and the source's time_format."
        ) from None


class Accounts:
    """Takes parsed blocks in order: counts their lines, and gives each row its place."""

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._rejects: list[pl.DataFrame] = []
        self._log_of: dict[int, Log] = {}

    def add(self, block: list[Segment], parsing: Future) -> None:
        records, line_numbers = parsing.result()
        verdicts, numbers = records.verdicts, records.numbers
        is_accepted = verdicts == Verdict.ACCEPTED
        instants = numbers["occurred_at"].to_physical().to_numpy()
        visitors = numbers["visitor_id"].to_numpy()
        counts, first_positions = [], []
        line = row = 0
        for segment in block:
            own = verdicts[line : line + segment.size]
            count = self._count(segment, own)
            log = segment.log
            if count:
                if log.first_position is None:
                    page = records.texts["page"]
                    content = f"{visitors[row]} {page.values[int(page.codes[row])]}"
                    log.first_position = _first_position(int(instants[row]), content)
                if segment.stretch.first_microsecond is None:
                    segment.stretch.first_microsecond = int(instants[row])
                _widen_spans(segment, instants[row : row + count])
            counts.append(count)
            first_positions.append(log.first_position or 0)
            line, row = line + segment.size, row + count

        stretch_ids = np.array([segment.stretch.stretch_id for segment in block])
        if (verdicts > Verdict.SKIPPED).any():
            every_id = stretch_ids.repeat([segment.size for segment in block])
            self._note_rejects(every_id, line_numbers, verdicts, numbers["day"])
        if len(numbers):
            numbers = numbers.with_columns(
                position=np.repeat(first_positions, counts) + line_numbers[is_accepted],
                stretch_id=stretch_ids.repeat(counts),
            )
            servers = pl.Series([server_of(segment.stretch.file) for segment in block])
            server = Coded(np.arange(len(block), dtype=np.int32).repeat(counts), servers)
            self._sink(numbers, records.texts | {"server": server})

    def _count(self, segment: Segment, verdicts: np.ndarray) -> int:
        stretch, is_rejected = segment.stretch, verdicts > Verdict.SKIPPED
        accepted = segment.size - int(np.count_nonzero(verdicts))
        rejected = int(np.count_nonzero(is_rejected))
        stretch.lines += segment.size
        stretch.accepted += accepted
        stretch.rejected += rejected
        stretch.skipped += segment.size - accepted - rejected
        segment.outcome.unwanted += int(np.count_nonzero(verdicts == Verdict.UNWANTED))
        if rejected:
            self._log_of[stretch.stretch_id] = segment.log
            first = int(is_rejected.argmax())
            if stretch.is_unfinished:
                is_cut = np.isin(verdicts, [Verdict.MISMATCH, Verdict.CELL_COUNT, Verdict.NOT_JSON])
                verdicts[is_cut] = Verdict.UNFINISHED
            elif not segment.outcome.first_fault:
                fault = f"line {segment.first_line + first:,} {REASONS[verdicts[first]]}"
                segment.outcome.first_fault = fault
        return accepted

    def _note_rejects(
        self, stretch_ids: np.ndarray, lines: np.ndarray, verdicts: np.ndarray, days: pl.Series
    ) -> None:
        rows = pl.DataFrame({"stretch_id": stretch_ids, "line_number": lines, "verdict": verdicts})
        accepted = np.flatnonzero(verdicts == Verdict.ACCEPTED)
        rows = rows.with_columns(day=days.clear(len(rows)).scatter(accepted, days))
        nearest = pl.col("day").forward_fill().backward_fill().over("stretch_id")
        self._rejects.append(rows.with_columns(nearest).filter(pl.col("verdict") > Verdict.SKIPPED))

    def rejects(self, zone: ZoneInfo) -> Iterator[pl.DataFrame]:
        """A line with no readable one near it goes to its log's last day, or else to today."""
        names = {each: log.file for each, log in self._log_of.items()}
        last_days = {
            each: datetime.fromtimestamp((log.newest_microsecond or 0) / 1e6 or time(), zone).date()
            for each, log in self._log_of.items()
        }
        reasons = {int(verdict): reason for verdict, reason in REASONS.items()}
        for rows in self._rejects:
            yield rows.select(
                day=pl.col("day").fill_null(pl.col("stretch_id").replace_strict(last_days)),
                file=pl.col("stretch_id").replace_strict(names),
                line_number="line_number",
                reason=pl.col("verdict").replace_strict(reasons),
                stretch_id="stretch_id",
            )


def _first_position(microsecond: int, content: str) -> int:
    """The log that starts earlier goes first, so that a rotation keeps the order of its lines."""
    second = microsecond // 10**6 % (1 << 24)
    return (second << 8 | crc32(content.encode()) % 256) << LINE_BITS


def _widen_spans(segment: Segment, instants: np.ndarray) -> None:
    oldest, newest = int(instants.min()), int(instants.max())
    spans: list[Outcome | Log] = [segment.outcome, segment.log]
    for span in spans:
        span.oldest_microsecond = min(span.oldest_microsecond or oldest, oldest)
        span.newest_microsecond = max(span.newest_microsecond or newest, newest)
