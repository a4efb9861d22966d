"""Publishing files that never change, so that a query neither fails nor mixes versions.

A table's listing says from when and until when each of its files counts, and a query takes those
that counted when it began. DuckDB can only glob a folder and opens all that it finds, so a
replaced file leaves in two stages: first globs stop finding it, and later it is deleted.

Callers hold `store.lock()`.
"""

import json
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

from pipeline.warehouse.storage import Store

GRACE_SECONDS = 3600
"""How long each stage lasts: the longest that a query may take while runs go on."""
RETIRED_KEY = "retired.json"


def listing_key(table: str) -> str:
    return f"listings/{table}.json"


def show(store: Store, table: str, keys: Collection[str]) -> None:
    """Make these files the table, with one small write, unless they are already."""
    entries = _read(store, listing_key(table), [])
    counting = {entry["key"] for entry in entries if entry["until"] is None}
    if counting == set(keys):
        return
    # Never before the last change, or a clock set back would make two versions count at once.
    now = max([time.time(), *(max(entry["since"], entry["until"] or 0) for entry in entries)])
    for entry in entries:
        if entry["until"] is None and entry["key"] not in keys:
            entry["until"] = now
        if entry["since"] < now - GRACE_SECONDS:
            entry["since"] = 0
    entries = [entry for entry in entries if (entry["until"] or now) > now - GRACE_SECONDS]
    entries += [{"key": key, "since": now, "until": None} for key in sorted({*keys} - counting)]
    store.write(listing_key(table), json.dumps(entries).encode())


def retire(store: Store, keys: Iterable[str]) -> None:
    """Have `sweep` delete the files, once no query can be using them."""
    retired = _read(store, RETIRED_KEY, {})
    if new := {key: {"since": time.time(), "is_hidden": False} for key in {*keys} - {*retired}}:
        store.write(RETIRED_KEY, json.dumps(retired | new).encode())


def retired_keys(store: Store) -> set[str]:
    return set(_read(store, RETIRED_KEY, {}))


def sweep(store: Store, at_once: bool = False) -> None:
    """Take each retired file a stage further, if it is time. An erasure does not wait."""
    retired, now = _read(store, RETIRED_KEY, {}), time.time()
    ripe = [key for key, at in retired.items() if at_once or at["since"] < now - GRACE_SECONDS]
    for key in ripe:
        if at_once or retired[key]["is_hidden"]:
            store.delete_hidden(key)
            del retired[key]
        else:
            store.hide(key)
            retired[key] = {"since": now, "is_hidden": True}
    if ripe:
        store.write(RETIRED_KEY, json.dumps(retired).encode())


def _read(store: Store, key: str, empty: Any) -> Any:
    """Both records can be made again from the ledger and the receipts."""
    with suppress(ValueError):
        if isinstance(content := json.loads(store.read(key) or b""), type(empty)):
            return content
    return empty
