"""The ledger: one object that lists the logs read and the parts that hold their rows.

Parts are immutable, and count only while the ledger lists them. Writing the ledger is
therefore the commit of an ingest, however many days it touches.
"""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import pyarrow as pa
import pyarrow.parquet as pq
import xxhash

from pipeline.errors import DataError
from pipeline.warehouse.layout import LEDGER_KEY
from pipeline.warehouse.storage import Store, digest_of

INGEST_LOCK = "ingest"
SEAL = b"xxh3-128:"
SEAL_DIGITS = 32

Entry = TypeVar("Entry")


@dataclass(frozen=True)
class Part:
    """A Parquet file, <table>/day=<day>/<unique name>.parquet."""

    key: str
    table_name: str
    day: date
    rows: int
    digest: str
    newest_microsecond: int
    stretch_ids: list[int] = field(default_factory=list, compare=False)


@dataclass
class Stretch:
    """Lines of a log that were read in one go: a row of `files`."""

    stretch_id: int
    log_id: int
    file: str
    format: str
    first_line: int
    is_unfinished: bool = False
    lines: int = 0
    accepted: int = 0
    rejected: int = 0
    skipped: int = 0
    first_microsecond: int | None = None
    """Of its first request."""


@dataclass
class Log:
    """A text, known by its content whatever its name or compression."""

    log_id: int
    file: str
    stamp: str
    door: str
    """Fingerprint of the source settings with which it was read."""
    opening: list[int]
    """Keyed hashes of its first line, its first two lines, and so on."""
    is_table: bool = False
    size: int = 0
    digest: str = ""
    finished_size: int = 0
    """Bytes up to the last line end: where reading goes on."""
    finished_lines: int = 0
    directive: str = ""
    """The #Fields line in force at its end."""
    first_position: int | None = None
    oldest_microsecond: int | None = None
    newest_microsecond: int | None = None
    is_superseded: bool = False
    """Whether a later export has replaced some of its rows."""
    is_reported_outdated: bool = False


@dataclass(frozen=True)
class Sighting:
    """What a file turned out to be, which holds until its stamp or its settings change."""

    file: str
    stamp: str
    door: str
    log_id: int | None = None
    refusal: str | None = None


@dataclass(frozen=True)
class Tombstone:
    """Keeps requests out: those with this pseudonym or, for `day`, before this ordinal."""

    column: str
    value: int


@dataclass(frozen=True)
class ExpiredDay:
    """What is remembered of a day whose requests were removed for their age."""

    day: date
    rows: int
    digests: list[str]
    newest_microsecond: int


class Ledger:
    """Each list is decoded on first use, as most readers need only one."""

    def __init__(self, stored: pq.ParquetFile | None = None) -> None:
        self._stored = stored

    @cached_property
    def parts(self) -> list[Part]:
        return self._decode("parts", Part)

    @cached_property
    def stretches(self) -> list[Stretch]:
        return self._decode("stretches", Stretch)

    @cached_property
    def logs(self) -> dict[int, Log]:
        return {log.log_id: log for log in self._decode("logs", Log)}

    @cached_property
    def sightings(self) -> dict[str, Sighting]:
        return {seen.file: seen for seen in self._decode("sightings", Sighting)}

    @cached_property
    def bars(self) -> list[Tombstone]:
        return self._decode("bars", Tombstone)

    @cached_property
    def expired(self) -> list[ExpiredDay]:
        return self._decode("expired", ExpiredDay)

    def _decode(self, name: str, kind: type[Entry]) -> list[Entry]:
        if self._stored is None:
            return []
        entries = self._stored.read([name], use_threads=False).column(0).chunk(0).values
        columns = [entries.field(member).to_pylist() for member in get_type_hints(kind)]
        return [kind(*members) for members in zip(*columns, strict=True)]


def is_intact(store: Store, part: Part) -> bool:
    return store.stamp(part.key) is not None and digest_of(store.fetch(part.key)) == part.digest


def damage_message(url: str) -> str:
    return (
        f"{url} is missing or damaged. Restore it from a backup, or run "
        "`clicksift ingest --repair` while the logs of that day still exist."
    )


def checked_part(store: Store, part: Part) -> Path:
    if not is_intact(store, part):
        raise DataError(damage_message(store.url(part.key)))
    return store.fetch(part.key)


def read_ledger(store: Store) -> Ledger:
    return decode_ledger(ledger_bytes(store))


def ledger_bytes(store: Store) -> bytes | None:
    content = store.read(LEDGER_KEY)
    if content is not None and content != _sealed(content):
        raise DataError(f"{store.url(LEDGER_KEY)} is damaged. Restore it from a backup.")
    return content


def decode_ledger(content: bytes | None) -> Ledger:
    return Ledger(None if content is None else pq.ParquetFile(pa.BufferReader(content)))


def _sealed(content: bytes) -> bytes:
    """With a digest of all other bytes in the seal. Parquet's own checksums miss the footer."""
    before, _, after = content.rpartition(SEAL)
    after = after[SEAL_DIGITS:]
    return before + SEAL + xxhash.xxh3_128_hexdigest(before + after).encode() + after


def write_ledger(store: Store, ledger: Ledger) -> None:
    """Commit. Hold `store.lock(INGEST_LOCK)` from reading the ledger until this returns."""
    # Polars, because Arrow would import pandas to convert the lists.
    import polars as pl

    def encode(name: str, kind: type, entries: Any) -> pl.Series:
        schema = get_type_hints(kind)
        columns = {member: [getattr(entry, member) for entry in entries] for member in schema}
        return pl.DataFrame(columns, schema).to_struct(name).implode()

    lists = [
        encode("parts", Part, ledger.parts),
        encode("stretches", Stretch, ledger.stretches),
        encode("logs", Log, ledger.logs.values()),
        encode("sightings", Sighting, ledger.sightings.values()),
        encode("bars", Tombstone, ledger.bars),
        encode("expired", ExpiredDay, ledger.expired),
    ]
    content = BytesIO()
    # The sweep deletes what is not listed, so a flipped bit must not go unnoticed.
    seal = {"seal": SEAL.decode() + "0" * SEAL_DIGITS}
    pl.DataFrame(lists).write_parquet(content, statistics=False, metadata=seal)
    with store.lock():
        store.write(LEDGER_KEY, _sealed(content.getvalue()))
