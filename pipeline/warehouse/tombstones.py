"""Who has been erased. The list is kept in the warehouse and again beside the settings, so that
it outlives a ledger that is restored and a warehouse that is moved away.
"""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, field

import xxhash

from pipeline.errors import DataError
from pipeline.warehouse.project import TOMBSTONES_FILE, Project
from pipeline.warehouse.storage import flush

TOMBSTONES_KEY = "tombstones.json"


@dataclass
class Tombstones:
    ids: set[int] = field(default_factory=set)
    """Pseudonyms. A row that goes by any of them is kept out."""
    aliases: set[int] = field(default_factory=set)
    """The `visitor_id` that an erased id gives once its column is read as another field."""
    traces: dict[str, set[int]] = field(default_factory=dict)
    """By the way in which erased rows were read: what gives them away when read in another."""
    until_microsecond: int = 0
    """The newest request at the last erasure."""

    @property
    def digest(self) -> str:
        return xxhash.xxh3_128_hexdigest(str(sorted(self.ids)).encode()) if self.ids else ""

    def add(self, other: "Tombstones") -> None:
        self.ids |= other.ids
        self.aliases |= other.aliases
        for way, traces in other.traces.items():
            self.traces.setdefault(way, set()).update(traces)
        self.until_microsecond = max(self.until_microsecond, other.until_microsecond)

    def encoded(self) -> bytes:
        return json.dumps(vars(self), default=sorted, sort_keys=True).encode()


def read_tombstones(project: Project, must_exist: bool = False) -> Tombstones:
    """Those of both copies. One that is whole is enough."""
    copies, found, whole = _copies(project), Tombstones(), 0
    for content in filter(None, set(copies)):
        with suppress(ValueError, TypeError):
            found.add(_decoded(content))
            whole += 1
    if not whole and (must_exist or any(copies)):
        raise DataError(
            f"{project.store.url(TOMBSTONES_KEY)} and {project.folder / TOMBSTONES_FILE} are "
            "missing or damaged, so erased visitors could return. Restore either from a backup, "
            "or write {} into one and repeat the erasures."
        )
    return found


def write_tombstones(project: Project, tombstones: Tombstones) -> None:
    """Hold the ingest lock. Only a copy that differs is written."""
    if not tombstones.ids:
        return
    content, (stored, beside) = tombstones.encoded(), _copies(project)
    if stored != content:
        project.store.write(TOMBSTONES_KEY, content)
    if beside != content and os.access(project.folder, os.W_OK):
        draft = project.folder / f".{TOMBSTONES_FILE}"
        draft.write_bytes(content)
        flush(draft)
        draft.replace(project.folder / TOMBSTONES_FILE)


def _copies(project: Project) -> tuple[bytes | None, bytes | None]:
    beside = project.folder / TOMBSTONES_FILE
    return project.store.read(TOMBSTONES_KEY), beside.read_bytes() if beside.exists() else None


def _decoded(content: bytes) -> Tombstones:
    read = Tombstones(**json.loads(content))
    traces = {way: set(own) for way, own in read.traces.items()}
    return Tombstones(set(read.ids), set(read.aliases), traces, read.until_microsecond)
