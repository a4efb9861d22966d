"""Erasing visitors, in stages that any later run takes up where a killed one stopped.

Tombstones are stored. Before a run builds, their requests are removed. After it has built, whatever
is still not fresh may derive from them, and is deleted. Only then is the erasure noted as finished.
"""

from collections.abc import Iterable

from pipeline.warehouse.ledger import INGEST_LOCK, read_ledger
from pipeline.warehouse.project import Project
from pipeline.warehouse.tombstones import Tombstones, read_tombstones, write_tombstones


def order_erasure(project: Project, ordered: Iterable[Tombstones]) -> None:
    with project.store.lock(INGEST_LOCK):
        tombstones = read_tombstones(project, bool(read_ledger(project.store).head.erased))
        for each in ordered:
            tombstones.add(each)
        write_tombstones(project, tombstones)


def is_unfinished(project: Project) -> bool:
    return read_tombstones(project).digest != read_ledger(project.store).head.erasure_finished
