"""The folder of reports, which users may share with files of their own.

A list in the folder names each page before it is written. Only those are replaced or deleted.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from pipeline.errors import UsageError
from pipeline.warehouse.storage import Stamp, Store

LIST_KEY = ".clicksift-pages"


class Pages:
    def __init__(self, store: Store) -> None:
        self.store = store

    def url(self, name: str) -> str:
        return self.store.url(name)

    def read(self, name: str) -> bytes | None:
        return self.store.read(name)

    def stamp(self, name: str) -> Stamp | None:
        return self.store.stamp(name)

    def names(self) -> set[str]:
        """The pages that Clicksift wrote, or was about to."""
        return set((self.store.read(LIST_KEY) or b"").decode(errors="replace").split())

    def refuse_if_foreign(self) -> None:
        if not self.store.stamp(LIST_KEY):
            refuse_if_occupied(self.store, "reports")

    def adopt(self, names: Iterable[str]) -> None:
        """Take over pages that other records show to be Clicksift's."""
        with self.store.lock("pages"):
            self._write_list(self.names() | set(names))

    def write(self, name: str, content: bytes) -> None:
        self.refuse(self._reserve([name]))
        self.store.write(name, content)

    def copy_in(self, files: Mapping[str, Path]) -> list[str]:
        """Gives the names that were passed over, because somebody else's file has them."""
        taken = self._reserve(files)
        for name in sorted(files.keys() - taken):
            self.store.write(name, files[name].read_bytes())
        return taken

    def refuse(self, taken: Sequence[str]) -> None:
        if taken:
            raise UsageError(
                f"{self.url(taken[0])} was not written by Clicksift, and is left alone. Move it "
                "away, or set `reports` to another folder."
            )

    def delete(self, name: str) -> None:
        with self.store.lock("pages"):
            if name in (names := self.names()):
                self.store.delete(name)
                self._write_list(names - {name})

    def _reserve(self, wanted: Collection[str]) -> list[str]:
        if not wanted or self.names().issuperset(wanted):
            return []
        with self.store.lock("pages"):
            names = self.names()
            taken = [name for name in sorted({*wanted} - names) if self.store.stamp(name)]
            self._write_list((names | {*wanted}) - {*taken})
        return taken

    def _write_list(self, names: set[str]) -> None:
        self.store.write(LIST_KEY, "".join(f"{name}\n" for name in sorted(names)).encode())


def refuse_if_occupied(store: Store, setting: str, own: Iterable[str] = ()) -> None:
    """Hidden files, such as .gitkeep, do not make a folder somebody else's."""
    found = sorted({key for key in store.keys("") if not key.startswith(".")} - set(own))
    if found:
        raise UsageError(
            f"{store.url('')} holds files that Clicksift did not write, such as {found[0]}. "
            f"They are left alone: set `{setting}` in clicksift.toml to a new or empty folder."
        )
