"""The ledger: which logs were read, and which parts hold their rows.

Parts and the ledger's pages never change, and count only while its head lists them. Writing the
head is therefore the commit of an ingest, however many days it touches.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from pathlib import Path
from typing import Literal

import xxhash
from pydantic import BaseModel

from pipeline.errors import DataError
from pipeline.warehouse import drafts, versions
from pipeline.warehouse.entries import Entries, Page, lost_ledger
from pipeline.warehouse.layout import LEDGER_KEY, RECORD_TABLES, SET_ASIDE
from pipeline.warehouse.storage import Store, digest_of

INGEST_LOCK = "ingest"
REPEATS = "repeats"
"""Rows that do not count, because another file holds them too or a later one replaced them."""
ROW_TABLES = ("requests", REPEATS)
FOLDERS = (*ROW_TABLES, "rejects", "files", "ledger")
PAGE_ENTRIES = 1000


@dataclass(frozen=True)
class Part:
    """A Parquet file, <table>/day=<day>/<unique name>.parquet."""

    key: str
    table_name: str
    day: date
    rows: int
    digest: str
    newest_microsecond: int
    """Of the rows that were not dated ahead of the clock."""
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
    filtered_days: list[date] = field(default_factory=list)
    filtered_lines: list[int] = field(default_factory=list)


@dataclass
class Log:
    """A text, known by its content whatever its name or compression."""

    log_id: int
    file: str
    stamp: str
    settings: str
    """Fingerprint of its source's settings. If they differ now, it is read again."""
    opening: int
    """Keyed hash of its first lines."""
    source: int = 0
    reading: str = ""
    """Fingerprint of the settings and the format: logs that share it store a line alike."""
    address_settings: str = ""
    visitor_settings: str = ""
    identity: str | None = None
    """The field that best tells its visitors apart; None if that is not known."""
    is_table: bool = False
    has_local_times: bool = False
    """Whether its times were taken to be in the project's zone."""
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
    """Whether a later text under its name has corrected it."""
    is_forgotten: bool = False

    @property
    def lines(self) -> int:
        return self.finished_lines + (self.size > self.finished_size)


@dataclass(frozen=True)
class Sighting:
    """What a file turned out to be, which holds until its stamp or its settings change."""

    file: str
    stamp: str
    settings: str
    log_id: int | None = None
    lines: int = 0
    """How many of the log's lines it held."""
    refusal: str | None = None


@dataclass(frozen=True)
class ExpiredDay:
    """What is remembered of a day whose requests were removed for their age."""

    day: date
    rows: int
    digests: list[str]
    newest_microsecond: int


@dataclass(frozen=True)
class Note:
    """A reason to doubt that some days are whole."""

    kind: Literal["refused", "masked_copy"]
    file: str
    reason: str
    """It follows the file's name."""
    first_day: date | None
    last_day: date | None


class Head(BaseModel):
    timezone: str = ""
    """In which the days are cut."""
    pages: dict[str, list[Page]] = {}
    erased: str = ""
    """Digest of the tombstones whose rows have been removed."""
    erasure_finished: str = ""
    """Digest of those of which no derived or replaced file is left either."""
    kept_from: date = date.min
    """Lines of earlier days are skipped."""
    uncleared_days: list[date] = []
    """Expired days whose files may still be there."""
    returned_days: int = 0
    """How often a repair has brought an expired day back."""
    uncompared_days: list[date] = []
    """Days that a damaged part kept from being searched for repeats."""
    notes: list[Note] = []
    filtered_lines: dict[date, int] = {}
    identities: dict[str, list[str]] = {}
    """Those that logs have had, by their source's settings and their format."""
    settings: list[str] = []
    """Of the sources, at the last ingest."""
    replaced: list[str] = []
    drafts: list[str] = []
    """With `replaced`, what the last commit leaves to be cleared away."""


class Ledger:
    def __init__(self, store: Store, head: Head | None = None) -> None:
        self.store, self.head = store, head or Head()
        self._lists: dict[str, Entries] = {}
        self.parts: Entries[Part] = self._list("ledger/parts", Part, weight=5)
        self.expired: Entries[ExpiredDay] = self._list("ledger/expired", ExpiredDay)
        self.logs: Entries[Log] = self._list("ledger/logs", Log)
        self.sightings: Entries[Sighting] = self._list("ledger/sightings", Sighting)
        self.stretches: Entries[Stretch] = self._list("files", Stretch)
        self._drafts: list[str] = []
        self._dropped: list[str] = []

    @property
    def draft(self) -> str:
        """Names the files that the next commit makes count."""
        if not self._drafts:
            self._drafts.append(drafts.new_draft(self.store))
        return self._drafts[-1]

    @property
    def page_keys(self) -> set[str]:
        return {key for pages in self.head.pages.values() for key, _ in pages}

    def take_over(self, draft: str) -> None:
        self._drafts.append(draft)

    def drop_part(self, part: Part) -> None:
        self.parts.remove(part.key)
        if drafts.draft_of(part.key) in self._drafts:
            self.store.delete(part.key)  # No reader has seen it.
        else:
            self._dropped.append(part.key)

    def clear_note(self, kind: str, file: str) -> None:
        self.head.notes = [
            note for note in self.head.notes if (note.kind, note.file) != (kind, file)
        ]

    def rewrite_pages(self, keys: set[str]) -> None:
        for entries in self._lists.values():
            entries.rewrite(keys)

    def commit(self) -> None:
        """Hold `store.lock(INGEST_LOCK)` from reading the ledger until this returns."""
        head, pages_before = self.head, self.page_keys
        for folder, entries in self._lists.items():
            head.pages[folder] = entries.save(partial(self._new_key, folder))
        head.replaced = [*self._dropped, *sorted(pages_before - self.page_keys)]
        head.drafts, self._drafts, self._dropped = self._drafts, [], []
        with self.store.lock():
            write_head(self.store, head)
            self.publish()

    def publish(self) -> None:
        """Show the last commit to queries, and clear up after it. Safe to repeat."""
        store = self.store
        for table in RECORD_TABLES:
            versions.show(store, table, self.parts.keys_where("table_name", table))
        versions.show(store, "files", {key for key, _ in self.head.pages.get("files", ())})
        versions.retire(store, [key for key in self.head.replaced if store.stamp(key)])
        for draft in self.head.drafts:
            store.delete(drafts.note_key(draft))

    def _new_key(self, folder: str) -> str:
        return drafts.new_key(folder, self.draft)

    def _list(self, folder: str, kind: type, weight: int = 1) -> Entries:
        pages = self.head.pages.get(folder, [])
        self._lists[folder] = Entries(self.store, kind, pages, PAGE_ENTRIES // weight)
        return self._lists[folder]


def write_head(store: Store, head: Head) -> None:
    """With a digest, so that a flipped bit does not go unnoticed."""
    content = head.model_dump_json().encode()
    digest = xxhash.xxh3_128_hexdigest(content).encode()
    store.write(LEDGER_KEY, b'{"digest":"%b","ledger":%b}' % (digest, content))


def decode_ledger(store: Store, stored: bytes | None) -> Ledger:
    if stored is None:
        return Ledger(store)
    start, _, content = stored.removesuffix(b"}").partition(b',"ledger":')
    if start != b'{"digest":' + json.dumps(xxhash.xxh3_128_hexdigest(content)).encode():
        raise lost_ledger(store.url(LEDGER_KEY))
    return Ledger(store, Head.model_validate_json(content))


def read_ledger(store: Store) -> Ledger:
    return decode_ledger(store, store.read(LEDGER_KEY))


@contextmanager
def locked_ledger(store: Store) -> Iterator[Ledger]:
    """For changing the record. What a killed commit left undone is done first."""
    with store.lock(INGEST_LOCK):
        ledger = read_ledger(store)
        with store.lock():
            ledger.publish()
        yield ledger


def keys_set_aside(store: Store) -> list[str]:
    """Parts that the ledger did not know, as set-aside/<table>/day=<day>/<name>."""
    return [key for key in store.keys(SET_ASIDE) if drafts.draft_of(key)]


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
