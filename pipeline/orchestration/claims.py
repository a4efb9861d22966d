"""Which run is building what, so that runs in parallel share the work instead of repeating it.

A claim only saves work: publishing is safe without one. It lapses when its run ends.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache

from pipeline.orchestration.runs import Run, Runs
from pipeline.warehouse.storage import Store

CLAIMS_KEY = "claims.json"


def claim_name(subject: tuple[object, ...]) -> str:
    return " ".join(map(str, subject))


class Claims:
    def __init__(self, store: Store, run: Run, runs: Runs) -> None:
        self._store, self._run, self._runs = store, run, runs

    def take(self, names: Iterable[str]) -> set[str]:
        """Those of the names that no other live run holds. This run now holds them."""
        if not (names := set(names)):
            return names
        is_live = cache(self._runs.is_live)
        with self._holders() as holders:
            for name, holder in list(holders.items()):
                if holder == self._run:
                    continue
                if is_live(holder):
                    names.discard(name)
                else:
                    del holders[name]
            holders.update(dict.fromkeys(names, self._run))
        return names

    def release(self, only: str | None = None) -> None:
        with self._holders() as holders:
            for name in [only] if only else list(holders):
                if holders.get(name) == self._run:
                    del holders[name]

    @contextmanager
    def _holders(self) -> Iterator[dict[str, Run]]:
        with self._store.lock("claims"):
            before = {}
            with suppress(ValueError):
                before = json.loads(self._store.read(CLAIMS_KEY) or b"{}")
            holders = {name: Run(*holder) for name, holder in before.items()}
            unchanged = dict(holders)
            yield holders
            if holders != unchanged:
                self._store.write(CLAIMS_KEY, json.dumps(holders).encode())
