"""A long list of the ledger, in pages that never change. A commit writes only those it alters."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import fields
from functools import cached_property
from io import BytesIO
from typing import Any, Generic, TypeVar, get_type_hints

import pyarrow as pa
import pyarrow.parquet as pq
import xxhash

from pipeline.errors import DataError
from pipeline.warehouse.storage import Store

Entry = TypeVar("Entry")
Page = tuple[str, str]
"""The key of a Parquet file, and its digest."""


def lost_ledger(url: str) -> DataError:
    return DataError(
        f"{url} is missing or damaged. Restore the whole warehouse from a backup, or move it "
        "aside and ingest the logs again. Erased visitors stay out either way."
    )


class Entries(Generic[Entry]):
    """Dataclasses, known by their first field. One that is changed must be `put` again."""

    def __init__(self, store: Store, kind: type[Entry], pages: list[Page], page_size: int) -> None:
        self._store, self._kind, self._page_size = store, kind, page_size
        self._names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
        self._pages: list[Page | None] = list(pages)
        self._tables: dict[int, pq.ParquetFile] = {}
        self._decoded: dict[int, dict[Any, Entry]] = {}
        self._altered: set[int] = set()
        self._indexes: dict[str, dict[Any, dict[Any, None]]] = {}

    def __iter__(self) -> Iterator[Entry]:
        return iter([one for n in range(len(self._pages)) for one in self._page(n).values()])

    def __contains__(self, key: Any) -> bool:
        return key in self._page_of

    def __len__(self) -> int:
        return len(self._page_of)

    def __getitem__(self, key: Any) -> Entry:
        return self._page(self._page_of[key])[key]

    def get(self, key: Any) -> Entry | None:
        return self[key] if key in self._page_of else None

    def where(self, name: str, value: Any) -> list[Entry]:
        return [self[key] for key in self.keys_where(name, value)]

    def keys_where(self, name: str, value: Any) -> list[Any]:
        """Only the one column is decoded."""
        if name not in self._indexes:
            self._indexes[name] = defaultdict(dict)
            for key, own in zip(*map(self._column, (self._names[0], name)), strict=True):
                self._indexes[name][own][key] = None
        return [key for key in self._indexes[name].get(value, ()) if self._has(key, name, value)]

    def put(self, entry: Entry) -> None:
        key = getattr(entry, self._names[0])
        if key not in self:
            if not self._pages or len(self._page(len(self._pages) - 1)) >= self._page_size:
                self._decoded[len(self._pages)] = {}
                self._pages.append(None)
            self._page_of[key] = len(self._pages) - 1
        self._page(self._page_of[key])[key] = entry
        self._altered.add(self._page_of[key])
        for name, index in self._indexes.items():
            index[getattr(entry, name)][key] = None

    def remove(self, key: Any) -> None:
        if key in self:
            number = self._page_of.pop(key)
            del self._page(number)[key]
            self._altered.add(number)

    def rewrite(self, page_keys: Collection[str]) -> None:
        """Have these pages written again, under new names."""
        self._altered |= {n for n, page in enumerate(self._pages) if page and page[0] in page_keys}

    def save(self, new_key: Callable[[], str]) -> list[Page]:
        for number in sorted(self._altered):
            entries, self._pages[number] = self._page(number).values(), None
            if entries:
                key, content = new_key(), self._encoded(entries)
                self._store.write(key, content)
                self._pages[number] = key, xxhash.xxh3_128_hexdigest(content)
        self._altered.clear()
        return [page for page in self._pages if page]

    @cached_property
    def _page_of(self) -> dict[Any, int]:
        numbers = range(len(self._pages))
        return {key: n for n in numbers for key in self._values(n, self._names[0])}

    def _has(self, key: Any, name: str, value: Any) -> bool:
        """An index still lists an entry under the values that it had before."""
        if key not in self:
            return False
        return self._page_of[key] not in self._decoded or getattr(self[key], name) == value

    def _column(self, name: str) -> list[Any]:
        return [value for n in range(len(self._pages)) for value in self._values(n, name)]

    def _values(self, number: int, name: str) -> list[Any]:
        if number in self._decoded:
            return [getattr(entry, name) for entry in self._decoded[number].values()]
        return self._table(number).read([name], use_threads=False).column(0).to_pylist()

    def _page(self, number: int) -> dict[Any, Entry]:
        if number not in self._decoded:
            columns = self._table(number).read(self._names, use_threads=False).to_pydict()
            rows = zip(*columns.values(), strict=True)
            self._decoded[number] = {row[0]: self._kind(*row) for row in rows}
        return self._decoded[number]

    def _table(self, number: int) -> pq.ParquetFile:
        if number not in self._tables:
            key, digest = self._pages[number] or ("", "")
            try:
                content = self._store.fetch(key).read_bytes()
            except FileNotFoundError:
                content = b""
            if xxhash.xxh3_128_hexdigest(content) != digest:
                raise lost_ledger(self._store.url(key))
            self._tables[number] = pq.ParquetFile(pa.BufferReader(content))
        return self._tables[number]

    def _encoded(self, entries: Iterable[Entry]) -> bytes:
        # Polars, because Arrow would import pandas to convert the lists.
        import polars as pl

        columns = {name: [getattr(entry, name) for entry in entries] for name in self._names}
        content = BytesIO()
        pl.DataFrame(columns, get_type_hints(self._kind)).write_parquet(content, statistics=False)
        return content.getvalue()
