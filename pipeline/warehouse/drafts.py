"""Files that are written before the commit that makes them count.

A draft is noted before its first file, whose names all start with its own. So what a killed
ingest left behind can be told from rows that the ledger has lost track of.
"""

import re
import time
import uuid

from pipeline.warehouse.storage import Store

DRAFTS = "ledger/drafts"
LEASE_SECONDS = 6 * 3600
FILE_NAME = re.compile(r".*/(\d+-[0-9a-f]{16})-[0-9a-f]{16}\.parquet")


def new_draft(store: Store, is_leased: bool = False) -> str:
    """A leased one may wait for its commit without the ingest lock being held."""
    draft = f"{int(time.time()) + LEASE_SECONDS if is_leased else 0}-{uuid.uuid4().hex[:16]}"
    store.write(note_key(draft), b"")
    return draft


def note_key(draft: str) -> str:
    return f"{DRAFTS}/{draft}"


def open_drafts(store: Store) -> list[str]:
    names = (key.removeprefix(f"{DRAFTS}/") for key in store.keys(DRAFTS))
    return [name for name in names if re.fullmatch(r"\d+-[0-9a-f]{16}", name)]


def is_leased(draft: str) -> bool:
    return int(draft.partition("-")[0]) > time.time()


def new_key(folder: str, draft: str) -> str:
    return f"{folder}/{draft}-{uuid.uuid4().hex[16:]}.parquet"


def draft_of(key: str) -> str | None:
    """None for a file that Clicksift did not name."""
    match = FILE_NAME.fullmatch(key)
    return match[1] if match else None
