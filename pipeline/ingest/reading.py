"""Finding what is new in one file, and cutting that into segments for its reader."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Any

from pipeline.errors import DataError
from pipeline.ingest.discovery import LogFile, fingerprint, new_log, open_log
from pipeline.ingest.formats.detection import PARQUET, detect
from pipeline.ingest.formats.nested import NestedReader
from pipeline.ingest.formats.reader import Reader
from pipeline.ingest.prefixes import (
    goes_on_from,
    keyed_digest,
    keyed_number,
    openings_of,
    possible_prefixes,
)
from pipeline.ingest.streams import Text, as_utf8, count_lines, open_text
from pipeline.settings.sources import Source
from pipeline.warehouse.ledger import Ledger, Log, Stretch
from pipeline.warehouse.project import Project

FEWEST_REJECTS_TO_REFUSE = 10
HOPELESS_LINES = 2_000_000


@dataclass
class Outcome:
    """What reading a file found. It is yet to be checked against the ledger and committed."""

    file: LogFile
    log: Log | None = None
    base: Log | None = None
    """The known log with which the file begins, as it was then."""
    stretches: list[Stretch] = field(default_factory=list)
    unwanted: int = 0
    first_fault: str = ""
    refusal: str | None = None
    is_refusal_lasting: bool = True
    notes: list[str] = field(default_factory=list)

    @property
    def continues(self) -> bool:
        return self.base is not None and self.base.settings == self.file.settings

    def refuse_if_unreadable(self, earlier: list[Stretch]) -> None:
        stretches = [*earlier, *self.stretches]
        accepted = sum(stretch.accepted for stretch in stretches)
        rejected = sum(stretch.rejected for stretch in stretches if not stretch.is_unfinished)
        readable = accepted + self.unwanted + sum(stretch.skipped for stretch in earlier)
        is_many = rejected >= FEWEST_REJECTS_TO_REFUSE or not readable
        if rejected > readable and is_many and self.first_fault and not self.refusal:
            self.refusal = (
                f"is mostly unreadable as {self.stretches[0].format}, and adds nothing: "
                f"{rejected:,} of {accepted + rejected:,} lines fail, and {self.first_fault}. "
                "Check format, log_format, columns, date_order and time_format under [[sources]]"
            )


@dataclass
class Segment:
    outcome: Outcome
    log: Log
    stretch: Stretch
    reader: Reader
    content: Any
    """Whole lines of UTF-8, or a data frame of a Parquet file's rows."""
    first_line: int
    size: int


class FileReader:
    def __init__(self, project: Project, ledger: Ledger) -> None:
        self._project, self._key, self._ledger = project, project.key, ledger
        self._new_ids: set[int] = set()
        self.text: Text | None = None
        """The one being read, for showing progress."""

    def segments(self, outcome: Outcome, source: Source) -> Iterator[Segment]:
        """Fills in the outcome along the way. A file that cannot be read is refused there."""
        try:
            with ExitStack() as stack:
                yield from self._read(outcome, source, stack)
        except DataError as error:
            outcome.refusal = str(error)
        except OSError as error:
            outcome.refusal = f"cannot be read: {error.strerror or type(error).__name__}"
            outcome.is_refusal_lasting = False

    def _read(self, outcome: Outcome, source: Source, stack: ExitStack) -> Iterator[Segment]:
        file = outcome.file

        def start() -> Text:
            stack.close()
            self.text = stack.enter_context(open_text(file, source.encoding))
            return self.text

        text = start()
        if not (head := text.head()):
            return
        openings = openings_of(self._key, head)
        opening = openings[-1] if openings else 0
        known = possible_prefixes(self._ledger, file, openings)
        for log in known:
            if (log.stamp, log.settings) == (file.stamp, file.settings) and not log.is_forgotten:
                outcome.base = outcome.log = log
                return
        for log in known:
            if goes_on_from(self._key, text, log):
                if not log.is_forgotten:
                    outcome.base = log
                    break
                if _ends_with(text, log):
                    outcome.log = log
                    outcome.notes.append("stays out, as its text was forgotten")
                    return
            text = start()

        if (base := outcome.base) and outcome.continues:
            log = replace(base, stamp=file.stamp)
            if _ends_with(text, base):
                outcome.log = log
                return
            log.file, log.opening = file.name, opening
        else:
            text = start() if base else text
            log_id = base.log_id if base else self._new_id(file, opening, 0)
            log = new_log(self._project, log_id, file, opening)
        if (reader := detect(file, head, source)) is None:
            if opening:
                outcome.notes.append("has no finished line yet")
            return
        outcome.log, log.is_table, log.identity = log, reader.is_table, reader.identity
        if not outcome.continues:
            log.reading = fingerprint(file.settings, reader.name, reader.mapping())
            outcome.notes += reader.notes
        if head.startswith(PARQUET) and isinstance(reader, NestedReader):
            yield from self._rows(outcome, log, reader, text)
        else:
            yield from self._lines(outcome, log, reader, text, source)
        log.size, log.digest = text.size, keyed_digest(self._key, text.hasher.digest())

    def _rows(
        self, outcome: Outcome, log: Log, reader: NestedReader, text: Text
    ) -> Iterator[Segment]:
        text.skip(outcome.file.size)
        log.finished_size = text.size
        stretch = self._new_stretch(outcome, log, reader)
        with open_log(outcome.file.location) as file:
            for rows in reader.batches(file):
                yield Segment(
                    outcome, log, stretch, reader, rows, log.finished_lines + 1, len(rows)
                )
                log.finished_lines += len(rows)

    def _lines(
        self, outcome: Outcome, log: Log, reader: Reader, text: Text, source: Source
    ) -> Iterator[Segment]:
        stretch = None
        if reader.head_lines and not log.finished_lines:
            stretch = self._new_stretch(outcome, log, reader)
            text.skip_lines(reader.head_lines)
            log.finished_lines = stretch.lines = stretch.skipped = reader.head_lines
        for block, count in text.blocks(has_quotes=reader.head_lines > 0):
            stretch = stretch or self._new_stretch(outcome, log, reader)
            if (
                stretch.lines > HOPELESS_LINES
                and 10 * (stretch.accepted + outcome.unwanted) < stretch.lines
            ):
                raise DataError(
                    f"has hardly a request in {stretch.lines:,} lines, and adds nothing"
                )
            block, is_text = as_utf8(block)
            if not is_text and reader.is_table:
                outcome.notes.append(f"has bytes that are not {source.encoding}; set its encoding")
            for section_reader, section, directive in reader.sections(block, log.directive):
                size = count if section is block else count_lines(section)
                yield Segment(
                    outcome, log, stretch, section_reader, section, log.finished_lines + 1, size
                )
                log.finished_lines += size
                log.directive = directive
        log.finished_size = text.size
        if rest := text.rest():
            stretch = self._new_stretch(outcome, log, reader, is_unfinished=True)
            rest = as_utf8(rest + b"\n")[0]
            # Half a #Fields line says nothing yet.
            [(reader, *_)] = reader.sections(b"\n", log.directive)
            yield Segment(
                outcome, log, stretch, reader.strict(), rest, stretch.first_line, count_lines(rest)
            )

    def _new_stretch(
        self, outcome: Outcome, log: Log, reader: Reader, is_unfinished: bool = False
    ) -> Stretch:
        first_line = log.finished_lines + 1
        stretch_id = self._new_id(outcome.file, log.opening, first_line)
        stretch = Stretch(stretch_id, log.log_id, log.file, reader.name, first_line, is_unfinished)
        outcome.stretches.append(stretch)
        return stretch

    def _new_id(self, file: LogFile, opening: int, line: int) -> int:
        """Made from the content, so that the same logs give the same tables."""
        ledger = self._ledger
        new_id = keyed_number(self._key, f"{file.name} {opening} {line}".encode())
        while new_id in self._new_ids or new_id in ledger.logs or new_id in ledger.stretches:
            new_id = keyed_number(self._key, new_id.to_bytes(8))
        self._new_ids.add(new_id)
        return new_id


def _ends_with(text: Text, log: Log) -> bool:
    """For a text that begins with the log, and has been read up to its last line end."""
    unfinished = log.size - log.finished_size
    return len(text.peek(unfinished + 1)) == unfinished
