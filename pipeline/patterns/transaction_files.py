"""Files of one transaction a line, read in one pass without splitting most of the lines."""

import codecs
import gzip
import os
import zlib
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from pipeline.errors import DataError, UsageError
from pipeline.patterns.transactions import Batch, ItemNumbering, Transactions

CHUNK_BYTES = 1 << 21
SEPARATORS = (" ", ",", ";", "|", "\t")
NEWLINE, SPACE = b"\n "


class TransactionFile:
    """Items are separated by `separator`, or else by white space. Blank lines are no records."""

    def __init__(
        self, path: Path, numbering: ItemNumbering, separator: str | None = None, workers: int = 1
    ) -> None:
        if separator is not None and separator not in SEPARATORS:
            raise UsageError(f"the separator must be one of {SEPARATORS}, not {separator!r}")
        self.path, self.numbering, self.separator = path, numbering, separator
        self.workers = min(workers, os.cpu_count() or 1)
        self._gap = (separator or " ").encode()
        self._controls_to_gaps = bytes.maketrans(bytes(range(SPACE)), self._gap * SPACE)

    def batches(self) -> Iterator[Batch]:
        if self.workers == 1:
            yield from map(self._scan, self._chunks())
            return
        with ThreadPoolExecutor(self.workers) as pool:
            waiting: deque[Future[Batch]] = deque()
            for chunk in self._chunks():
                waiting.append(pool.submit(self._scan, chunk))
                if len(waiting) > 2 * self.workers:
                    yield waiting.popleft().result()
            yield from (future.result() for future in waiting)

    def decode(self, payload: np.ndarray) -> Transactions:
        return self.numbering.encode(map(self._split, payload))

    def _split(self, line: bytes) -> list[bytes]:
        line = line.translate(self._controls_to_gaps)
        if self._gap == b" ":
            return line.split()
        return list(filter(None, map(bytes.strip, line.split(self._gap))))

    def _chunks(self) -> Iterator[bytes]:
        """Runs of whole lines."""
        try:
            with (gzip.open if self.path.suffix.lower() == ".gz" else open)(
                self.path, "rb"
            ) as file:
                chunk = file.read(CHUNK_BYTES).removeprefix(codecs.BOM_UTF8)
                self._check_opening(chunk[:10_000])
                while chunk:
                    yield b"".join([chunk, file.readline(), b"\n"]).replace(b"\r", b"\n")
                    chunk = file.read(CHUNK_BYTES)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise DataError(f"{self.path} is not a whole gzip file: {error}") from error

    def _check_opening(self, opening: bytes) -> None:
        if b"\0" in opening:
            raise DataError(f"{self.path} is not UTF-8 text: save it as UTF-8")
        lines = [line for line in opening.splitlines() if line.strip()]
        for mark in ",;|" if self.separator is None else "":
            if 2 * sum(mark.encode() in line for line in lines) > len(lines):
                raise DataError(
                    f"{self.path}: most lines hold {mark!r}. Give --separator '{mark}' if it "
                    "separates the items, or --separator ' ' if spaces do"
                )

    def _scan(self, chunk: bytes) -> Batch:
        """Count each line's words on a bitmap of their first letters. Repeats make it a bound."""
        text = np.frombuffer(chunk, np.uint8)
        ends = np.flatnonzero(text == NEWLINE)
        letters = text > SPACE if self._gap == b" " else (text >= SPACE) & (text != self._gap[0])
        packed = np.packbits(letters, bitorder="little")
        words = np.append(packed, np.zeros(-len(packed) % 8, np.uint8)).view("<u8")
        firsts = words & ~(words << 1 | np.append(np.uint64(0), words[:-1] >> 63))
        through_word = np.bitwise_count(firsts).cumsum(dtype=np.int64)[ends >> 6]
        after_end = np.bitwise_count(firsts[ends >> 6] >> (ends & 63).astype(np.uint64))
        bounds = np.diff(through_word - after_end, prepend=0)
        filled = np.flatnonzero(bounds)
        starts = np.append(0, ends[:-1] + 1)
        return Batch(bounds[filled], partial(self._fetch, chunk, starts[filled], ends[filled]))

    def _fetch(
        self, chunk: bytes, starts: np.ndarray, ends: np.ndarray, positions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        spans = zip(starts[positions].tolist(), ends[positions].tolist(), strict=True)
        lines = [chunk[start:end] for start, end in spans]
        sizes = np.array([len(set(self._split(line))) for line in lines], np.int64)
        return sizes, np.array(lines, object)
