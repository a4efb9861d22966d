"""Finding the visitors whom a request for erasure is about."""

from dataclasses import dataclass
from ipaddress import ip_network
from typing import Any, Literal

from pipeline.errors import UsageError
from pipeline.ingest.cleaning.pseudonyms import address_ids, subnet_ids, text_ids
from pipeline.resources import query
from pipeline.warehouse.database import open_database, view_files
from pipeline.warehouse.ledger import INGEST_LOCK, Tombstone, checked_part, read_ledger
from pipeline.warehouse.project import Project

Identifier = Literal["ip", "cookie", "visitor"]


@dataclass(frozen=True)
class Subject:
    visitors: list[dict[str, Any]]
    bars: list[Tombstone]
    """The tombstones: of the identifier, and of each visitor who used it."""


def find_subject(project: Project, kind: Identifier, text: str) -> Subject:
    bar = _bar(project.key, kind, text)
    parameters: dict[str, Any] = dict.fromkeys(("address_id", "subnet_id", "cookie_id"))
    if kind == "visitor":
        # Either the source's own id, or a pseudonym copied from the tables.
        is_pseudonym = text.isdecimal() and len(text) < 20 and int(text) < 2**63
        parameters["visitor_ids"] = [bar.value, *([int(text)] if is_pseudonym else [])]
    else:
        parameters |= {bar.column: bar.value, "visitor_ids": []}
    visitors = _matching(project, parameters)
    if kind == "ip" and not visitors and not _is_address(text):
        raise UsageError("--ip takes an address, an IPv6 /64, or a client's name as it was logged.")
    return Subject(
        visitors, [bar, *(Tombstone("visitor_id", row["visitor_id"]) for row in visitors)]
    )


def _bar(key: bytes, kind: Identifier, text: str) -> Tombstone:
    if kind == "cookie":
        return Tombstone("cookie_id", *text_ids(key, "cookie", [text]))
    if kind == "visitor":
        return Tombstone("visitor_id", *text_ids(key, "visitor", [text]))
    if text.endswith("/64") and _is_address(text):
        return Tombstone("subnet_id", *subnet_ids(key, [text.removesuffix("/64")]))
    return Tombstone("address_id", *address_ids(key, [text]))


def _is_address(text: str) -> bool:
    try:
        ip_network(text, strict=False)
    except ValueError:
        return False
    return "/" not in text or text.endswith("/64")


def _matching(project: Project, parameters: dict[str, Any]) -> list[dict[str, Any]]:
    store = project.store
    with store.lock(INGEST_LOCK), store.scratch() as spill_folder:
        parts = [part for part in read_ledger(store).parts if part.table_name == "requests"]
        if not parts:
            return []
        with open_database(project.settings, spill_folder) as database:
            view_files(database, "requests", [checked_part(store, part) for part in parts])
            found = database.sql(query("erasure/matching_visitors"), params=parameters)
            return found.to_arrow_table().to_pylist()
