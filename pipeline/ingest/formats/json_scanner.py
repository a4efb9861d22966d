"""Picking members out of large blocks of JSON Lines, in compiled loops.

This is several times as quick as decoding. Lines that it cannot read just as the decoder would
are left to the decoder.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numba import njit

from pipeline.ingest.coded import Coded
from pipeline.ingest.formats.members import FIRST, KeyPath, name_of
from pipeline.ingest.formats.scanner import TILE_LINES, Scan, code_tile, memchr, memcmp
from pipeline.ingest.streams import LONGEST_LINE

TEXT = r'"(?:[^\\\x00-\x1f]|\\["\\/bfnrt]|\\u(?:00[2-9a-fA-F][0-9a-fA-F]|20[0-9a-fA-F]{2}))*"'
WHOLE_OR_WORD = "0|-?[1-9][0-9]{0,17}|true|false|null|"
"""The decoder spells other numbers in its own way."""
FRACTION = r"[0-9]+\.[0-9]+"

DEEPEST = 16
UNWANTED = -1
QUOTE, BACKSLASH, COMMA, COLON, SPACE = map(ord, '"\\,: ')
OBJECT, LIST, MINUS, POINT, ZERO, NINE, LETTER_A, LETTER_Z = map(ord, "{[-.09az")
WORDS = tuple(int.from_bytes(word) for word in (b"true", b"false", b"null"))
TO_CLOSE = 2
"""What to add to an opening bracket to get the closing one."""


class Tree(NamedTuple):
    """The wanted paths. Node 0 is the line; a node's children are numbered in a row."""

    keys: np.ndarray
    key_bounds: np.ndarray
    child_bounds: np.ndarray
    columns: np.ndarray
    """Of the leaves."""
    openers: np.ndarray
    """The bracket that an inner node's value starts with."""

    @classmethod
    def of(cls, paths: Sequence[KeyPath]) -> "Tree":
        nodes: list[KeyPath] = [()]
        child_bounds, openers = [1], []
        for node in nodes:
            below = (path for path in paths if path[: len(node)] == node != path)
            children = list(dict.fromkeys(path[: len(node) + 1] for path in below))
            nodes += children
            child_bounds.append(len(nodes))
            openers.append(0 if not children else LIST if children[0][-1] == FIRST else OBJECT)
        keys = ["".join(node[-1:]).encode() for node in nodes]
        return cls(
            np.frombuffer(b"".join(keys), np.uint8),
            np.cumsum([0, *map(len, keys)]),
            np.array(child_bounds),
            np.array([paths.index(node) if node in paths else UNWANTED for node in nodes]),
            np.array(openers),
        )


def scan_members(
    block: bytes, size: int, paths: Sequence[KeyPath], times: Collection[str]
) -> tuple[np.ndarray, np.ndarray, dict[str, Coded]]:
    """Where each line starts, whether it could be read, and its members as texts, by name."""
    scan = Scan.of(block, size, len(paths))
    _scan(scan, Tree.of(paths))
    fits, columns = scan.is_cut, {}
    for name, piece in zip(map(name_of, paths), scan.pieces(), strict=True):
        fraction = f"|{FRACTION}" if name in times else ""
        is_plain = piece.values.str.contains(f"^(?:{TEXT}|{WHOLE_OR_WORD}{fraction})$")
        if not is_plain.all():
            fits &= piece.spread(is_plain.to_numpy())
        columns[name] = piece.having(_as_texts(piece.values, is_plain))
    return scan.starts, fits, columns


def _as_texts(values: pl.Series, is_plain: pl.Series) -> pl.Series:
    texts = values.str.strip_prefix('"').str.strip_suffix('"')
    if (is_escaped := values.str.contains("\\", literal=True) & is_plain).any():
        texts.scatter(is_escaped.arg_true(), values.filter(is_escaped).str.json_decode(pl.String))
    return texts.set((values == "") | (values == "null"), None)


@njit(cache=True, nogil=True)
def _scan(scan: Scan, tree: Tree) -> None:
    text, base = scan.text, np.intp(scan.text.ctypes.data)
    spans = np.empty((len(scan.counts), TILE_LINES, 2), np.int64)
    stack = np.empty((DEEPEST, 2), np.int64)
    for first in range(0, len(scan.is_cut), TILE_LINES):
        spans[:] = 0
        for line in range(first, min(first + TILE_LINES, len(scan.is_cut))):
            at = scan.starts[line]
            line_feed = memchr(base + at, 10, len(text) - at) - base
            end = line_feed - 1 if line_feed > at and text[line_feed - 1] == 13 else line_feed
            is_object = at < end <= at + LONGEST_LINE and text[at] == OBJECT
            scan.is_cut[line] = is_object and _cut(text, at, end, tree, stack, spans, line - first)
            scan.starts[line + 1] = line_feed + 1
        code_tile(scan, spans, first)


@njit
def _cut(
    text: np.ndarray, at: int, end: int, tree: Tree, stack: np.ndarray, spans: np.ndarray, row: int
) -> bool:
    """Each turn reads a value and goes on to the next. text[end] is a line end, which stops all."""
    keys, key_bounds, child_bounds, columns, openers = tree
    base, keys_base = np.intp(text.ctypes.data), np.intp(keys.ctypes.data)
    node = depth = 0
    while True:
        opener, start = text[at], at
        is_opened = opener in (OBJECT, LIST)
        if is_opened:
            if depth == DEEPEST or (node != UNWANTED and openers[node] != opener):
                return False
            stack[depth, 0], stack[depth, 1] = node, opener
            depth, at = depth + 1, at + 1
        else:
            at = _end_of_text(text, base, at, end) if opener == QUOTE else _end_of_scalar(text, at)
            if at <= start:
                return False
            if node != UNWANTED:
                column = columns[node]
                if column == UNWANTED or spans[column, row, 1]:
                    return False
                spans[column, row, 0], spans[column, row, 1] = start, at - start

        while text[at] == stack[depth - 1, 1] + TO_CLOSE:
            depth, at, is_opened = depth - 1, at + 1, False
            if not depth:
                return at == end
        if not is_opened:
            if text[at] != COMMA:
                return False
            at += 1 + (text[at + 1] == SPACE)

        parent, node = stack[depth - 1, 0], UNWANTED
        if stack[depth - 1, 1] == LIST:
            node = child_bounds[parent] if is_opened and parent != UNWANTED else UNWANTED
            continue
        start = at
        at = _end_of_text(text, base, at, end) if text[at] == QUOTE else start
        if at <= start or text[at] != COLON:
            return False
        length = at - start - 2
        if parent != UNWANTED:
            for child in range(child_bounds[parent], child_bounds[parent + 1]):
                key = key_bounds[child]
                is_as_long = key_bounds[child + 1] - key == length
                if is_as_long and not memcmp(base + start + 1, keys_base + key, length):
                    node = child
                    break
        at += 1 + (text[at + 1] == SPACE)


@njit
def _end_of_text(text: np.ndarray, base: np.intp, start: int, end: int) -> int:
    """Just past the closing quote; `start` if there is none."""
    at = start
    while True:
        at = before = memchr(base + at + 1, QUOTE, end - at - 1) - base
        if at < start:
            return start
        while text[before - 1] == BACKSLASH:
            before -= 1
        if (at - before) % 2 == 0:
            return at + 1


@njit
def _end_of_scalar(text: np.ndarray, start: int) -> int:
    """Just past a number, true, false or null; `start` if it is something else."""
    at, word = start, 0
    while LETTER_A <= text[at] <= LETTER_Z and at < start + 5:
        at, word = at + 1, word * 256 + text[at]
    if word:
        return at if word in WORDS else start
    at += text[at] == MINUS
    whole = at
    while ZERO <= text[at] <= NINE:
        at += 1
    if at == whole or (text[whole] == ZERO and at > whole + 1):
        return start
    if text[at] == POINT and ZERO <= text[at + 1] <= NINE:
        at += 1
        while ZERO <= text[at] <= NINE:
            at += 1
    return at
