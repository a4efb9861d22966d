"""Telling whether a text is one that was read before, whatever its name or compression."""

import hashlib
from collections import defaultdict
from io import BytesIO
from itertools import islice

from pipeline.ingest.discovery import LogFile
from pipeline.ingest.streams import Text
from pipeline.warehouse.ledger import Ledger, Log

OPENING_LINES = 16


def keyed_number(key: bytes, content: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(content, key=key, digest_size=8).digest()) >> 1


def keyed_digest(key: bytes, digest: bytes) -> str:
    """Keyed, because a short text could be guessed from its plain hash."""
    return hashlib.blake2b(digest, key=key, digest_size=16).hexdigest()


def opening_of(key: bytes, head: bytes) -> list[int]:
    """Hashes of the first line, the first two, and so on. Many logs share their comments."""
    hasher = hashlib.blake2b(key=key, digest_size=8)
    lines = (line for line in BytesIO(head) if line.strip()[:1] not in (b"", b"#"))
    opening: list[int] = []
    for line in islice(lines, OPENING_LINES):
        if line.endswith(b"\n") or not opening:
            hasher.update(line.rstrip() + b"\n")
            opening.append(int.from_bytes(hasher.digest()) >> 1)
    return opening


def goes_on_from(key: bytes, text: Text, log: Log) -> bool:
    """Whether the text begins with all of the log. It is left after the log's last line end."""
    text.skip(log.finished_size)
    hasher = text.hasher.copy()
    hasher.update(text.peek(log.size - log.finished_size))
    return keyed_digest(key, hasher.digest()) == log.digest


class Kin:
    """Finds the few logs that a text could begin or continue."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._ending_in: dict[int, set[int]] = defaultdict(set)
        self._passing: dict[int, set[int]] = defaultdict(set)
        self._tables_named: dict[str, set[int]] = defaultdict(set)
        for log in ledger.logs.values():
            self.add(log)

    def add(self, log: Log) -> None:
        for beginning in log.opening:
            self._passing[beginning].add(log.log_id)
        if log.opening:
            self._ending_in[log.opening[-1]].add(log.log_id)
        if log.is_table:
            self._tables_named[log.file].add(log.log_id)

    def relatives(self, file: LogFile, opening: list[int]) -> list[Log]:
        """The longest first."""
        ids = set(self._passing.get(opening[-1], ())) if opening else set()
        ids.update(*(self._ending_in.get(beginning, ()) for beginning in opening))
        logs = [
            log
            for log in self._logs(ids)
            if log.opening[-1] in opening or opening[-1] in log.opening
        ]
        # A half-written first line, or another encoding, gives a text another opening.
        for log in self._logs(self._last_seen(file) - ids):
            if len(log.opening) <= 1 or log.door != file.door:
                logs.append(log)
        # An export that comes back must replace the one that replaced it.
        logs = [log for log in logs if not (log.is_superseded and log.file == file.name)]
        return sorted(logs, key=lambda log: (-log.size, log.log_id))

    def earlier_exports(self, file: LogFile) -> list[Log]:
        ids = self._tables_named.get(file.name, set()) | self._last_seen(file)
        return [log for log in self._logs(ids) if log.is_table]

    def _last_seen(self, file: LogFile) -> set[int]:
        seen = self._ledger.sightings.get(file.name)
        return {seen.log_id} if seen and seen.log_id is not None else set()

    def _logs(self, ids: set[int]) -> list[Log]:
        return [self._ledger.logs[each] for each in sorted(ids) if each in self._ledger.logs]
