"""A project: its settings, its stores and its pseudonym key."""

import hashlib
import json
import os
import secrets
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import xxhash
from filelock import FileLock

from pipeline.errors import DataError, UsageError
from pipeline.settings import Settings, load_settings, project_folder
from pipeline.warehouse.entries import lost_ledger
from pipeline.warehouse.layout import LEDGER_KEY
from pipeline.warehouse.ledger import INGEST_LOCK, Head, read_ledger, write_head
from pipeline.warehouse.pages import Pages, refuse_if_occupied
from pipeline.warehouse.storage import FolderStore, Store

FORMAT_VERSION = 2
FORMAT_KEY = "format.json"
KEY_FILE = "clicksift.key"
TOMBSTONES_FILE = "clicksift.tombstones"
SHORTEST_KEY = 16
FORGOTTEN_FILE = ".copies-forgotten"


class Project:
    def __init__(
        self,
        folder: str | os.PathLike[str] | None = None,
        settings: Settings | None = None,
        key_text: str | None = None,
    ) -> None:
        self._key_text = key_text or os.environ.get("CLICKSIFT_KEY")
        self.folder = project_folder(folder)
        self.settings = settings or load_settings(self.folder)
        self.store = _open_store(self.settings.warehouse, self.folder, self.settings.cache)
        self.reports = Pages(_open_store(self.settings.reports, self.folder, self.settings.cache))
        self.checked_files: set[str] = set()
        """Those whose content has been compared with their receipt."""
        stored = self.stored_format()
        self.is_outdated = stored.get("format_version") == 1 or "has_old_files" in stored
        """Whether it must be migrated before anything else. `open_project` does that."""
        if stored and not self.is_outdated:
            self._refuse_foreign_warehouse(stored)
            self._forget_copies(stored.get("copies_valid_from", 0))

    def __reduce__(self) -> tuple[type, tuple[Path, Settings, str | None]]:
        """Another process opens the stores for itself."""
        return Project, (self.folder, self.settings, self._key_text)

    @property
    def exists(self) -> bool:
        return self.store.stamp(FORMAT_KEY) is not None

    @cached_property
    def key(self) -> bytes:
        """32 secret bytes, checked against those that the warehouse was made with."""
        stored = self.stored_format()
        text = self._key_text or self._key_from_file(may_create=not stored)
        if len(text) < SHORTEST_KEY:
            raise UsageError(f"The pseudonym key needs at least {SHORTEST_KEY} characters.")
        key = hashlib.blake2b(text.encode(), digest_size=32).digest()
        if stored and stored["key_check"] != _key_check(key):
            raise UsageError(
                "The pseudonym key is not the one that this warehouse was made with, so each "
                f"visitor would count twice. Set CLICKSIFT_KEY to the first key, or restore "
                f"{self.folder / KEY_FILE} and unset it."
            )
        return key

    def prepare(self) -> None:
        """Create the warehouse if need be, and make sure that this key may write to it."""
        self._claim_folders()
        described = {
            "format_version": FORMAT_VERSION,
            "key_check": _key_check(self.key),
        }
        if not self.exists:
            self._create(described)
        # Another process may have created it since this one looked.
        del self.key
        _ = self.key
        self._refuse_foreign_warehouse(self.stored_format())

    def invalidate_copies(self, used_before: float) -> None:
        """Each machine drops its local copies of stored files when it next opens the project."""
        with self.store.lock():
            stored = self.stored_format()
            stored["copies_valid_from"] = max(used_before, stored.get("copies_valid_from", 0))
            self.write_format(stored)
        self._forget_copies(stored["copies_valid_from"])

    def _claim_folders(self) -> None:
        if not self.exists:
            self.reports.refuse_if_foreign()
            with self.store.lock(INGEST_LOCK):
                if not self.exists:
                    refuse_if_occupied(self.store, "warehouse", own=[LEDGER_KEY])

    def _forget_copies(self, used_before: float) -> None:
        note = self.store.local / FORGOTTEN_FILE
        if used_before and not (note.exists() and note.read_text() == str(used_before)):
            self.store.forget_copies(used_before)
            note.parent.mkdir(parents=True, exist_ok=True)
            note.write_text(str(used_before))

    def _create(self, described: dict[str, Any]) -> None:
        """The ledger comes first, so that a warehouse without one is known to have lost it."""
        with self.store.lock(INGEST_LOCK):
            if not self.stored_format():
                write_head(self.store, Head(timezone=self.settings.timezone))
                self.write_format(described)

    def write_format(self, described: dict[str, Any]) -> None:
        self.store.write(FORMAT_KEY, json.dumps(described, indent=2).encode())

    def stored_format(self) -> dict[str, Any]:
        """Empty if there is no warehouse yet."""
        content = self.store.read(FORMAT_KEY)
        if content is None and not read_ledger(self.store).page_keys:
            return {}
        with suppress(ValueError):
            # It may have been created since the first look.
            match stored := json.loads(content or self.store.read(FORMAT_KEY) or b""):
                case {"format_version": version} if version not in (1, FORMAT_VERSION):
                    return stored
                case {"format_version": int(), "key_check": str()}:
                    return stored
        raise DataError(
            f"{self.store.url(FORMAT_KEY)} is missing or damaged, so the key "
            "cannot be checked. Restore it from a backup."
        )

    def _refuse_foreign_warehouse(self, stored: dict[str, Any]) -> None:
        if stored["format_version"] != FORMAT_VERSION:
            raise DataError(
                f"{self.store.url('')} has format {stored['format_version']}, and this release "
                f"reads format {FORMAT_VERSION}. Upgrade Clicksift."
            )
        # Without its ledger the warehouse would look empty, and a run would sweep it clean.
        if self.store.stamp(LEDGER_KEY) is None:
            raise lost_ledger(self.store.url(LEDGER_KEY))

    def _key_from_file(self, may_create: bool) -> str:
        path = self.folder / KEY_FILE
        if may_create and not path.exists():
            self._create_key(path)
        if not path.exists():
            raise UsageError(
                f"The pseudonym key is missing: CLICKSIFT_KEY is unset and {path} does not "
                "exist. A new key would count each visitor twice, so restore the old one."
            )
        return path.read_text().strip()

    def _create_key(self, path: Path) -> None:
        draft = path.with_suffix(".new")
        with FileLock(self.store.local / ".locks" / "key"):
            if path.exists():
                return
            self.folder.mkdir(parents=True, exist_ok=True)
            draft.touch(mode=0o600)
            with draft.open("w") as file:
                print(secrets.token_hex(32), file=file, flush=True)
                os.fsync(file.fileno())
            draft.replace(path)


def _open_store(location: str, folder: Path, cache_bytes: int) -> Store:
    if location.startswith("s3://"):
        from pipeline.warehouse.object_store import ObjectStore

        home = Path(os.environ.get("CLICKSIFT_CACHE") or folder / ".clicksift" / "stores")
        name = xxhash.xxh3_64_hexdigest(location.encode())
        return ObjectStore(location, home.resolve() / name, cache_bytes)
    if "://" in location:
        raise UsageError(f"{location}: tables and reports go to a folder or to s3://bucket/folder.")
    return FolderStore((folder / Path(location).expanduser()).resolve())


def _key_check(key: bytes) -> str:
    return hashlib.blake2b(b"key check", key=key, digest_size=16).hexdigest()
