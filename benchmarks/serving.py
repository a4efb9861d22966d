"""`clicksift serve` under load on loopback, beside a plain server. All data is simulated.

python -m benchmarks.serving [--plain SERVER.py] [--peers PYTHON] [--seconds 5] [--visitors N]

The plain server is started as `PYTHON SERVER.py PORT`, and must answer POST /score.
"""

import argparse
import asyncio
import csv
import json
import os
import random
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil
import uvloop

from benchmarks.processes import CLICKSIFT, cost_of, print_table
from pipeline.attributes.visitor_state import RECORD, write_state
from pipeline.engine.building import describe
from pipeline.runs.opening import open_project
from pipeline.serving.arrivals import Arrivals, state_file
from pipeline.steps.registry import plan
from pipeline.warehouse.layout import version_of
from pipeline.warehouse.receipts import changing_receipt

SETTINGS = """[[sources]]
paths = ["day-*.csv"]
[goals.basket]
event = ["add_to_cart"]
[goals.purchase]
event = ["purchase"]
"""
COLUMNS = ("time", "url", "referrer", "user_agent", "visitor", "event")
PLATFORMS = (
    "Windows NT 10.0; Win64; x64",
    "Macintosh; Intel Mac OS X 10_15_7",
    "X11; Linux x86_64",
    *(f"Linux; Android {version}; SM-G99{model}B" for version in (12, 13) for model in range(5)),
)
REFERRERS = ("", "", "https://www.google.com/", "https://t.co/{}", "https://blog{}.example/post")
DAYS, VISITS_A_DAY, PEOPLE, PAGES = 5, 10_000, 100_000, 20_000
DISTINCT_REQUESTS, CONNECTIONS, WARM_UP_SECONDS = 200_000, 16, 1


def landing(luck: random.Random) -> dict[str, Any]:
    """Of 26,000 agents and 100,000 visitors, with pages and referrers that have a long tail."""
    page, site = (int(most ** luck.random()) for most in (PAGES, 500))
    tags = luck.choice(["", "", "", "?utm_source=news&utm_medium=email", f"?gclid={luck.random()}"])
    version = f"{luck.randrange(100, 140)}.0.{luck.randrange(4000, 4050)}.0"
    return {
        "url": f"https://shop.example/s{page % 30}/page{page}{tags}",
        "referrer": luck.choice(REFERRERS).format(site),
        "user_agent": f"Mozilla/5.0 ({luck.choice(PLATFORMS)}) AppleWebKit/537.36 "
        f"(KHTML, like Gecko) Chrome/{version} Safari/537.36",
        "visitor": f"v{luck.randrange(PEOPLE)}",
    }


def later_actions(luck: random.Random, count: int) -> list[dict[str, str]]:
    return [{"url": landing(luck)["url"].partition("?")[0]} for _ in range(count)]


def visits(luck: random.Random, day: int) -> Iterator[dict[str, Any]]:
    for number in range(VISITS_A_DAY):
        first, steps = landing(luck), [{"event": "page_view"}]
        keenness = 0.2 + 0.2 * ("Android" in first["user_agent"]) + 0.2 * ("?" in first["url"])
        for event in ("page_view", "page_view", "add_to_cart", "purchase"):
            if luck.random() > keenness + 0.1 * (first["visitor"][-1] < "5"):
                break
            steps.append(later_actions(luck, 1)[0] | {"event": event})
        start = datetime(2026, 3, 2) + timedelta(day, number * 86_000 // VISITS_A_DAY)
        for turn, step in enumerate(steps):
            yield first | step | {"time": start + timedelta(seconds=20 * turn)}


def write_table(path: Path, rows: Iterator[dict[str, Any]]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS)
        writer.writeheader()
        writer.writerows(rows)


def build_project(folder: Path, luck: random.Random) -> None:
    (folder / "clicksift.toml").write_text(SETTINGS)
    for day in range(DAYS):
        write_table(folder / f"day-{day}.csv", visits(luck, day))
    cost_of(CLICKSIFT, "run", "--project", folder)


def enlarge_state(folder: Path, count: int) -> None:
    """Publish a state with random histories, of the callers and of further random visitors."""
    planner, luck = plan(open_project(folder)), np.random.default_rng(0)
    arrivals, store, file = Arrivals(planner), planner.project.store, state_file(planner)
    place = file and version_of(file.key)
    assert place and arrivals.state
    visitors = luck.integers(2**63, size=max(count, PEOPLE))
    visitors[:PEOPLE] = np.array([arrivals.cleaner.visitor_id(f"v{n}") for n in range(PEOPLE)])
    records = np.zeros(len(visitors), RECORD)
    records["profile"] = luck.integers(len(arrivals.state.legend.profiles), size=len(records))
    records["ended_at"] = time.time_ns() // 1000 - luck.integers(10**12, size=len(records))
    write_state(path := folder / "state", arrivals.state.legend, np.sort(visitors), records)
    with changing_receipt(store, place[1]) as receipt:
        receipt.files[place[0]] = describe(path, *place)
        store.publish(path, receipt.files[place[0]].key)


@contextmanager
def started(*command: object) -> Iterator[tuple[psutil.Process, int, float]]:
    """The server, its port, which ends the command, and the seconds until it listened."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    begun = time.perf_counter()
    with subprocess.Popen([*map(str, command), str(port)], stdout=sys.stderr) as server:
        try:
            while not _listens(port):
                if server.poll() is not None:
                    sys.exit(f"{command} ended.")
                time.sleep(0.02)
            yield psutil.Process(server.pid), port, time.perf_counter() - begun
        finally:
            server.terminate()


def _listens(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


class Caller(asyncio.Protocol):
    """Sends its next request as soon as the last is answered. Each answer ends with a brace."""

    def __init__(
        self, requests: Iterator[bytes], waits: list[float], failures: list[bytes]
    ) -> None:
        self._requests, self._waits, self._failures = requests, waits, failures

    def connection_made(self, transport: Any) -> None:
        self._write = transport.write
        self._send()

    def data_received(self, data: bytes) -> None:
        if data.startswith(b"HTTP/") and not data.startswith(b"HTTP/1.1 200"):
            self._failures.append(data)
        if data.endswith(b"}"):
            self._waits.append(time.perf_counter() - self._sent_at)
            self._send()

    def _send(self) -> None:
        self._sent_at = time.perf_counter()
        self._write(next(self._requests))


async def load(
    server: psutil.Process, port: int, bodies: Sequence[dict[str, Any]], seconds: float
) -> list[str]:
    head = b"POST /score HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    texts = (json.dumps(body).encode() for body in bodies)
    requests = cycle([head + b"Content-Length: %d\r\n\r\n%s" % (len(one), one) for one in texts])
    waits: list[float] = []
    failures: list[bytes] = []
    connect = asyncio.get_running_loop().create_connection
    callers = [
        await connect(lambda: Caller(requests, waits, failures), "127.0.0.1", port)
        for _ in range(CONNECTIONS)
    ]
    await asyncio.sleep(WARM_UP_SECONDS)
    waits.clear()
    spent = sum(server.cpu_times()[:2])
    await asyncio.sleep(seconds)
    spent = sum(server.cpu_times()[:2]) - spent
    for transport, _ in callers:
        transport.close()
    return [
        f"{len(waits) / seconds:,.0f}",
        *(f"{1000 * wait:.2f}" for wait in np.quantile(waits, [0.5, 0.99])),
        f"{spent / len(waits) * 1e6:.0f}",
        f"{server.memory_info().rss / 1e6:.0f}",
        str(len(failures)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plain", type=Path, help="the server to compare with")
    parser.add_argument("--peers", default=sys.executable, help="a Python with what that needs")
    parser.add_argument("--seconds", type=float, default=5, help="of each measurement")
    parser.add_argument("--visitors", type=int, default=10_000_000)
    given, luck, rows = parser.parse_args(), random.Random(0), []
    os.environ.pop("CLICKSIFT_TOKEN", None)
    landings = [landing(luck) | {"goals": ["click"]} for _ in range(DISTINCT_REQUESTS)]
    in_visit = [
        landing(luck) | {"then": later_actions(luck, 2), "explain": True}
        for _ in range(DISTINCT_REQUESTS // 4)
    ]
    if given.plain:
        with started(given.peers, given.plain) as (server, port, _):
            rows.append(["Plain server", *uvloop.run(load(server, port, landings, given.seconds))])
    with TemporaryDirectory() as scratch:
        build_project(folder := Path(scratch), luck)
        write_table(short := folder / "short.csv", islice(visits(luck, DAYS), 20))
        scoring = cost_of(CLICKSIFT, "score", "--project", folder, short)
        enlarge_state(folder, given.visitors)
        with started(CLICKSIFT, "serve", "--project", folder, "--port") as (server, port, start):
            cases = {"One goal": landings, "Three goals with reasons, at the third page": in_visit}
            for name, bodies in cases.items():
                rows.append([name, *uvloop.run(load(server, port, bodies, given.seconds))])
    header = ("Requests a second", "Median ms", "99th percentile ms", "CPU µs each", "MB", "Failed")
    print_table((f"One worker, {CONNECTIONS} connections", *header), rows)
    print(f"\nWith {given.visitors:,} known visitors, the service starts in {start:.1f} s.")
    print(f"`score` on 20 rows takes {scoring.seconds:.1f} s, and {scoring.cpu_seconds:.1f} CPU-s.")


if __name__ == "__main__":
    main()
