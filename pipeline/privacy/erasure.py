"""Erasing visitors, in stages that any later run takes up where a killed one stopped.

An order is stored. Before a run builds, the order's requests are removed. After it has built,
whatever is still not fresh may derive from them, and is deleted. Only then does the order go.
"""

import json
import uuid
from collections.abc import Sequence
from dataclasses import asdict

from pipeline.ingest.upkeep import remove_requests
from pipeline.warehouse.ledger import Tombstone, read_ledger
from pipeline.warehouse.project import Project

ORDERS = "erasures"


def order_erasure(project: Project, bars: Sequence[Tombstone]) -> None:
    content = json.dumps([asdict(bar) for bar in bars])
    project.store.write(f"{ORDERS}/{uuid.uuid4().hex}.json", content.encode())


def pending_orders(project: Project) -> list[str]:
    return [key for key in project.store.keys(ORDERS) if key.endswith(".json")]


def remove_ordered_requests(project: Project, orders: Sequence[str]) -> None:
    contents = (project.store.read(key) or b"[]" for key in orders)
    bars = [Tombstone(**bar) for content in contents for bar in json.loads(content)]
    # A bar enters the ledger in the commit that removes its requests.
    if bars and not set(bars) <= set(read_ledger(project.store).bars):
        remove_requests(project, bars)
