"""Logs whose lines are variables between fixed texts."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from pipeline.ingest.coded import Coded, rewrite
from pipeline.ingest.formats.columns import FieldColumns, used_columns
from pipeline.ingest.formats.reader import Lines, Reader, Verdict, lines_at, split_lines
from pipeline.ingest.formats.values import DECODED_PATHS, encoded_again, mapped

SCAN_FROM_BYTES = 12 << 20
"""Smaller blocks are done before Numba would be loaded."""

SAMPLE_BYTES = 1 << 13
ADDRESS_AND_PORT = "client_and_port"
TIME_PIECE = "time+"
"""Starts the names of the further pieces of the variable `time`."""
ESCAPE = re.compile(rb"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|([\\\"/bfnrtv]))")


@dataclass(frozen=True)
class Slot:
    before: str
    name: str
    pattern: str
    is_checked: bool = False
    """Whether the pattern says more than that the value ends at the next literal."""


@dataclass(frozen=True)
class Template:
    """The last slot takes the rest of the line."""

    name: str
    slots: tuple[Slot, ...]
    mapping: FieldColumns
    has_escapes: bool = True

    @cached_property
    def captured(self) -> dict[int, str]:
        first = {slot.name: index for index, slot in reversed(list(enumerate(self.slots)))}
        time_pieces = [name for name in first if name.startswith(TIME_PIECE)]
        return dict(
            sorted((first[name], name) for name in used_columns(self.mapping) + time_pieces)
        )

    @cached_property
    def pattern(self) -> str:
        groups = (
            re.escape(slot.before).replace("\\ ", " ").replace("\\\t", "\t")
            + f"({'' if index in self.captured else '?:'}{slot.pattern})"
            for index, slot in enumerate(self.slots)
        )
        return f"^{''.join(groups)}$"

    def match(self, texts: pl.Series) -> Lines:
        groups = texts.str.extract_groups(self.pattern).struct.unnest().get_columns()
        columns = dict(zip(self.captured.values(), map(Coded.of, groups), strict=True))
        return self._lines(groups[0].is_not_null().to_numpy(), columns, may_escape=True)

    def scan(self, block: bytes, size: int, is_first: bool) -> tuple[Lines, np.ndarray]:
        """The lines that need no regular expression, and where all lines start."""
        from pipeline.ingest.formats.scanner import scan

        wanted = [
            index
            for index, slot in enumerate(self.slots)
            if slot.is_checked or index in self.captured or index == len(self.slots) - 1
        ]
        is_wanted = [index in wanted for index in range(len(self.slots))]
        starts, fits, pieces = scan(block, size, [slot.before for slot in self.slots], is_wanted)
        columns = {}
        for index, piece in zip(wanted, pieces, strict=True):
            is_valid = piece.values.str.contains(f"^(?:{self.slots[index].pattern})$")
            if not is_first and index == wanted[-1]:
                # Further quoted fields may mean something to an earlier template.
                is_valid &= ~piece.values.str.contains('"', literal=True)
            if not is_valid.all():
                fits &= piece.spread(is_valid.to_numpy())
            if index in self.captured:
                columns[self.captured[index]] = piece
        return self._lines(fits, columns, may_escape=b"\\" in block), starts

    @property
    def can_be_scanned(self) -> bool:
        return all(slot.before and slot.before[0].isascii() for slot in self.slots[1:])

    def _lines(self, fits: np.ndarray, columns: dict[str, Coded], may_escape: bool) -> Lines:
        for name, column in columns.items():
            if name == ADDRESS_AND_PORT:
                columns[name] = column.map(lambda value: value.str.replace(":[0-9]+$", ""))
            elif not self.has_escapes:
                columns[name] = column.map(lambda value: value.str.strip_chars('"'))
            elif may_escape:
                columns[name] = column.having(rewrite(column.values, r"\\", _unescape))
            if name in DECODED_PATHS:
                columns[name] = columns[name].map(encoded_again)
        if further := [each for name, each in columns.items() if name.startswith(TIME_PIECE)]:
            pieces = [pl.lit(each.dense()) for each in (columns["time"], *further)]
            columns["time"] = Coded.of(pl.select(pl.concat_str(pieces, separator=" ")).to_series())
        verdicts = np.where(fits, Verdict.ACCEPTED, Verdict.MISMATCH).astype(np.uint8)
        return Lines(verdicts, mapped(self.mapping, columns))


def _unescape(text: str) -> str:
    def meaning(escape: re.Match[bytes]) -> bytes:
        byte, code_point, letter = escape.groups()
        if code_point:
            return chr(int(code_point, 16)).encode(errors="replace")
        return bytes.fromhex(byte.decode()) if byte else b" " if letter.isalpha() else letter

    return ESCAPE.sub(meaning, text.encode()).replace(b"\0", b"").decode(errors="replace")


@dataclass(frozen=True, kw_only=True)
class TemplateReader(Reader):
    templates: tuple[Template, ...]
    """Tried in turn, as a server's format may change within a file."""

    def mapping(self) -> FieldColumns:
        return self.templates[0].mapping

    def strict(self) -> Reader:
        """A combined line that is cut short may fit the common format."""
        names = (self.name, self.templates[0].name)
        return replace(self, templates=tuple(each for each in self.templates if each.name in names))

    def _scannable(self, block: bytes) -> Template | None:
        """The first template that fits any of the block's first lines."""
        sample = split_lines(block[: block.rfind(b"\n", 0, SAMPLE_BYTES) + 1] + b"\n")
        fitting = (each for each in self.templates if sample.str.contains(each.pattern).any())
        template = next(fitting, self.templates[0])
        return template if template.can_be_scanned else None

    def read(self, block: bytes, size: int) -> Lines:
        lines = Lines.judged(size, Verdict.MISMATCH)
        if len(block) >= SCAN_FROM_BYTES and (scannable := self._scannable(block)):
            lines, starts = scannable.scan(block, size, is_first=scannable is self.templates[0])
            rows = lines.rows(Verdict.MISMATCH)
            if not len(rows):
                return lines
            block = lines_at(block, starts, rows)
        rows, texts = lines.rows(Verdict.MISMATCH), split_lines(block)
        rest = Lines.judged(len(rows), Verdict.MISMATCH)
        rest.excuse(texts)
        for template in self.templates:
            if len(unread := rest.rows(Verdict.MISMATCH)):
                rest.patch(unread, template.match(texts.gather(unread)))
        lines.patch(rows, rest)
        return lines
