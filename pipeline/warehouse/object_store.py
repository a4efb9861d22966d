"""A store in an S3-compatible bucket. An object appears whole or not at all, so a put publishes."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pipeline.warehouse.bucket import Bucket
from pipeline.warehouse.file_cache import FileCache
from pipeline.warehouse.lease import LEASE_SECONDS, Lease
from pipeline.warehouse.storage import Stamp, Store, Survey, flush

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

LOOKS_BEFORE_LISTING = 12


class ObjectStore(Store):
    def __init__(
        self, url: str, local: Path, cache_bytes: int, lease_seconds: float = LEASE_SECONDS
    ) -> None:
        self.local = local
        self.bucket = Bucket(url)
        self._cache = FileCache(local / "cache", cache_bytes)
        self._lease_seconds = lease_seconds
        self._leases: list[Lease] = []

    def url(self, key: str) -> str:
        return self.bucket.url + key

    def read(self, key: str) -> bytes | None:
        return self.bucket.get(key)

    def fetch(self, key: str, stamp: Stamp | None = None) -> Path:
        stamp = stamp or self.stamp(key)
        while stamp:
            if cached := self._cache.find(key, stamp):
                return cached
            with self.scratch() as folder:
                self.bucket.download(key, folder / "object")
                # It may have been replaced meanwhile, and must not be filed as the old version.
                if (newest := self.stamp(key)) == stamp:
                    flush(folder / "object")
                    return self._cache.add(folder / "object", key, stamp)
            stamp = newest
        raise FileNotFoundError(f"{self.url(key)} does not exist.")

    def publish(self, file: Path, key: str) -> None:
        self._require_locks()
        self.bucket.upload(file, key)
        file.unlink()

    def stamp(self, key: str) -> Stamp | None:
        return self.bucket.head(key)

    def sizes(self, prefix: str) -> dict[str, int]:
        stamps = self.bucket.stamps(f"{prefix.rstrip('/')}/".lstrip("/"))
        return {key: stamp.size for key, stamp in stamps.items()}

    def copy(self, source: str, key: str) -> None:
        self._require_locks()
        self.bucket.copy(source, key)

    def delete(self, key: str) -> None:
        self._require_locks()
        self.bucket.delete(key)

    @contextmanager
    def lock(self, name: str = "publish") -> Iterator[None]:
        with Lease(self.bucket, f".locks/{name}", self._lease_seconds) as lease:
            self._leases.append(lease)
            try:
                yield
            finally:
                self._leases.remove(lease)

    def mount(self, database: "DuckDBPyConnection") -> None:
        database.register_filesystem(self.bucket.files)

    def forget_copies(self, before: float) -> None:
        self._cache.drop(used_before=before, kept_bytes=0)

    def survey(self) -> Survey:
        return ListingSurvey(self)

    def _require_locks(self) -> None:
        for lease in list(self._leases):
            lease.require_held()


class ListingSurvey:
    """Lists a folder once it is asked about often: a thousand answers for one request."""

    def __init__(self, store: ObjectStore) -> None:
        self._store = store
        self._looks: Counter[str] = Counter()
        self._listings: dict[str, dict[str, Stamp]] = {}

    def stamp(self, key: str) -> Stamp | None:
        listing = self._listing(key)
        return self._store.stamp(key) if listing is None else listing.get(key)

    def read(self, key: str) -> bytes | None:
        listing = self._listing(key)
        if listing is None:
            return self._store.read(key)
        with suppress(FileNotFoundError):
            return self._store.fetch(key, listing[key]).read_bytes() if key in listing else None
        return None

    def _listing(self, key: str) -> dict[str, Stamp] | None:
        folder = key[: key.rfind("/") + 1]
        self._looks[folder] += 1
        if self._looks[folder] == LOOKS_BEFORE_LISTING:
            self._listings[folder] = self._store.bucket.stamps(folder)
        return self._listings.get(folder)
