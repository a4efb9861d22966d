"""Faults at the store's operations: a run can die at each publish, copy or delete."""

import errno
import os
import re
from collections import Counter
from contextlib import contextmanager

import pytest
from click.testing import CliRunner

from pipeline.cli import main
from pipeline.engine import scheduling
from pipeline.warehouse import storage
from pipeline.warehouse.storage import FolderStore


class Killed(BaseException):
    """Nothing in the product catches this."""


class Saboteur:
    """Strikes a run once, at the first point of which `fault_at` says "kill" or "disk full"."""

    def __init__(self, fault_at):
        self.fault_at, self.fault, self.points = fault_at, None, []
        self._visits = Counter()

    def reach(self, operation, key):
        if self.fault is None:
            name = operation, re.sub("[0-9a-f]{16,}", "*", key)
            self._visits[name] += 1
            self.points.append((*name, self._visits[name]))
            self.fault = self.fault_at(self.points[-1])
        if self.fault == "kill":
            raise Killed
        if self.fault == "disk full" and operation == "publish":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@contextmanager
def sabotage(fault_at):
    """A killed run changes nothing more, and leaves its scratch files lying."""
    saboteur = Saboteur(fault_at)
    publish, delete, remove = FolderStore.publish, FolderStore.delete, storage._remove_scratch
    copy = FolderStore.copy

    def faulty_publish(store, file, key):
        saboteur.reach("publish", key)
        publish(store, file, key)

    def faulty_copy(store, source, key):
        saboteur.reach("publish", key)
        copy(store, source, key)

    def faulty_delete(store, key):
        if store.stamp(key):
            saboteur.reach("delete", key)
        delete(store, key)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scheduling, "THREADS", 1)
        patch.setattr(FolderStore, "publish", faulty_publish)
        patch.setattr(FolderStore, "copy", faulty_copy)
        patch.setattr(FolderStore, "delete", faulty_delete)
        patch.setattr(storage, "_remove_scratch", lambda f: saboteur.fault == "kill" or remove(f))
        yield saboteur


def attempt(site, arguments, fault_at):
    """Call the command under a saboteur, and return that."""
    arguments = ["--project", str(site.folder), *arguments]
    with sabotage(fault_at) as saboteur:
        try:
            result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        except Killed:
            return saboteur
    if saboteur.fault and result.exit_code:
        assert "The disk is full" in result.stderr, result.output
    else:
        assert result.exit_code == 0, result.output
    return saboteur


def flip_a_bit(path):
    """As a disk would: the size and the time of change stay."""
    status, content = path.stat(), bytearray(path.read_bytes())
    content[len(content) // 3] ^= 1
    path.write_bytes(content)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
