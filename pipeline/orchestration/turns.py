"""Runs take turns, so that those started together do not repeat each other's work.

A turn only saves work: publishing is safe without one. It lapses when its run ends.
"""

import json
from contextlib import suppress

from pipeline.orchestration.runs import Run, Runs
from pipeline.warehouse.storage import Store

TURN_KEY = ".turn"


def take_turn(store: Store, run: Run, runs: Runs) -> bool:
    with store.lock("turn"):
        holder = _holder(store)
        if holder and holder != run and runs.is_live(holder):
            return False
        store.write(TURN_KEY, json.dumps(run).encode())
    return True


def end_turn(store: Store, run: Run) -> None:
    with store.lock("turn"):
        if _holder(store) == run:
            store.delete(TURN_KEY)


def _holder(store: Store) -> Run | None:
    with suppress(ValueError, TypeError):
        return Run(*json.loads(store.read(TURN_KEY) or b""))
    return None
