"""Cutting large blocks at a template's literals and coding the pieces, in compiled loops.

This takes a third of the time of a regular expression with groups. Lines that it cannot cut
are left to that expression, so it only has to be right about the lines that it accepts.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
from numba import njit, types

from pipeline.ingest.coded import Coded
from pipeline.ingest.streams import LONGEST_LINE

memchr: Any = types.ExternalFunction("memchr", types.intp(types.intp, types.intc, types.intp))
memcmp: Any = types.ExternalFunction("memcmp", types.intc(types.intp, types.intp, types.intp))
_memcpy: Any = types.ExternalFunction("memcpy", types.intp(types.intp, types.intp, types.intp))
TILE_LINES = 256
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_LONGEST_PROBE = 64


class Scan(NamedTuple):
    """A block, and what the loops make of it. The last five have an entry for each column."""

    text: np.ndarray
    words: np.ndarray
    starts: np.ndarray
    is_cut: np.ndarray
    tables: np.ndarray
    codes: np.ndarray
    counts: np.ndarray
    offsets: np.ndarray
    packed: np.ndarray

    @classmethod
    def of(cls, block: bytes, size: int, columns: int) -> "Scan":
        # Read-only whatever holds the bytes, so that the loops are compiled once.
        text = np.frombuffer(memoryview(block).toreadonly(), np.uint8)
        return cls(
            text=text,
            words=np.ndarray(len(text) - 7, np.uint64, text, strides=(1,)),
            starts=np.zeros(size + 1, np.int64),
            is_cut=np.empty(size, bool),
            tables=np.zeros((columns, 1 << (size + size // 2).bit_length()), np.int32),
            codes=np.empty((columns, size), np.int32),
            counts=np.zeros(columns, np.int64),
            offsets=np.zeros((columns, size + 1), np.int32),
            packed=np.empty((columns, len(text)), np.uint8),
        )

    def pieces(self) -> list[Coded]:
        pieces = []
        for column, count in enumerate(self.counts):
            content = self.packed[column, : self.offsets[column, count]].copy()
            buffers = map(pa.py_buffer, (self.offsets[column], content))
            values = pl.Series(pa.StringArray.from_buffers(count, *buffers))
            pieces.append(Coded(self.codes[column], values))
        return pieces


def scan(
    block: bytes, size: int, literals: Sequence[str], is_wanted: Sequence[bool]
) -> tuple[np.ndarray, np.ndarray, list[Coded]]:
    """Where each line starts, whether it could be cut, and the pieces that are wanted.

    A piece follows each literal, and runs up to the first byte of the next one.
    """
    encoded = [literal.encode() for literal in literals]
    bounds = np.cumsum([0, *map(len, encoded)])
    column_of = np.where(is_wanted, np.cumsum(is_wanted) - 1, -1)
    found = Scan.of(block, size, sum(is_wanted))
    _scan(found, np.frombuffer(b"".join(encoded), np.uint8), bounds, column_of)
    return found.starts, found.is_cut, found.pieces()


@njit(cache=True, nogil=True)
def _scan(scan: Scan, literals: np.ndarray, bounds: np.ndarray, column_of: np.ndarray) -> None:
    spans = np.empty((len(scan.counts), TILE_LINES, 2), np.int64)
    for first in range(0, len(scan.is_cut), TILE_LINES):
        is_cut = scan.is_cut[first : first + TILE_LINES]
        _cut(scan.text, literals, bounds, column_of, scan.starts[first:], is_cut, spans)
        code_tile(scan, spans, first)


@njit
def code_tile(scan: Scan, spans: np.ndarray, first: int) -> None:
    """A few lines at a time, so that their bytes are still in the cache when they are coded."""
    for column in range(len(scan.counts)):
        scan.counts[column] = _code(
            scan.text, scan.words, spans[column], scan.tables[column],
            scan.codes[column, first : first + TILE_LINES],
            scan.counts[column], scan.offsets[column], scan.packed[column],
        )  # fmt: skip


@njit
def _cut(
    text: np.ndarray,
    literals: np.ndarray,
    bounds: np.ndarray,
    column_of: np.ndarray,
    starts: np.ndarray,
    is_cut: np.ndarray,
    spans: np.ndarray,
) -> None:
    base = np.intp(text.ctypes.data)
    for line in range(len(is_cut)):
        at = starts[line]
        line_feed = memchr(base + at, 10, len(text) - at) - base
        end = line_feed - 1 if line_feed > at and text[line_feed - 1] == 13 else line_feed
        fits = at < end <= at + LONGEST_LINE
        for piece in range(len(column_of)):
            for index in range(bounds[piece], bounds[piece + 1]):
                fits = fits and at < end and text[at] == literals[index]
                at += 1
            if not fits:
                break
            stop = end
            if piece + 1 < len(column_of):
                stop = memchr(base + at, literals[bounds[piece + 1]], end - at) - base
                # A backslash may escape the delimiter.
                if stop < at or (stop > at and text[stop - 1] == 92):
                    fits = False
                    break
            if column_of[piece] >= 0:
                spans[column_of[piece], line, 0] = at
                spans[column_of[piece], line, 1] = stop - at
            at = stop
        if not fits:
            for column in range(len(spans)):
                spans[column, line, 0] = spans[column, line, 1] = 0
        is_cut[line], starts[line + 1] = fits, line_feed + 1


@njit
def _code(
    text: np.ndarray,
    words: np.ndarray,
    spans: np.ndarray,
    table: np.ndarray,
    codes: np.ndarray,
    count: int,
    offsets: np.ndarray,
    packed: np.ndarray,
) -> int:
    """`table` holds each known value's code plus one; `packed` the values, end to end."""
    base, packed_base = np.intp(text.ctypes.data), np.intp(packed.ctypes.data)
    mask, code = len(table) - 1, -1
    for line in range(len(codes)):
        start, length = spans[line, 0], spans[line, 1]
        if (
            line
            and length == spans[line - 1, 1]
            and (not length or not memcmp(base + start, base + spans[line - 1, 0], length))
        ):
            codes[line] = code
            continue
        mixed = np.uint64(length)
        if length < 8:
            for at in range(start, start + length):
                mixed = (mixed << np.uint64(8)) | np.uint64(text[np.uint64(at)])
        else:
            for at in range(start, start + length - 8, 8):
                word = words[np.uint64(at)] * _MIXER
                mixed = ((mixed << np.uint64(23)) | (mixed >> np.uint64(41))) + word
            mixed ^= words[start + length - 8]
        mixed = (mixed ^ (mixed >> np.uint64(29))) * _MIXER
        slot = np.intp(((mixed ^ (mixed >> np.uint64(32))) * _MIXER) >> np.uint64(36)) & mask
        code = -1
        # Giving up merely repeats a value, so colliding input cannot make this quadratic.
        for _ in range(_LONGEST_PROBE):
            known = table[slot] - 1
            if known < 0:
                break
            if offsets[known + 1] - offsets[known] == length and not memcmp(
                base + start, packed_base + offsets[known], length
            ):
                code = known
                break
            slot = (slot + 1) & mask
        if code < 0:
            _memcpy(packed_base + offsets[count], base + start, length)
            offsets[count + 1] = offsets[count] + length
            code, count = count, count + 1
            table[slot] = count
        codes[line] = code
    return count
