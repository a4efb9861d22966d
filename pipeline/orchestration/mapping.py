"""The arguments of mapped tasks."""

from collections.abc import Sequence
from math import ceil
from typing import Any, TypedDict

from airflow.sdk import conf

LONGEST_NAME = 200


class Share(TypedDict):
    """What one mapped task is called in the UI, and what it has to do."""

    name: str
    items: list[Any]


def most_mapped_tasks() -> int:
    return conf.getint("core", "max_map_length")


def share_out(named_items: Sequence[tuple[str, Any]]) -> list[Share]:
    """One item a task, unless there are more than Airflow will map."""
    size = max(1, ceil(len(named_items) / most_mapped_tasks()))
    groups = [named_items[start : start + size] for start in range(0, len(named_items), size)]
    return [
        Share(name=and_more([name for name, _ in group]), items=[item for _, item in group])
        for group in groups
    ]


def and_more(names: Sequence[str]) -> str:
    return names[0][-LONGEST_NAME:] + f" and {len(names) - 1} more" * (len(names) > 1)
