"""The few S3 requests that the object store makes, with failures raised as OSError."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pipeline.errors import UsageError
from pipeline.warehouse.storage import Stamp

try:
    from botocore.exceptions import BotoCoreError
    from s3fs import S3FileSystem
except ImportError:
    raise UsageError("s3:// needs an extra: in the checkout, `pip install '.[s3]'`.") from None

LOST_THE_RACE = {"PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey"}


class Bucket:
    """Credentials and the endpoint come from the usual AWS_ variables and files."""

    def __init__(self, url: str) -> None:
        self.url = url.rstrip("/") + "/"
        self._name, _, self._prefix = self.url.removeprefix("s3://").partition("/")
        if not self._name:
            raise UsageError(f"{url} names no bucket. Write it like s3://bucket/folder.")
        self.files = S3FileSystem(use_listings_cache=False)

    def head(self, key: str) -> Stamp | None:
        try:
            answer = self._call("head_object", key)
        except FileNotFoundError:
            return None
        return Stamp(answer["ContentLength"], answer["ETag"])

    def get(self, key: str) -> bytes | None:
        try:
            with self._explained(key):
                return self.files.cat_file(self.url + key, max_concurrency=1)
        except FileNotFoundError:
            return None

    def put_if(self, key: str, content: bytes, version: str | None) -> str | None:
        """Write only over this version, or over nothing. The new version, or None if refused."""
        condition = {"IfMatch": version} if version else {"IfNoneMatch": "*"}
        try:
            return self._call("put_object", key, Body=content, **condition)["ETag"]
        except OSError as error:
            if _error_code(error) in LOST_THE_RACE:
                return None
            raise

    def upload(self, file: Path, key: str) -> None:
        with self._explained(key):
            self.files.put_file(str(file), self.url + key)

    def download(self, key: str, file: Path) -> None:
        with self._explained(key):
            self.files.get_file(self.url + key, str(file))

    def copy(self, source: str, key: str) -> None:
        with self._explained(source):
            self.files.cp_file(self.url + source, self.url + key)

    def delete(self, key: str) -> None:
        self._call("delete_object", key)

    def stamps(self, prefix: str) -> dict[str, Stamp]:
        found: dict[str, Stamp] = {}
        query = {"Bucket": self._name, "Prefix": self._prefix + prefix}
        while True:
            with self._explained(prefix):
                page = self.files.call_s3("list_objects_v2", **query)
            for entry in page.get("Contents", ()):
                if not entry["Key"].endswith("/"):
                    found[entry["Key"][len(self._prefix) :]] = Stamp(entry["Size"], entry["ETag"])
            if not page.get("IsTruncated"):
                return found
            query["ContinuationToken"] = page["NextContinuationToken"]

    def _call(self, method: str, key: str, **arguments: Any) -> Any:
        with self._explained(key):
            return self.files.call_s3(
                method, Bucket=self._name, Key=self._prefix + key, **arguments
            )

    @contextmanager
    def _explained(self, key: str) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, OSError) as error:
            kind = FileNotFoundError if isinstance(error, FileNotFoundError) else OSError
            raise kind(f"{self.url}{key}: {error}") from error


def _error_code(error: BaseException | None) -> str | None:
    """S3's own name for the error, which s3fs leaves further down the chain of causes."""
    while error and not hasattr(error, "response"):
        error = error.__cause__
    return getattr(error, "response", {}).get("Error", {}).get("Code")
