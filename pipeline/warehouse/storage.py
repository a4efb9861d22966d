"""Objects under a root, each replaced atomically. Nothing else writes to the warehouse."""

import errno
import os
import shutil
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

import xxhash
from filelock import FileLock, Timeout

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

LOCK_POLL_SECONDS = 0.003
"""About as long as it takes to publish a task."""


class Stamp(NamedTuple):
    """Changes whenever the object does, and is cheap to get."""

    size: int
    version: str


class Survey(Protocol):
    """For many looks at small objects. Its answers may be as old as it is."""

    def read(self, key: str) -> bytes | None: ...

    def stamp(self, key: str) -> Stamp | None: ...


def digest_of(path: Path) -> str:
    hasher = xxhash.xxh3_128()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            hasher.update(block)
    return hasher.hexdigest()


class Store(ABC):
    """Keys are relative paths with forward slashes."""

    local: Path
    """A folder on this machine, for scratch files, locks and the catalogue."""

    @abstractmethod
    def url(self, key: str) -> str:
        """How DuckDB and users name the object."""

    @abstractmethod
    def read(self, key: str) -> bytes | None: ...

    @abstractmethod
    def fetch(self, key: str) -> Path:
        """The object as a local file, for reading only."""

    @abstractmethod
    def publish(self, file: Path, key: str) -> None:
        """Make the scratch file the object, whole or not at all. The file is used up."""

    @abstractmethod
    def stamp(self, key: str) -> Stamp | None: ...

    @abstractmethod
    def sizes(self, prefix: str) -> dict[str, int]:
        """Of all objects below the folder `prefix`, by key."""

    @abstractmethod
    def copy(self, source: str, key: str) -> None:
        """Give an object that never changes a second name, whole or not at all."""

    @abstractmethod
    def delete(self, key: str) -> None: ...

    @abstractmethod
    def lock(self, name: str = "publish") -> AbstractContextManager[object]:
        """Exclude all other holders of the name. A dead holder's lock frees itself."""

    def mount(self, database: "DuckDBPyConnection") -> None:  # noqa: B027
        """Let the connection read this store's URLs."""

    def forget_copies(self, before: float) -> None:  # noqa: B027
        """Delete this machine's copies of objects that were last used before the Unix time."""

    def hide(self, key: str) -> None:  # noqa: B027
        """Keep the object out of DuckDB's globs, while a query that found it can still open it."""

    def delete_hidden(self, key: str) -> None:
        """Delete an object that may have been hidden."""
        self.delete(key)

    def keys(self, prefix: str) -> list[str]:
        return sorted(self.sizes(prefix))

    def survey(self) -> Survey:
        return self

    def write(self, key: str, content: bytes, scratch: Path | None = None) -> None:
        """A caller that has a scratch folder can save the making of another."""
        with nullcontext(scratch) if scratch else self.scratch() as folder:
            (folder / "object").write_bytes(content)
            self.publish(folder / "object", key)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A private folder. It is locked while in use, so a sweep can tell it from litter."""
        folder = self.local / ".scratch" / uuid.uuid4().hex
        with FileLock(f"{folder}.lock"):
            try:
                folder.mkdir()
                yield folder
            finally:
                _remove_scratch(folder)

    def sweep_scratch(self) -> None:
        for folder in (self.local / ".scratch").glob("*/"):
            with suppress(Timeout), FileLock(f"{folder}.lock", blocking=False):
                _remove_scratch(folder)


def _remove_scratch(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    Path(f"{folder}.lock").unlink(missing_ok=True)


class FolderStore(Store):
    def __init__(self, root: Path) -> None:
        self.local = root

    def url(self, key: str) -> str:
        return f"{self.local}/{key}"

    def read(self, key: str) -> bytes | None:
        try:
            with open(self.url(key), "rb") as file:  # noqa: PTH123 - called per day and step
                return file.read()
        except FileNotFoundError:
            return None

    def fetch(self, key: str) -> Path:
        return self.local / key

    def publish(self, file: Path, key: str) -> None:
        target = self.local / key
        target.parent.mkdir(parents=True, exist_ok=True)
        flush(file)
        try:
            file.replace(target)
        except OSError as error:
            if error.errno != errno.EXDEV or file.is_relative_to(self.local / ".scratch"):
                raise
            # Only a rename within one file system is atomic.
            with self.scratch() as folder:
                self.publish(Path(shutil.move(file, folder / "object")), key)
        flush(target.parent)

    def stamp(self, key: str) -> Stamp | None:
        try:
            status = os.stat(self.url(key))  # noqa: PTH116 - called per day and output
        except FileNotFoundError:
            return None
        return Stamp(status.st_size, str(status.st_mtime_ns))

    def sizes(self, prefix: str) -> dict[str, int]:
        found: dict[str, int] = {}
        start = f"{prefix.rstrip('/')}/".lstrip("/")
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(self.url(start)) as folder:
            for entry in folder:
                if entry.is_dir():
                    found |= self.sizes(start + entry.name)
                else:
                    with suppress(FileNotFoundError):
                        found[start + entry.name] = entry.stat().st_size
        return found

    def copy(self, source: str, key: str) -> None:
        target = self.local / key
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            target.hardlink_to(self.local / source)
            flush(target.parent)
        except FileExistsError:
            with self.scratch() as folder:
                (folder / "object").hardlink_to(self.local / source)
                self.publish(folder / "object", key)

    def hide(self, key: str) -> None:
        """DuckDB's `**` passes over symbolic links."""
        path, hidden = self.local / key, _hidden_key(key)
        if path.is_file() and not path.is_symlink():
            self.copy(key, hidden)
            with self.scratch() as folder:
                (folder / "link").symlink_to(os.path.relpath(self.local / hidden, path.parent))
                (folder / "link").replace(path)

    def delete_hidden(self, key: str) -> None:
        self.delete(key)
        self.delete(_hidden_key(key))

    def delete(self, key: str) -> None:
        (self.local / key).unlink(missing_ok=True)
        with suppress(OSError):
            for parent in Path(key).parents[:-2]:
                (self.local / parent).rmdir()

    def lock(self, name: str = "publish") -> AbstractContextManager[object]:
        return FileLock(self.local / ".locks" / name, poll_interval=LOCK_POLL_SECONDS)


def _hidden_key(key: str) -> str:
    return f".retired/{key.replace('/', '.')}"


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
