"""Finding the visitors whom a request for erasure is about."""

from dataclasses import dataclass
from ipaddress import ip_network
from typing import Any, Literal

from pipeline.errors import UsageError
from pipeline.ingest.cleaning.keys import NONE
from pipeline.ingest.cleaning.pseudonyms import address_ids, subnet_ids, text_ids
from pipeline.resources import query
from pipeline.warehouse.database import open_database, view_files
from pipeline.warehouse.ledger import INGEST_LOCK, ROW_TABLES, checked_part, read_ledger
from pipeline.warehouse.project import Project
from pipeline.warehouse.tombstones import Tombstones

Identifier = Literal["ip", "cookie", "visitor"]


@dataclass(frozen=True)
class Subject:
    visitors: list[dict[str, Any]]
    tombstones: Tombstones
    """Of the identifier, and of each visitor who used it."""


def find_subject(project: Project, kind: Identifier, text: str) -> Subject:
    ids = _pseudonyms(project.key, kind, text)
    # Either the source's own id, or a pseudonym copied from the tables.
    is_pseudonym = kind == "visitor" and text.isdecimal() and len(text) < 20 and int(text) < 2**63
    visitors = _matching(project, {"ids": [*ids, *([int(text)] if is_pseudonym else [])]})
    if kind == "ip" and not visitors and not _is_address(text):
        raise UsageError("--ip takes an address, an IPv6 /64, or a client's name as it was logged.")
    fields = ("visitor", "cookie", "session") if kind != "ip" else ()
    aliases = {each for field in fields for each in text_ids(project.key, field, [text])}
    return Subject(visitors, Tombstones({*ids, *(row["visitor_id"] for row in visitors)}, aliases))


def _pseudonyms(key: bytes, kind: Identifier, text: str) -> list[int]:
    if kind != "ip":
        return text_ids(key, kind, [text])
    if text.endswith("/64") and _is_address(text):
        return [n for n in subnet_ids(key, [text.removesuffix("/64")]) if n != NONE]
    return address_ids(key, [text])


def _is_address(text: str) -> bool:
    try:
        ip_network(text, strict=False)
    except ValueError:
        return False
    return "/" not in text or text.endswith("/64")


def _matching(project: Project, parameters: dict[str, Any]) -> list[dict[str, Any]]:
    store = project.store
    with store.lock(INGEST_LOCK), store.scratch() as spill_folder:
        parts = [part for part in read_ledger(store).parts if part.table_name in ROW_TABLES]
        if not parts:
            return []
        with open_database(project.settings, spill_folder) as database:
            view_files(database, "requests", [checked_part(store, part) for part in parts])
            found = database.sql(query("erasure/matching_visitors"), params=parameters)
            return found.to_arrow_table().to_pylist()
