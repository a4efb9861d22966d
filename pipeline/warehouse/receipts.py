"""A day's receipt: its derived files, and the inputs from which each task was built or failed."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pipeline.warehouse.layout import Output, receipt_key
from pipeline.warehouse.storage import Store, Survey


class File(NamedTuple):
    key: str
    size: int
    digest: str
    further_columns: list[str]
    """Those beyond its contract's."""


class Failure(NamedTuple):
    fingerprint: str
    message: str


@dataclass
class Receipt:
    files: dict[Output, File] = field(default_factory=dict)
    fingerprints: dict[str, str] = field(default_factory=dict)
    failures: dict[str, Failure] = field(default_factory=dict)

    def encode(self) -> bytes:
        files: Mapping[str, File] = {str(output): file for output, file in self.files.items()}
        return json.dumps(vars(self) | {"files": files}, sort_keys=True).encode()


def read_receipt(store: Survey, day: date) -> Receipt:
    """Shared with other readers, so leave it as it is."""
    return _remembered(store.read(receipt_key(day)))


@contextmanager
def changing_receipt(store: Store, day: date, scratch: Path | None = None) -> Iterator[Receipt]:
    """Hold `store.lock()`. The write at the end is what publishes a task."""
    receipt = _decode(store.read(receipt_key(day)))
    yield receipt
    if receipt == Receipt():
        store.delete(receipt_key(day))
    else:
        store.write(receipt_key(day), receipt.encode(), scratch)


def _decode(content: bytes | None) -> Receipt:
    """A damaged receipt is as good as none: the day is built again."""
    try:
        noted = json.loads(content or b"")
        return Receipt(
            {Output.parse(name): File(*file) for name, file in noted["files"].items()},
            dict(noted["fingerprints"]),
            {task: Failure(*failure) for task, failure in noted["failures"].items()},
        )
    except (ValueError, KeyError, TypeError, AttributeError):
        return Receipt()


# Each task looks at the receipts of weeks, several times.
_remembered = lru_cache(maxsize=2048)(_decode)
