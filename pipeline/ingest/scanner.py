"""Cutting large blocks at a template's literals and coding the pieces, in compiled loops.

This takes a third of the time of a regular expression with groups. Lines that it cannot cut
are left to that expression, so it only has to be right about the lines that it accepts.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
import pyarrow as pa
from numba import njit, types

from pipeline.ingest.coded import Coded
from pipeline.ingest.streams import LONGEST_LINE

_memchr = types.ExternalFunction("memchr", types.intp(types.intp, types.intc, types.intp))
_memcmp = types.ExternalFunction("memcmp", types.intc(types.intp, types.intp, types.intp))
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_LONGEST_PROBE = 64


def scan(
    block: bytes, size: int, literals: Sequence[str], is_wanted: Sequence[bool]
) -> tuple[np.ndarray, np.ndarray, list[Coded]]:
    """Where each line starts, whether it could be cut, and the pieces that are wanted.

    A piece follows each literal, and runs up to the first byte of the next one.
    """
    text = np.frombuffer(block, np.uint8)
    words = np.ndarray(len(text) - 7, np.uint64, text, strides=(1,))
    encoded = [literal.encode() for literal in literals]
    bounds = np.cumsum([0, *map(len, encoded)])
    column_of = np.where(is_wanted, np.cumsum(is_wanted) - 1, -1)
    starts, is_cut = np.empty(size + 1, np.int64), np.empty(size, bool)
    spans = np.empty((sum(is_wanted), size, 2), np.int32)
    joined = np.frombuffer(b"".join(encoded), np.uint8)
    _cut(text, joined, bounds, column_of, starts, is_cut, spans)

    pieces = []
    for column in spans:
        codes, offsets = np.empty(size, np.int32), np.zeros(size + 1, np.int64)
        packed = np.empty(len(text), np.uint8)
        table = np.full(1 << (2 * size).bit_length(), -1, np.int32)
        count = _code(text, words, column, table, codes, offsets, packed)
        buffers = pa.py_buffer(offsets), pa.py_buffer(packed[: offsets[count]].copy())
        pieces.append(Coded(codes, pl.Series(pa.LargeStringArray.from_buffers(count, *buffers))))
    return starts, is_cut, pieces


@njit(cache=True, nogil=True)
def _cut(
    text: np.ndarray,
    literals: np.ndarray,
    bounds: np.ndarray,
    column_of: np.ndarray,
    starts: np.ndarray,
    is_cut: np.ndarray,
    spans: np.ndarray,
) -> None:
    base, at = np.intp(text.ctypes.data), 0
    for line in range(len(is_cut)):
        starts[line] = at
        line_feed = _memchr(base + at, 10, len(text) - at) - base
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
                delimiter = literals[bounds[piece + 1]]
                stop = _memchr(base + at, delimiter, end - at) - base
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
        is_cut[line] = fits
        at = line_feed + 1
    starts[len(is_cut)] = at


@njit(cache=True, nogil=True)
def _code(
    text: np.ndarray,
    words: np.ndarray,
    spans: np.ndarray,
    table: np.ndarray,
    codes: np.ndarray,
    offsets: np.ndarray,
    packed: np.ndarray,
) -> int:
    base, packed_base = np.intp(text.ctypes.data), np.intp(packed.ctypes.data)
    mask, count = len(table) - 1, 0
    for line in range(len(codes)):
        start, length = np.intp(spans[line, 0]), np.intp(spans[line, 1])
        mixed = np.uint64(length)
        if length < 8:
            for at in range(start, start + length):
                mixed = (mixed << np.uint64(8)) | np.uint64(text[at])
        else:
            for at in range(start, start + length - 8, 8):
                mixed = (mixed ^ words[at]) * _MIXER
                mixed ^= mixed >> np.uint64(32)
            mixed ^= words[start + length - 8]
        mixed *= _MIXER
        slot = np.intp(((mixed ^ (mixed >> np.uint64(32))) * _MIXER) >> np.uint64(36)) & mask
        code = -1
        # Giving up merely repeats a value, so colliding input cannot make this quadratic.
        for _ in range(_LONGEST_PROBE):
            known = table[slot]
            if known < 0:
                break
            if offsets[known + 1] - offsets[known] == length and (
                _memcmp(base + start, packed_base + offsets[known], length) == 0
            ):
                code = known
                break
            slot = (slot + 1) & mask
        if code < 0:
            code = table[slot] = count
            offset = offsets[count]
            for at in range(length):
                packed[offset + at] = text[start + at]
            count += 1
            offsets[count] = offset + length
        codes[line] = code
    return count
