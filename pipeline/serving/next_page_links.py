"""The pages that a browser may fetch ahead, looked up for one visit in plain Python."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from sys import intern
from typing import NamedTuple, Self

import pyarrow.parquet as pq

from pipeline.engine.planner import Planner
from pipeline.steps.next_pages import LINKS
from pipeline.warehouse.layout import Output
from pipeline.warehouse.receipts import File

START = ""


class Context(NamedTuple):
    backoff: float
    own_parts: dict[str, float]


def links_file(planner: Planner, last_day: date | None = None) -> File | None:
    days = (day for day in reversed(planner.calendar.days) if day <= (last_day or day))
    return next(filter(None, (planner.file(Output(LINKS), day) for day in days)), None)


class Links:
    """The rows of sql/next_page/links.sql, by host and context."""

    def __init__(self, path: Path) -> None:
        self._hosts: dict[str | None, dict[tuple[str | None, str | None], Context]] = {}
        self._urls: dict[tuple[str | None, str], str] = {}
        with pq.ParquetFile(path) as file:
            rows = zip(*file.read().to_pydict().values(), strict=True)
        for host, previous_page, page, backoff, next_page, url, own_part in rows:
            contexts = self._hosts.setdefault(host, {})
            context = contexts.setdefault((previous_page, page), Context(backoff, {}))
            if url:
                self._urls[host, next_page] = url = intern(url)
                context.own_parts[url] = own_part
        self._busiest_host = next(iter(self._hosts), None)

    @classmethod
    def load(cls, planner: Planner, last_day: date | None = None) -> Self | None:
        file = links_file(planner, last_day)
        return cls(planner.project.store.fetch(file.key)) if file else None

    def predict(
        self, pages: Sequence[str], top: int, host: str | None = None
    ) -> list[tuple[str, float]]:
        """The likeliest URLs on the host of the last page. Pages are named as in `sessions`."""
        if host not in self._hosts:
            # Either the logs or the request may name no host.
            host = None if host else self._busiest_host
        contexts, page = self._hosts.get(host, {}), pages[-1]
        previous_page = next((other for other in reversed(pages) if other != page), START)
        chances: dict[str, float] = {}
        weight = 1.0
        for key in (previous_page, page), (None, page), (None, None):
            if context := contexts.get(key):
                for url, own_part in context.own_parts.items():
                    chances[url] = chances.get(url, 0) + weight * own_part
                weight *= context.backoff
        chances.pop(self._urls.get((host, page), ""), None)
        likeliest = sorted(chances, key=chances.__getitem__, reverse=True)[:top]
        return [(url, chances[url]) for url in likeliest]
