"""Parsing a batch of files. One thread reads, several parse, and one keeps the accounts."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime
from time import time
from zlib import crc32
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from pipeline.errors import DataError
from pipeline.ingest.cleaning.records import Records, Rules, to_records
from pipeline.ingest.coded import Coded
from pipeline.ingest.discovery import LogFile, fingerprint, server_of, sources_of
from pipeline.ingest.erased import Sieve
from pipeline.ingest.formats import times
from pipeline.ingest.formats.reader import REASONS, Lines, Reader, Verdict
from pipeline.ingest.parts import LINE_BITS, is_expired, part_writer
from pipeline.ingest.reading import FileReader, Outcome, Segment
from pipeline.ingest.streams import BLOCK_BYTES, BLOCK_LINES
from pipeline.ingest.summary import listed
from pipeline.warehouse.drafts import new_draft
from pipeline.warehouse.ledger import Ledger, Log, Part
from pipeline.warehouse.project import Project
from pipeline.warehouse.tombstones import Tombstones, read_tombstones

TIE_BITS = 10
"""Of the line's number, below an export's own sequence number."""
MOST_WORKERS = 4

Sink = Callable[[pl.DataFrame, dict[str, Coded]], None]


@dataclass
class Parsed:
    """A batch whose parts lie in the store, uncommitted."""

    outcomes: list[Outcome]
    parts: list[Part]
    draft: str
    basis: str
    traces: dict[str, set[int]]
    suspects: set[int]
    """With `traces`, what the lines of erased visitors revealed."""


@dataclass(frozen=True)
class Block:
    """Parsed segments."""

    records: Records
    line_numbers: np.ndarray
    sequence: np.ndarray | None
    """Of each line, where its export orders it; else -1."""
    is_filtered: np.ndarray
    """Of each line, whether its reader left it out."""


def basis_of(ledger: Ledger) -> str:
    """What parsing took from the ledger. If that changes before the commit, it starts again."""
    head = ledger.head
    return fingerprint(head.timezone, head.erased, head.kept_from, len(ledger.expired))


def parse_files(
    project: Project,
    ledger: Ledger,
    files: Sequence[LogFile],
    on_progress: Callable[[int], None] | None = None,
    *,
    is_leased: bool = False,
    is_repair: bool = False,
) -> Parsed:
    store, zone = project.store, project.settings.timezone
    draft, sieve = new_draft(store, is_leased), Sieve(project.key, zone, read_tombstones(project))
    basis = basis_of(ledger) if zone == ledger.head.timezone else ""
    with part_writer(store, "requests", draft) as requests:
        accounts = Accounts(requests.add_coded)
        expired = is_expired(ledger, is_repair)
        outcomes = read_files(project, ledger, files, accounts, on_progress, sieve, expired)
    with part_writer(store, "rejects", draft) as rejects:
        for rows in accounts.rejects(project.settings.zone):
            rejects.add(rows)
    parts = requests.parts + rejects.parts
    return Parsed(outcomes, parts, draft, basis, sieve.traces, sieve.suspects)


def read_files(
    project: Project,
    ledger: Ledger,
    files: Sequence[LogFile],
    accounts: "Accounts",
    on_progress: Callable[[int], None] | None = None,
    sieve: Sieve | None = None,
    expired: pl.Expr | None = None,
) -> list[Outcome]:
    key, zone = project.key, project.settings.timezone
    rules = [Rules(source, key, zone, project.folder) for source in sources_of(project)]
    outcomes, file_reader = [Outcome(file) for file in files], FileReader(project, ledger)
    sieve = sieve or Sieve(key, zone, Tombstones())

    def parse(segments: list[Segment]) -> Block:
        block = _parse(segments, rules[segments[0].outcome.file.source_number])
        is_accepted = block.records.verdicts == Verdict.ACCEPTED
        places = _positions(block, 0, is_accepted)
        is_out = sieve.erased(block.records, places, segments[0].log)
        if expired is not None:
            is_out = is_out | block.records.numbers.select(expired).to_series().to_numpy()
        return replace(block, records=_without(block.records, is_out)) if is_out.any() else block

    def segments() -> Iterator[Segment]:
        done = 0
        for outcome in outcomes:
            source = rules[outcome.file.source_number].source
            for segment in file_reader.segments(outcome, source):
                if on_progress and file_reader.text:
                    on_progress(done + min(file_reader.text.file.tell(), outcome.file.size))
                yield segment
            done += outcome.file.size

    workers = min(os.cpu_count() or 1, MOST_WORKERS)
    with ThreadPoolExecutor(workers) as parsers, ThreadPoolExecutor(1) as accountant:
        under_way: deque[Future] = deque()
        for block in _blocks(segments()):
            under_way.append(accountant.submit(accounts.add, block, parsers.submit(parse, block)))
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


def _parse(block: list[Segment], rules: Rules) -> Block:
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
        is_filtered, sequence = lines.verdicts == Verdict.UNWANTED, lines["sequence"]
        records = to_records(lines, line_numbers, reader, rules)
        _note_local_times(block, lines, reader)
        order = None if sequence.is_empty else sequence.dense().fill_null(-1).to_numpy()
        return Block(records, line_numbers, order, is_filtered)
    except pl.exceptions.PolarsError as error:
        # The library's message may quote the data.
        names = listed(list(dict.fromkeys(segment.stretch.file for segment in block)))
        raise DataError(
            f"{names} could not be read as {reader.name} ({type(error).__name__}). Check the "
            "types of the columns, and the source's time_format."
        ) from None


def _note_local_times(block: list[Segment], lines: Lines, reader: Reader) -> None:
    """Told by each new log's first request: whether another zone makes it another instant."""
    starts = np.cumsum([0, *(segment.size for segment in block)])
    accepted = np.append(lines.rows(Verdict.ACCEPTED), starts[-1])
    firsts = accepted[np.searchsorted(accepted, starts[:-1])]
    chosen = [
        n
        for n, each in enumerate(block)
        if each.log.first_position is None and firsts[n] < starts[n + 1]
    ]
    if chosen:
        spelled = times.spelled_times(lines.take(firsts[chosen])).dense()
        one, other = (times.microseconds(spelled, reader, zone) for zone in ("UTC", "Etc/GMT-1"))
        for n, is_local in zip(chosen, one.ne_missing(other), strict=True):
            block[n].log.has_local_times = is_local


def _without(records: Records, is_out: np.ndarray) -> Records:
    verdicts, kept = records.verdicts, np.flatnonzero(~is_out)
    verdicts[np.flatnonzero(verdicts == Verdict.ACCEPTED)[is_out]] = Verdict.UNWANTED
    texts = {name: text.take(kept) for name, text in records.texts.items()}
    return Records(verdicts, records.numbers[kept], texts, records.agent_id[kept])


def _positions(block: Block, firsts: np.ndarray | int, is_accepted: np.ndarray) -> np.ndarray:
    lines = block.line_numbers[is_accepted]
    if block.sequence is None:
        return firsts + lines
    sequence = block.sequence[is_accepted]
    return np.where(sequence < 0, firsts + lines, sequence << TIE_BITS | lines % 2**TIE_BITS)


class Accounts:
    """Takes parsed blocks in order: counts their lines, and gives each row its place."""

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._rejects: list[pl.DataFrame] = []
        self._log_of: dict[int, Log] = {}

    def add(self, block: list[Segment], parsing: Future) -> None:
        parsed: Block = parsing.result()
        records, line_numbers = parsed.records, parsed.line_numbers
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
                _widen_span(log, instants[row : row + count])
            counts.append(count)
            first_positions.append(log.first_position or 0)
            line, row = line + segment.size, row + count

        stretch_ids = np.array([segment.stretch.stretch_id for segment in block])
        if (verdicts > Verdict.SKIPPED).any() or parsed.is_filtered.any():
            every_id = stretch_ids.repeat([segment.size for segment in block])
            lines = _with_nearest_days(every_id, line_numbers, verdicts, numbers["day"])
            self._rejects.append(lines.filter(pl.col("verdict") > Verdict.SKIPPED))
            _note_filtered(block, lines.filter(parsed.is_filtered))
        if len(numbers):
            numbers = numbers.with_columns(
                position=_positions(parsed, np.repeat(first_positions, counts), is_accepted),
                source=pl.lit(block[0].outcome.file.source_number, pl.Int16),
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


def _with_nearest_days(
    stretch_ids: np.ndarray, lines: np.ndarray, verdicts: np.ndarray, days: pl.Series
) -> pl.DataFrame:
    rows = pl.DataFrame({"stretch_id": stretch_ids, "line_number": lines, "verdict": verdicts})
    accepted = np.flatnonzero(verdicts == Verdict.ACCEPTED)
    rows = rows.with_columns(day=days.clear(len(rows)).scatter(accepted, days))
    return rows.with_columns(pl.col("day").forward_fill().backward_fill().over("stretch_id"))


def _note_filtered(block: list[Segment], lines: pl.DataFrame) -> None:
    stretches = {segment.stretch.stretch_id: segment.stretch for segment in block}
    counts = lines.drop_nulls("day").group_by("stretch_id", "day").len().sort(pl.all())
    for stretch_id, day, count in counts.iter_rows():
        stretches[stretch_id].filtered_days.append(day)
        stretches[stretch_id].filtered_lines.append(count)


def _first_position(microsecond: int, content: str) -> int:
    """The log that starts earlier goes first, so that a rotation keeps the order of its lines."""
    second = microsecond // 10**6 % (1 << 24)
    return (second << 8 | crc32(content.encode()) % 256) << LINE_BITS


def _widen_span(log: Log, instants: np.ndarray) -> None:
    oldest, newest = int(instants.min()), int(instants.max())
    log.oldest_microsecond = min(log.oldest_microsecond or oldest, oldest)
    log.newest_microsecond = max(log.newest_microsecond or newest, newest)
