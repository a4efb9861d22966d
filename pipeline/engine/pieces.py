"""Where shards that were built apart, as by Airflow's workers, wait for their merge."""

import re
from datetime import date
from pathlib import Path

from pipeline.engine.planner import Planner
from pipeline.engine.shard import Shard
from pipeline.engine.step import Task
from pipeline.warehouse.storage import Store

WHOLE = ".whole"
"""Written last, and deleted first."""
PIECE_KEY = re.compile(r"pieces/(\d{4}-\d\d-\d\d)/([\w.-]+)/([0-9a-f]{32})/\d+-of-\d+/[\w.]+")


def store_pieces(store: Store, task: Task, fingerprint: str, shard: Shard, folder: Path) -> None:
    prefix = _prefix(task, fingerprint, shard)
    for file in folder.iterdir():
        store.publish(file, f"{prefix}/{file.name}")
    store.write(f"{prefix}/{WHOLE}", b"")


def stored_pieces(store: Store, task: Task, fingerprint: str, shard: Shard) -> list[str]:
    """None, unless the shard was stored whole."""
    keys = store.keys(prefix := _prefix(task, fingerprint, shard))
    mark = f"{prefix}/{WHOLE}"
    return [key for key in keys if key != mark] if mark in keys else []


def delete_pieces(store: Store, task: Task, fingerprint: str, shard: Shard) -> None:
    for key in store.keys(_prefix(task, fingerprint, shard)):
        store.delete(key)


def sweep_pieces(planner: Planner) -> None:
    """They are of use only while their task is still to be built from the same inputs."""
    store = planner.project.store
    if keys := store.keys("pieces"):
        planner = planner.again()
    for key in keys:
        if match := PIECE_KEY.fullmatch(key):
            task = Task.parse(match[2].replace(".", ":"), date.fromisoformat(match[1]))
            if not _is_awaited(planner, task, match[3]):
                store.delete(key)


def _is_awaited(planner: Planner, task: Task, fingerprint: str) -> bool:
    return (
        task.day in planner.calendar.days
        and task in planner.tasks(task.day)
        and planner.fingerprint(task) == fingerprint
        and not planner.is_published(task, fingerprint)
    )


def _prefix(task: Task, fingerprint: str, shard: Shard) -> str:
    name = task.name.replace(":", ".")
    return f"pieces/{task.day}/{name}/{fingerprint}/{shard.index}-of-{shard.count}"
