"""A set of server processes that start together, and stop together with all their children."""

import os
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self, TypeVar

import psutil

from pipeline.errors import ClicksiftError

LOOPBACK = "127.0.0.1"
GRACE_SECONDS = 10
Result = TypeVar("Result")


def free_port(wanted: int = 0) -> int:
    with socket.create_server((LOOPBACK, wanted)) as server:
        return server.getsockname()[1]


class Services:
    def __init__(self, log_folder: Path) -> None:
        self.log_folder = log_folder
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        self.log_folder.mkdir(parents=True, exist_ok=True)
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(*self.processes)

    def start(self, name: str, command: Sequence[str], environment: Mapping[str, str]) -> None:
        """In a session of its own, so that Ctrl-C reaches this process alone."""
        with (self.log_folder / f"{name}.log").open("wb") as log:
            self.processes[name] = subprocess.Popen(
                command,
                env=environment,
                cwd=self.log_folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    def finish(self, name: str) -> None:
        """Wait for a command that is meant to end."""
        if self.processes[name].wait():
            raise self._failure(name)
        del self.processes[name]

    def wait_for(
        self, ready: Callable[[], Result | None], seconds: float = float("inf"), pause: float = 0.5
    ) -> Result:
        """Poll until the answer is true. Raises as soon as a server has died."""
        deadline = time.monotonic() + seconds
        while not (answer := ready()):
            for name, process in self.processes.items():
                if process.poll() is not None:
                    raise self._failure(name)
            if time.monotonic() > deadline:
                raise ClicksiftError(f"No answer after {seconds:.0f} s. See {self.log_folder}.")
            time.sleep(pause)
        return answer

    def stop(self, *names: str, grace: float = GRACE_SECONDS) -> None:
        """Airflow moves tasks to groups of their own, so signalling a group would miss them."""
        family = [member for name in names for member in _family(self.processes.pop(name))]
        for member in family if grace else ():
            with suppress(psutil.NoSuchProcess):
                member.terminate()
        deadline = time.monotonic() + grace
        try:
            while any(map(_is_alive, family)) and time.monotonic() < deadline:
                time.sleep(0.1)
        finally:
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            psutil.wait_procs(family, timeout=0.2)

    def _failure(self, name: str) -> ClicksiftError:
        log = self.log_folder / f"{name}.log"
        ending = "\n".join(log.read_text(errors="replace").splitlines()[-8:])
        return ClicksiftError(f"{name} stopped. {log} ends:\n{ending}")


def _family(leader: subprocess.Popen[bytes]) -> set[psutil.Process]:
    """Its descendants, and what is left of its session if it has died."""
    family = set()
    for process in psutil.process_iter():
        with suppress(OSError, psutil.Error):
            if os.getsid(process.pid) == leader.pid:
                family |= {process, *process.children(recursive=True)}
    return family


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
