"""A log's bytes, whatever its place and compression, in blocks of whole lines."""

import bz2
import lzma
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from io import TextIOWrapper
from typing import Any

import numpy as np
import pyarrow as pa
import xxhash
from isal import igzip, isal_zlib

from pipeline.errors import DataError
from pipeline.ingest.discovery import LogFile, open_log

BLOCK_BYTES = 30 << 20
BLOCK_LINES = 200_000
HEAD_BYTES = 1 << 18
LONGEST_LINE = 1 << 20
LONGEST_RECORD_LINES = 50
HIGHEST_RATIO = 500
RATIO_APPLIES_FROM = 32 << 20

DECOMPRESSORS: dict[bytes, Any] = {
    b"\x1f\x8b": igzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: pa.CompressedInputStream(file, "zstd"),
    b"\x50\x2a\x4d\x18": lambda file: pa.CompressedInputStream(file, "zstd"),
}
DAMAGE: Any = (OSError, EOFError, UnicodeError, zlib.error, isal_zlib.error, lzma.LZMAError)


class Text:
    """The decompressed bytes, from the first that is not padding. All that is taken is hashed."""

    def __init__(self, file: Any, stream: Any, size_hint: int) -> None:
        self.file, self._stream = file, stream
        self._block_bytes = min(BLOCK_BYTES, max(size_hint, HEAD_BYTES))
        self._pending = bytearray()
        self._produced, self._has_ended = 0, False
        self.hasher = xxhash.xxh3_128()
        self.size = 0
        # A file truncated under its writer starts with a hole as long as it was.
        while self.peek(HEAD_BYTES).startswith(b"\0"):
            self._pending = self._pending.lstrip(b"\0")
        self._pending = self._pending.removeprefix(b"\xef\xbb\xbf")

    def peek(self, size: int) -> bytes:
        self._fill(size)
        return bytes(memoryview(self._pending)[:size])

    def head(self) -> bytes:
        """The first lines; the last of them lacks its line end only where the text ends."""
        head = self.peek(HEAD_BYTES)
        if len(head) == HEAD_BYTES and b"\n" not in head:
            head = self.peek(LONGEST_LINE + 2)
        return head if len(head) < HEAD_BYTES else head[: head.rfind(b"\n") + 1 or None]

    def skip(self, size: int) -> None:
        while size > 0 and self._fill(min(size, self._block_bytes)):
            size -= len(self._take(size))

    def skip_lines(self, count: int) -> None:
        self.skip(sum(len(line) + 1 for line in self.head().split(b"\n", count)[:count]))

    def blocks(self, has_quotes: bool = False) -> Iterator[tuple[bytes, int]]:
        """All finished lines, with their number. One past the limit gets a stand-in."""
        size = self._block_bytes
        while self._fill(size):
            end = self._pending.rfind(b"\n", 0, size) + 1
            if has_quotes and (end < len(self._pending) or not self._has_ended):
                end = _outside_quotes(self._pending, end) or end
            count = count_lines(self._pending, end)
            if count > 2 * BLOCK_LINES:
                size = end * BLOCK_LINES // count
            elif count:
                yield self._take(end), count
                size = min(self._block_bytes, max(end * BLOCK_LINES // count, HEAD_BYTES))
            elif self._has_ended and size >= len(self._pending) <= LONGEST_LINE:
                return
            elif size <= LONGEST_LINE:
                size *= 2
            else:
                while self._fill(size) and b"\n" not in self._pending:
                    self._take(len(self._pending))
                self._take(self._pending.find(b"\n") + 1)
                yield b"x" * (LONGEST_LINE + 1) + b"\n", 1

    def blocks_to_the_end(self) -> Iterator[tuple[bytes, int]]:
        yield from self.blocks()
        if rest := self.rest():
            yield rest + b"\n", 1

    def rest(self) -> bytes:
        return self._take(len(self._pending))

    def _take(self, size: int) -> Any:
        taken, self._pending = self._pending, self._pending[size:]
        del taken[size:]
        self.hasher.update(taken)
        self.size += len(taken)
        return taken

    def _fill(self, size: int) -> bool:
        filled = len(self._pending)
        if filled < size and not self._has_ended:
            buffer = bytearray(size)
            buffer[:filled] = self._pending
            with memoryview(buffer) as view:
                while filled < size and not self._has_ended:
                    filled += self._read_into(view[filled:])
            del buffer[filled:]
            self._pending = buffer
        return filled > 0

    def _read_into(self, view: memoryview) -> int:
        try:
            with view:
                count = self._stream.readinto(view)
        except DAMAGE as error:
            raise DataError(
                f"is damaged or cut short ({type(error).__name__}), and adds nothing until it "
                "is repaired"
            ) from None
        self._has_ended = not count
        self._produced += count
        if self._produced > max(RATIO_APPLIES_FROM, HIGHEST_RATIO * self.file.tell()):
            raise DataError(
                f"expands to more than {HIGHEST_RATIO} times its size. If it is a log, unpack it"
            )
        return count


def _outside_quotes(content: bytearray, end: int) -> int:
    """The line end at or just before `end` that lies in no quoted cell; 0 if there is none."""
    quotes = content.count(b'"', 0, end)
    for _ in range(LONGEST_RECORD_LINES):
        if quotes % 2 == 0:
            return end
        start = content.rfind(b"\n", 0, end - 1) + 1
        quotes, end = quotes - content.count(b'"', start, end), start
    return 0


class Recoded:
    """Text in another encoding, or with bare carriage returns, as UTF-8 with line feeds."""

    def __init__(self, stream: Any, encoding: str) -> None:
        self._text = TextIOWrapper(stream, encoding, errors="replace")
        self._pending = b""

    def readinto(self, view: memoryview) -> int:
        self._pending = self._pending or self._text.read(HEAD_BYTES).encode(errors="replace")
        piece, self._pending = self._pending[: len(view)], self._pending[len(view) :]
        view[: len(piece)] = piece
        return len(piece)


@contextmanager
def open_text(log: LogFile, encoding: str) -> Iterator[Text]:
    with ExitStack() as stack:

        def start(recode: bool) -> Text:
            stream = file = stack.enter_context(open_log(log.location))
            magic = file.read(6)
            file.seek(0)
            for signature, decompressor in DECOMPRESSORS.items():
                if magic.startswith(signature):
                    stream = stack.enter_context(decompressor(file))
            size_hint = log.size * (1 if stream is file else 30) + 1
            recode = recode and not magic.startswith(b"PAR1")
            return Text(file, Recoded(stream, encoding) if recode else stream, size_hint)

        text = start(recode=encoding not in ("utf-8", "utf-8-sig"))
        head = text.peek(HEAD_BYTES)
        yield start(recode=True) if b"\n" not in head and b"\r" in head[:-1] else text


def as_utf8(block: bytes) -> tuple[bytes, bool]:
    """The block without padding and with bad bytes replaced, and whether it had none of those."""
    if b"\0" in block:
        block = block.replace(b"\0", b"")
    try:
        bounds = np.array([0, len(block)], np.int32)
        pa.StringArray.from_buffers(1, *map(pa.py_buffer, (bounds, block))).validate(full=True)
    except pa.ArrowInvalid:
        return block.decode(errors="replace").encode(), False
    return block, True


def count_lines(block: bytes | bytearray, end: int = -1) -> int:
    """Several times as quick as bytes.count, and other threads can run meanwhile."""
    content, step = np.frombuffer(block, np.uint8, end), 1 << 18
    pieces = (content[at : at + step] for at in range(0, len(content), step))
    return sum(int(np.count_nonzero(piece == 10)) for piece in pieces)
