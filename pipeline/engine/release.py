"""Showing users what has been built: listings for queries, and copies under the documented names.

All of it follows from the receipts, so a release that is killed is mended by the next.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from datetime import date

from pipeline.engine.planner import Planner
from pipeline.engine.step import Task
from pipeline.warehouse import versions
from pipeline.warehouse.catalog import note_further_columns
from pipeline.warehouse.contracts import table_names
from pipeline.warehouse.layout import CHECKS, RECORD_TABLES, VERSIONS, Output, version_of
from pipeline.warehouse.receipts import File, changing_receipt
from pipeline.warehouse.storage import Store

Current = Mapping[tuple[Output, date], File]


def release(planner: Planner, at_once: bool = False) -> None:
    """`at_once` leaves nothing that is replaced or unwanted, as an erasure or expiry requires."""
    store = planner.project.store
    with store.lock():
        planner, sizes = planner.again(), store.sizes(VERSIONS)
        current = {
            (output, day): file
            for day in planner.calendar.days
            for output, file in _wanted_files(planner, day, at_once).items()
            if sizes.get(file.key) == file.size
        }
        for key in store.keys("receipts"):
            if (day := _day_of_receipt(key)) and not planner.request_count(day):
                store.delete(key)
        unused = sizes.keys() - {file.key for file in current.values()}
        replaced = dict(_replaced(planner, unused - versions.retired_keys(store)))
        _write_listings(planner, current)
        taken = _place_copies(planner, current, replaced.values())
        versions.retire(store, replaced)
        versions.sweep(store, at_once)
    planner.project.reports.refuse(taken)


def withdraw_unfresh(planner: Planner) -> None:
    """Strike out all that is not fresh, a failed day's last good files too, and all built on it."""
    store = planner.project.store
    with store.lock():
        while tasks := _unfresh_with_files(planner.again()):
            for task in tasks:
                with changing_receipt(store, task.day) as receipt:
                    receipt.fingerprints.pop(task.name, None)
                    for output in planner.graph.outputs(task):
                        receipt.files.pop(output, None)


def _unfresh_with_files(planner: Planner) -> list[Task]:
    return [
        task
        for task in planner.due()
        if planner.receipt(task.day).files.keys() & planner.graph.outputs(task)
    ]


def _wanted_files(planner: Planner, day: date, at_once: bool) -> dict[Output, File]:
    """Tasks that the day no longer has are struck from its receipt."""
    receipt, graph = planner.receipt(day), planner.graph
    if day in planner.expired:
        return {output: file for output, file in receipt.files.items() if graph.is_lasting(output)}
    tasks = planner.tasks(day)
    for name in receipt.fingerprints.keys() - {task.name for task in tasks}:
        task = Task.parse(name, day)
        if not at_once and _awaits_successor(planner, task):
            tasks.append(task)
    names, outputs = {task.name for task in tasks}, {o for t in tasks for o in graph.outputs(t)}
    if receipt.files.keys() - outputs or {*receipt.fingerprints, *receipt.failures} - names:
        with changing_receipt(planner.project.store, day) as receipt:
            receipt.files = {key: one for key, one in receipt.files.items() if key in outputs}
            receipt.fingerprints = {k: one for k, one in receipt.fingerprints.items() if k in names}
            receipt.failures = {key: one for key, one in receipt.failures.items() if key in names}
    return receipt.files


def _awaits_successor(planner: Planner, task: Task) -> bool:
    """As when a week gains a day: its page stays until the longer week's is built."""
    later = (task._replace(day=day) for day in planner.calendar.days if day > task.day)
    successor = next((one for one in later if one in planner.tasks(one.day)), None)
    return successor is not None and not planner.has_outputs(successor)


def _day_of_receipt(key: str) -> date | None:
    try:
        return date.fromisoformat(key.removeprefix("receipts/").removesuffix(".json"))
    except ValueError:
        return None


def _replaced(
    planner: Planner, unused: Collection[str]
) -> Iterator[tuple[str, tuple[Output, date]]]:
    for key in unused:
        if place := version_of(key):
            output, day = place
            # An expired day cannot be built again, so its files outlast the loss of its receipt.
            is_frozen = day in planner.expired and planner.graph.is_lasting(output)
            if not is_frozen or planner.receipt(day).files:
                yield key, place


def _write_listings(planner: Planner, current: Current) -> None:
    keys: dict[str, list[str]] = {table: [] for table in (*RECORD_TABLES, CHECKS)}
    keys |= {table: [] for table in table_names() if planner.graph.makes(table)}
    further: dict[str, set[str]] = defaultdict(set)
    for (table, _), parts in planner.parts.items():
        keys.setdefault(table, []).extend(part.key for part in parts)
    for (output, _), file in current.items():
        if output.table in table_names():
            keys.setdefault(output.table, []).append(file.key)
            further[output.table].update(file.further_columns)
    note_further_columns(planner.project.store, further)
    for table, listed in keys.items():
        versions.show(planner.project.store, table, set(listed))


def _place_copies(
    planner: Planner, current: Current, replaced: Collection[tuple[Output, date]]
) -> list[str]:
    """Where two days name the same page, the later one has it. Gives the pages left alone."""
    project = planner.project
    wanted = {planner.public_place(*place): file for place, file in current.items()}
    outdated = {planner.public_place(*place) for place in replaced}
    sizes: dict[tuple[Store, str], int] = {}
    folders = [(project.store, table) for table in {output.table for output, _ in current}]
    for store, folder in [(project.reports.store, ""), *folders]:
        sizes |= {(store, key): size for key, size in store.sizes(folder).items()}

    for store, key in filter(None, outdated - wanted.keys()):
        (store if store is project.store else project.reports).delete(key)
    pages = {}
    for place, file in wanted.items():
        if place and (place in outdated or sizes.get(place) != file.size):
            if place[0] is project.store:
                project.store.copy(file.key, place[1])
            else:
                pages[place[1]] = project.store.fetch(file.key)
    return project.reports.copy_in(pages)
