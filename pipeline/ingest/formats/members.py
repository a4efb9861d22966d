"""Finding the nested members that a JSON Lines or Parquet file has."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.errors import DataError

LINES_PER_SHAPE = 10
DEEPEST_COLUMN = 6
FIRST = "[0]"

KeyPath = tuple[str, ...]
"""The keys that lead to a value; FIRST steps into a list."""


def name_of(path: KeyPath) -> str:
    return ".".join(key for key in path if key != FIRST)


def json_paths(head: str) -> list[KeyPath]:
    """The members of the objects that begin a JSON Lines file; none if it is something else."""
    filled: Counter[KeyPath] = Counter()
    looked_at: Counter[int] = Counter()
    for line in head.split("\n"):
        # Lines with as many members mostly have the same ones.
        looked_at[size := line.count('":')] += 1
        if looked_at[size] <= LINES_PER_SHAPE and line.lstrip().startswith("{"):
            with suppress(ValueError, RecursionError):
                filled.update(dict(_members(json.loads(with_json_escapes(line)), ())))
    # One line with an object where the others have a text must not cost them that column.
    return [
        path
        for path, count in filled.items()
        if all(filled[path[:length]] <= count for length in range(1, len(path)))
    ]


def _members(value: Any, path: KeyPath) -> Iterator[tuple[KeyPath, int]]:
    """Each innermost member, with 1 if it has a value."""
    if isinstance(value, dict) and len(path) < DEEPEST_COLUMN:
        for key, member in value.items():
            yield from _members(member, (*path, key))
    elif isinstance(value, list) and value and len(path) < DEEPEST_COLUMN:
        yield from _members(value[0], (*path, FIRST))
    elif path:
        yield path, int(value not in (None, "", []))


def parquet_paths(file: IO[bytes]) -> list[KeyPath]:
    def members(kind: Any, path: KeyPath) -> Iterator[KeyPath]:
        if pa.types.is_struct(kind):
            for member in kind:
                yield from members(member.type, (*path, member.name))
        elif pa.types.is_list(kind) or pa.types.is_large_list(kind):
            yield from members(kind.value_type, (*path, FIRST))
        elif not pa.types.is_nested(kind):
            yield path

    try:
        return list(members(pa.struct(pq.ParquetFile(file).schema_arrow), ()))
    except (pa.ArrowException, OSError):
        raise DataError("is a damaged Parquet file") from None


def with_json_escapes(line: str) -> str:
    """Apache, and nginx without escape=json, write bytes as \\xC3, which JSON does not allow."""

    def respell(found: re.Match[str]) -> str:
        text = bytes.fromhex((found[1] or "").replace("\\x", "")).decode(errors="replace")
        return json.dumps(text.replace("\0", ""))[1:-1] if found[1] else found[0]

    return re.sub(r"\\\\|((?:\\x[0-9A-Fa-f]{2})+)", respell, line)
