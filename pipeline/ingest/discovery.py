"""The files that the settings or the command line name, and which of them are new."""

import glob
import hashlib
import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import IO, Any

from pipeline.errors import UsageError
from pipeline.settings import SETTINGS_FILE
from pipeline.settings.sources import Source
from pipeline.warehouse.ledger import Ledger, Log
from pipeline.warehouse.project import KEY_FILE, TOMBSTONES_FILE, Project

BATCH_BYTES = 256 << 20
BATCH_FILES = 2500
COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zstd", ".parquet")
ADDRESS_SETTINGS: dict[str, Any] = {"trusted_proxies": True, "columns": {"ip", "forwarded_for"}}
VISITOR_SETTINGS: dict[str, Any] = {
    "trusted_proxies": True,
    "cookie_name": True,
    "columns": {"ip", "forwarded_for", "visitor", "session", "cookie", "cookie_header"},
}


@dataclass(frozen=True)
class LogFile:
    name: str
    """Relative to the project, if the file lies in it."""
    location: str
    size: int
    stamp: str
    """Changes with the content, but not with the name."""
    source_number: int = 0
    settings: str = ""
    """Fingerprint of its source's settings."""


def open_log(location: str) -> IO[bytes]:
    if "://" in location:
        import fsspec

        return fsspec.open(location, "rb").open()
    return Path(location).open("rb")


def sources_of(project: Project) -> tuple[Source, ...]:
    return project.settings.sources or (Source(),)


def fingerprint(*facts: object) -> str:
    return hashlib.blake2b(repr(facts).encode(), digest_size=8).hexdigest()


def fingerprints_of(project: Project) -> list[str]:
    """Of each source's settings, and its place among the sources."""
    return [
        fingerprint(number, source.model_dump_json(exclude={"paths"}, exclude_defaults=True))
        for number, source in enumerate(sources_of(project))
    ]


def new_log(project: Project, log_id: int, file: LogFile, opening: int) -> Log:
    sources = sources_of(project)
    source = sources[file.source_number] if file.source_number < len(sources) else Source()
    log = Log(log_id, file.name, file.stamp, file.settings, opening, file.source_number)
    log.address_settings, log.visitor_settings = (
        # A section that has only other keys set leaves an empty object.
        fingerprint({name: value for name, value in chosen.items() if value})
        for chosen in (
            source.model_dump(mode="json", include=names, exclude_defaults=True)
            for names in (ADDRESS_SETTINGS, VISITOR_SETTINGS)
        )
    )
    return log


def find_logs(project: Project, logs: Sequence[str]) -> tuple[list[LogFile], list[str]]:
    """The files, each once, and the sources' patterns that match nothing."""
    sources, fingerprints = sources_of(project), fingerprints_of(project)
    patterns = [(0, Path.cwd(), str(log)) for log in logs] or [
        (number, project.folder, pattern)
        for number, source in enumerate(sources)
        for pattern in source.paths
    ]
    own = (
        *(store.url("") for store in (project.store, project.reports)),
        *(str(project.folder / name) for name in (SETTINGS_FILE, KEY_FILE, TOMBSTONES_FILE)),
    )
    found: dict[str, LogFile] = {}
    unmatched = []
    for number, folder, pattern in patterns:
        matches = [match for match in _expand(pattern, folder) if not match[0].startswith(own)]
        if not matches and logs and not Path(pattern).is_dir():
            raise UsageError(f"No file matches {pattern}.")
        if not matches:
            unmatched.append(pattern)
        for location, size, stamp in sorted(matches):
            name = _name_of(project, location)
            file = LogFile(name, location, size, stamp, number, fingerprints[number])
            found.setdefault(name, file)
    return list(found.values()), unmatched


def unread_neighbours(project: Project, ledger: Ledger, files: Sequence[LogFile]) -> list[str]:
    by_folder: dict[str, list[LogFile]] = {}
    for file in files:
        if "://" not in file.location:
            by_folder.setdefault(file.location.rpartition("/")[0] or "/", []).append(file)
    names = []
    for folder, own in by_folder.items():
        with suppress(OSError):
            names += [_name_of(project, path) for path in _logs_beside(folder, own)]
    return sorted(name for name in names if name not in ledger.sightings)


def _logs_beside(folder: str, files: list[LogFile]) -> Iterator[str]:
    """Other files of the same series, and newer ones of the same kind."""
    read = {file.location for file in files}
    others = [each for each in os.scandir(folder) if each.path not in read and each.is_file()]
    series = {server_of(location) for location in read} if others else set()
    kinds = {Path(server).suffix for server in series}
    newest = max(int(file.stamp.split(":")[1]) for file in files)
    for entry in others:
        status, server = entry.stat(), server_of(entry.path)
        is_newer = status.st_mtime_ns >= newest and "error" not in entry.name
        is_log = server in series or (is_newer and Path(server).suffix in kinds)
        if is_log and status.st_size and not entry.name.startswith("."):
            yield entry.path


def name_at(project: Project, folder: Path, pattern: str) -> str:
    """A file, folder or glob as seen from the folder, spelled as the ledger spells names."""
    if "://" not in pattern:
        pattern = os.path.normpath(folder / Path(pattern).expanduser())
    return _name_of(project, pattern).rstrip("/")


def is_named_by(name: str, pattern: str) -> bool:
    """It needs no file system, as the file may be gone."""
    return f"{name}/".startswith(f"{pattern}/") or fnmatch(name, pattern.replace("**/", "*"))


def _name_of(project: Project, location: str) -> str:
    return os.fsencode(location.removeprefix(f"{project.folder}{os.sep}")).decode(errors="replace")


def log_at(path: str | os.PathLike[str]) -> LogFile:
    matches = list(_expand(str(path), Path.cwd()))
    if len(matches) != 1:
        raise UsageError(f"{path} is not a file.")
    return LogFile(str(path), *matches[0])


def _expand(pattern: str, folder: Path) -> Iterator[tuple[str, int, str]]:
    if "://" in pattern:
        yield from _expand_url(pattern)
        return
    path = Path(pattern).expanduser()
    if (folder / path).exists():
        matches = [str(path)]
    else:
        matches = glob.glob(str(path), root_dir=folder, recursive=True)  # noqa: PTH207
    for match in matches:
        yield from _files_at(os.path.normpath(f"{folder}/{match}" if match[0] != "/" else match))


def _files_at(path: str) -> Iterator[tuple[str, int, str]]:
    try:
        status = os.stat(path)  # noqa: PTH116 - called for thousands of files
    except OSError:
        return  # Rotated away since it was listed, or a dead link.
    if stat.S_ISREG(status.st_mode):
        yield path, status.st_size, f"{status.st_size}:{status.st_mtime_ns}:{status.st_ino}"
    elif stat.S_ISDIR(status.st_mode):
        for entry in os.scandir(path):
            if not entry.name.startswith(".") and not (entry.is_symlink() and entry.is_dir()):
                yield from _files_at(entry.path)


def _expand_url(pattern: str) -> Iterator[tuple[str, int, str]]:
    import fsspec

    system, path = fsspec.core.url_to_fs(pattern)
    system.invalidate_cache()
    for name, match in system.glob(path, detail=True).items():
        files = system.find(name, detail=True) if match["type"] == "directory" else {name: match}
        for key, about in files.items():
            version = about.get("ETag") or system.ukey(key)
            yield system.unstrip_protocol(key), about["size"], f"{about['size']}:{version}"


def is_unchanged(file: LogFile, ledger: Ledger) -> bool:
    seen = ledger.sightings.get(file.name)
    return seen is not None and (seen.stamp, seen.settings) == (file.stamp, file.settings)


def in_batches(files: Sequence[LogFile]) -> list[list[LogFile]]:
    """Small files go together, so that a day has few parts."""
    batches: list[list[LogFile]] = []
    room = 0
    for file in files:
        size = file.size * (10 if file.name.endswith(COMPRESSED) else 1)
        if not batches or size > room or len(batches[-1]) == BATCH_FILES:
            batches.append([])
            room = BATCH_BYTES
        batches[-1].append(file)
        room -= size
    return batches


def server_of(name: str) -> str:
    """The log's folder and name, without what changes from one of its files to the next."""
    *folders, base = name.split("/")
    base = re.sub(r"(\.(gz|bz2|xz|zstd?|old))+$", "", base)
    # Load balancers end their files' names with a time and a random word.
    base = re.sub(r"(\d{4}-\d\d-\d\d-\d\d\.[0-9A-Za-z]{8,}$|\d{8}T\d{4}Z_.*)", "", base)
    folders = [folder for folder in folders if not re.fullmatch(r"(\w+=)?[\d_-]*", folder)]
    base = re.sub(r"[-_.]?\d{4}[\dT:_-]*\d|(^|[-_.])\d+(?![^\W_])", "", base).strip("-_.")
    return "/".join([*folders[-1:], base or "log"])
