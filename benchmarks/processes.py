"""Timing processes and calls, and printing the results."""

import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

CLICKSIFT = Path(sys.executable).with_name("clicksift")
# A child's peak memory starts at its parent's, so a small go-between starts each command.
# The kernel gives the largest process's peak; that of a command with workers has to be sampled.
GO_BETWEEN = """
import contextlib, os, psutil, subprocess, sys, threading, time
sums = [0]
def sample():
    while not time.sleep(0.5):
        with contextlib.suppress(psutil.Error):
            sums.append(sum(one.memory_info().rss for one in psutil.Process().children(True)))
threading.Thread(target=sample, daemon=True).start()
started = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=sys.stderr).pid, 0)
peak = max(usage.ru_maxrss * 1024, *sums) / 1e6
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak)
sys.exit(os.waitstatus_to_exitcode(status))
"""
Result = TypeVar("Result")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def timed(work: Callable[..., Result], *arguments: object, repeats: int = 1) -> tuple[Cost, Result]:
    """A call in this process, at its quickest. The memory is the process's peak so far."""
    times = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        result = work(*arguments)
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    return Cost(*min(times), peak), result


def measure(*command: object) -> tuple[Cost, int, str]:
    """Also the exit status, and the end of what was printed."""
    call = [sys.executable, "-c", GO_BETWEEN, *map(str, command)]
    ended = subprocess.run(call, capture_output=True, text=True, errors="replace")
    return Cost(*map(float, ended.stdout.split())), ended.returncode, ended.stderr[-20_000:]


def cost_of(*command: object) -> Cost:
    cost, status, printed = measure(*command)
    if status:
        sys.exit(f"{command} failed:\n{printed[-2000:]}")
    return cost


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
