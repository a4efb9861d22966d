"""Local copies of objects, of which the least recently used are dropped beyond a size."""

import os
import time
from contextlib import suppress
from pathlib import Path, PurePosixPath

import xxhash

from pipeline.warehouse.storage import Stamp

IN_USE_SECONDS = 3 * 3600
"""A file that was asked for this recently may still be an input of a running task."""
CHECKS_PER_FILL = 20


class FileCache:
    def __init__(self, folder: Path, limit: int) -> None:
        self._folder, self._limit = folder, limit
        self._bytes_until_check = 0

    def find(self, key: str, stamp: Stamp) -> Path | None:
        path = self._path(key, stamp)
        with suppress(FileNotFoundError):
            os.utime(path)
            return path
        return None

    def add(self, file: Path, key: str, stamp: Stamp) -> Path:
        path = self._path(key, stamp)
        self._folder.mkdir(parents=True, exist_ok=True)
        file.replace(path)
        self._bytes_until_check -= stamp.size
        if self._bytes_until_check < 0:
            self._bytes_until_check = self._limit // CHECKS_PER_FILL
            self.drop(used_before=time.time() - IN_USE_SECONDS, kept_bytes=self._limit)
        return path

    def drop(self, used_before: float, kept_bytes: int) -> None:
        entries = []
        for path in self._folder.glob("*"):
            with suppress(FileNotFoundError):
                status = path.stat()
                entries.append((status.st_mtime, status.st_size, path))
        total = 0
        for used_at, size, path in sorted(entries, reverse=True):
            total += size
            if total > kept_bytes and used_at < used_before:
                path.unlink(missing_ok=True)

    def _path(self, key: str, stamp: Stamp) -> Path:
        """Named by version, so that a file never changes under its reader."""
        name = xxhash.xxh3_128_hexdigest(f"{key} {stamp.size} {stamp.version}".encode())
        return self._folder / (name + PurePosixPath(key).suffix)
