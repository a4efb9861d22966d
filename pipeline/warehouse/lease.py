"""A lock made of conditional puts, which frees itself when its holder dies.

The holder rewrites the lock's object several times a lease. Whoever sees it unchanged for a whole
lease may take it over. Each side reads only its own clock, so clocks need not agree.
"""

import random
import threading
import time
import uuid
from contextlib import suppress

from pipeline.errors import UsageError
from pipeline.warehouse.bucket import Bucket

LEASE_SECONDS = 30.0
RENEWALS_PER_LEASE = 6
SAFE_SHARE_OF_LEASE = 2 / 3
LONGEST_PAUSE = 0.5


class Lease:
    def __init__(self, bucket: Bucket, key: str, seconds: float) -> None:
        self._bucket, self._key, self._seconds = bucket, key, seconds
        self._holder, self._version = uuid.uuid4().bytes, ""
        self._renewed_at = 0.0
        self._released = threading.Event()
        self._renewer = threading.Thread(target=self._keep_renewing, daemon=True)

    def __enter__(self) -> "Lease":
        watched, since, pause = None, 0.0, 0.02
        while True:
            stamp = self._bucket.head(self._key)
            if stamp != watched:
                watched, since = stamp, time.monotonic()
            if stamp is None:
                self._require_conditional_puts()
            is_free = stamp is None or stamp.size == 0 or time.monotonic() - since > self._seconds
            if is_free and self._write(stamp.version if stamp else None):
                self._renewer.start()
                return self
            time.sleep(random.uniform(0, pause))
            pause = min(2 * pause, LONGEST_PAUSE)

    def __exit__(self, *_: object) -> None:
        self._released.set()
        self._renewer.join()
        with suppress(OSError):  # Then it lapses.
            self._bucket.put_if(self._key, b"", self._version)

    def require_held(self) -> None:
        """A holder that was suspended, or cut off, must write nothing more."""
        if time.monotonic() - self._renewed_at > SAFE_SHARE_OF_LEASE * self._seconds:
            raise TimeoutError(f"{self._bucket.url}{self._key}: lost the lock. Run again.")

    def _write(self, over: str | None) -> bool:
        started, content = time.monotonic(), self._holder + uuid.uuid4().bytes
        try:
            version = self._bucket.put_if(self._key, content, over)
        except OSError:
            if not self._adopt(content, started):
                raise
            return True
        if version:
            self._version, self._renewed_at = version, started
        return bool(version) or self._adopt(content, started)

    def _adopt(self, sent: bytes, started: float) -> bool:
        """A put may be stored and yet be answered with an error, or refused when it is retried."""
        stamp, stored = self._bucket.head(self._key), self._bucket.get(self._key)
        if stamp and stored and stored.startswith(self._holder):
            self._version = stamp.version
        if stored == sent:
            self._renewed_at = started
        return stored == sent

    def _keep_renewing(self) -> None:
        while not self._released.wait(self._seconds / RENEWALS_PER_LEASE):
            with suppress(OSError):
                self._write(self._version)

    def _require_conditional_puts(self) -> None:
        """Some stores take the conditions and ignore them, and then no lock would hold."""
        probe = f"{self._key}.{uuid.uuid4().hex}"
        self._bucket.put_if(probe, b"1", None)
        ignored = [self._bucket.put_if(probe, b"2", version) for version in (None, '"0"')]
        self._bucket.delete(probe)
        if any(ignored):
            raise UsageError(
                f"{self._bucket.url} ignores If-Match or If-None-Match on writes, so runs could "
                "overwrite each other. Use a store with conditional writes, or a shared folder."
            )
