"""Telling whether a text begins with one that was read before, so that only the rest is parsed."""

import hashlib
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


def openings_of(key: bytes, head: bytes) -> list[int]:
    """Hashes of the first line, the first two, and so on. Many logs share their comments."""
    hasher = hashlib.blake2b(key=key, digest_size=8)
    lines = (line for line in BytesIO(head) if line.strip()[:1] not in (b"", b"#"))
    openings: list[int] = []
    for line in islice(lines, OPENING_LINES):
        if line.endswith(b"\n") or not openings:
            hasher.update(line.rstrip() + b"\n")
            openings.append(int.from_bytes(hasher.digest()) >> 1)
    return openings


def goes_on_from(key: bytes, text: Text, log: Log) -> bool:
    """Whether the text begins with all of the log. It is left after the log's last line end."""
    text.skip(log.finished_size)
    hasher = text.hasher.copy()
    hasher.update(text.peek(log.size - log.finished_size))
    return keyed_digest(key, hasher.digest()) == log.digest


def possible_prefixes(ledger: Ledger, file: LogFile, openings: list[int]) -> list[Log]:
    """The few logs with which the file could begin, the longest first."""
    logs = {log.log_id: log for one in openings for log in ledger.logs.where("opening", one)}
    # A half-written first line, or another encoding, gives a text another opening.
    last = last_seen(ledger, file.name)
    if last and (last.finished_lines <= 1 or last.settings != file.settings):
        logs[last.log_id] = last
    # An export that comes back must replace the one that replaced it.
    current = (log for log in logs.values() if not (log.is_superseded and log.file == file.name))
    return sorted(current, key=lambda log: (-log.size, log.is_forgotten, log.log_id))


def last_seen(ledger: Ledger, name: str) -> Log | None:
    seen = ledger.sightings.get(name)
    return ledger.logs.get(seen.log_id) if seen else None
