"""Timing a whole process, and printing the results."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

CLICKSIFT = Path(sys.executable).with_name("clicksift")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(*command: str | Path) -> tuple[Cost, int, str]:
    """Also the exit status, and the end of what was printed."""
    with TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        output.seek(0)
        printed = output.read().decode(errors="replace")[-20_000:]
    cost = Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)
    return cost, os.waitstatus_to_exitcode(status), printed


def cost_of(*command: str | Path) -> Cost:
    cost, status, printed = measure(*command)
    if status:
        sys.exit(f"{command} failed:\n{printed[-2000:]}")
    return cost


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
