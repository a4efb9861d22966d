"""Extreme logs through the whole job, each as a process.

    python -m benchmarks.limits DATA_DIR [--only TRIAL]... [--memory 1GB] [--scale 0.1]

DATA_DIR holds combined logs, *.log, for the trial `ordinary`. The other inputs are made here.
By default only the quick trials run.
"""

import argparse
import gzip
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, repeat
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.processes import CLICKSIFT, measure, print_table
from pipeline.simulation import DESKTOPS

MEGABYTE = b"x" * 10**6


def line(second: int, address: str = "192.0.2.1", page: str = "/", agent: str = "") -> bytes:
    clock = f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}"
    request = f'[10/Mar/2026:{clock} +0000] "GET {page} HTTP/1.1" 200 9'
    return f'{address} - - {request} "-" "{agent or DESKTOPS[0]}"\n'.encode()


def long_line(scale: float) -> Iterable[bytes]:
    return chain([line(0)], repeat(MEGABYTE, int(1000 * scale)), [b"\n", line(1)])


def bomb(scale: float) -> Iterable[bytes]:
    return chain([gzip.compress(line(0))], repeat(gzip.compress(b"\n" * 10**8), int(1000 * scale)))


def deep_json(scale: float) -> Iterable[bytes]:
    start = b'{"time": "2026-03-10T10:00:00Z", "visitor": "a", "url": "/", "more": '
    depth = int(500_000 * scale)
    return [start + b"1}\n", start + b"[" * depth + b"]" * depth + b"}\n"] * 20


def many_agents(scale: float) -> Iterator[bytes]:
    count = int(10**6 * scale)
    for n in range(count):
        agent = DESKTOPS[0].replace("131.0.0.0", f"131.0.{n // 200}.{n % 200}")
        yield line(n * 86_400 // count, f"240.{n >> 16}.{n >> 8 & 255}.{n & 255}", agent=agent)


def one_visitor(scale: float) -> Iterator[bytes]:
    for second in range(80_000):
        yield b"".join(line(second, page=f"/{n}") for n in range(5)) * round(25 * scale)


TRIALS: dict[str, tuple[str, Callable[[float], Iterable[bytes]]]] = {
    "line": ("A line of 1 GB", long_line),
    "bomb": ("A gzip file that expands to 100 GB", bomb),
    "json": ("JSON nested 500,000 deep", deep_json),
    "agents": ("A million distinct agents", many_agents),
    "visitor": ("One visitor with ten million hits", one_visitor),
}


def run_trial(name: str, data: Path, memory: str, scale: float) -> tuple[str, ...]:
    with TemporaryDirectory() as scratch:
        project = Path(scratch)
        (project / "clicksift.toml").write_text(f'memory = "{memory}"')
        title, logs = f"The logs of {data.name}", sorted(data.glob("*.log"))
        if name in TRIALS:
            (title, pieces), logs = TRIALS[name], [project / "trial.log"]
            with logs[0].open("wb") as file:
                file.writelines(pieces(scale))
        cost, status, output = measure(CLICKSIFT, "run", "--project", project, *logs)
    print(output, file=sys.stderr)
    result = "crashed" if "Traceback" in output else {0: "built", 1: "refused"}.get(status, "died")
    return (
        title,
        result,
        f"{cost.seconds:.1f} s",
        f"{cost.cpu_seconds:.1f} s",
        f"{cost.megabytes:,.0f} MB",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=[*TRIALS, "ordinary"], action="append")
    parser.add_argument("--memory", default="2GB")
    parser.add_argument("--scale", type=float, default=1, help="shrinks the inputs made here")
    given = parser.parse_args()
    chosen = given.only or ["line", "bomb", "json"]
    trials = (run_trial(name, given.data, given.memory, given.scale) for name in chosen)
    print_table((f"memory = {given.memory}", "Result", "Time", "CPU", "Peak memory"), trials)


if __name__ == "__main__":
    main()
