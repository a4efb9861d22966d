"""From files, frames or lists to numbered positives and negatives, and back to named items."""

import filecmp
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pipeline.errors import DataError, UsageError
from pipeline.patterns.names import find_name
from pipeline.patterns.transaction_files import TransactionFile
from pipeline.patterns.transactions import (
    ItemNumbering,
    Pattern,
    Source,
    Transactions,
    decoded_batches,
)

TRANSACTION_SUFFIXES = (".dat", ".txt")
TABLE_SUFFIXES = (".csv", ".tsv", ".parquet")
SAME_CLASSES = "the two classes hold the same records, so no pattern tells them apart"


class Dataset(NamedTuple):
    positives: Source
    negatives: Source | None
    # Names are looked up late: a file's items are numbered only as they are drawn.
    namer: Callable[[Sequence[Pattern]], list[tuple[Any, ...]]]

    def swapped(self) -> "Dataset":
        if self.negatives is None:
            raise UsageError("there is no other class without a label or negatives")
        return Dataset(self.negatives, self.positives, self.namer)

    def labelled_rows(self) -> tuple[Transactions, np.ndarray]:
        assert self.negatives is not None
        positives, negatives = _load(self.positives), _load(self.negatives)
        _check_different(positives, negatives)
        rows = Transactions.concatenate([positives, negatives])
        return rows, np.arange(len(rows)) < len(positives)


def open_dataset(
    data: Any,
    negatives: Any = None,
    *,
    label: str | None = None,
    ignore: Sequence[str] = (),
    bins: int = 5,
    separator: str | None = None,
    workers: int = 1,
) -> Dataset:
    """`data` and `negatives` are paths, pandas or Polars frames, or iterables of records."""
    if label is not None and negatives is not None:
        raise UsageError("give a label or negatives, not both")
    inputs = [Path(x) if isinstance(x, str | os.PathLike) else x for x in (data, negatives)]
    inputs = [given for given in inputs if given is not None]
    if len({_is_table(given) for given in inputs}) > 1:
        raise UsageError("the two classes must both be tables or both be transactions")
    if _is_table(inputs[0]):
        dataset = _from_tables(inputs, label, ignore, bins)
    else:
        dataset = _from_transactions(inputs, label, ignore, separator, workers)
    _check_different(dataset.positives, dataset.negatives)
    return dataset


def _is_table(data: Any) -> bool:
    if not isinstance(data, Path):
        return hasattr(data, "columns")
    suffix = Path(data.name.lower().removesuffix(".gz")).suffix
    if suffix not in TRANSACTION_SUFFIXES + TABLE_SUFFIXES:
        raise UsageError(
            f"{data}: name transactions {' or '.join(TRANSACTION_SUFFIXES)} and tables "
            f"{', '.join(TABLE_SUFFIXES)}, with .gz added if they are gzipped"
        )
    return suffix in TABLE_SUFFIXES


def _from_tables(inputs: list[Any], label: str | None, ignore: Sequence[str], bins: int) -> Dataset:
    # Imported late: transactions need no Polars.
    from pipeline.patterns.table_classes import labelled_table
    from pipeline.patterns.tables import TableItems

    table, labels = labelled_table(inputs, label, ignore)
    items = TableItems(table, bins)
    matrix = items.encode(table)

    def namer(patterns: Sequence[Pattern]) -> list[tuple[Any, ...]]:
        names = {item: items.name(item) for item in set().union(*patterns)}
        return [tuple(map(names.__getitem__, pattern)) for pattern in patterns]

    if labels is None:
        return Dataset(Transactions.from_matrix(matrix), None, namer)
    positives, negatives = (Transactions.from_matrix(matrix[side]) for side in (labels, ~labels))
    return Dataset(positives, negatives, namer)


def _from_transactions(
    inputs: list[Any], label: str | None, ignore: Sequence[str], separator: str | None, workers: int
) -> Dataset:
    if len({isinstance(given, Path) for given in inputs}) > 1:
        raise UsageError("the two classes must both be files or both be in memory")
    numbering = ItemNumbering()
    in_files = isinstance(inputs[0], Path)
    sources: list[Source] = [
        TransactionFile(given, numbering, separator, workers)
        if in_files
        else numbering.encode(map(_in_steady_order, given))
        for given in inputs
    ]

    def known_items() -> list[Any]:
        if in_files:
            return [item.decode(errors="backslashreplace") for item in numbering.numbers]
        return list(numbering.numbers)

    def namer(patterns: Sequence[Pattern]) -> list[tuple[Any, ...]]:
        names = known_items()
        return [tuple(sorted(map(names.__getitem__, pattern), key=str)) for pattern in patterns]

    if label is not None or ignore:
        loaded = [_load(source) for source in sources]
        if not len(loaded[0].items):
            raise DataError("there are no records with any item")
        sources = _split_and_drop(loaded, list(map(str, known_items())), label, ignore)
    return Dataset(sources[0], sources[1] if len(sources) > 1 else None, namer)


def _split_and_drop(
    classes: list[Transactions], names: list[str], label: str | None, ignore: Sequence[str]
) -> list[Source]:
    """Split by the label's item. That goes, with the rest of its column if it is `column=value`."""
    columns = [name.partition("=")[0] for name in names]
    dropped = {find_name(name, names + columns, "item") for name in ignore}
    if label is not None:
        label = find_name(label, names, "item")
        rows = classes[0]
        marked = rows.keep(rows.items == names.index(label)).sizes > 0
        if marked.all():
            raise DataError(f"every record holds {label!r}, so there is only one class")
        classes = [rows.take(np.flatnonzero(side)) for side in (marked, ~marked)]
        dropped.add(label.partition("=")[0])
    wanted = np.array([dropped.isdisjoint(pair) for pair in zip(names, columns, strict=True)])
    return [rows.keep(wanted[rows.items]) for rows in classes]


def _in_steady_order(record: Any) -> Iterable[Any]:
    if isinstance(record, str):
        return record.split()
    # The order of a set of strings changes from one process to the next.
    return sorted(record, key=repr) if isinstance(record, set | frozenset) else record


def _load(source: Source) -> Transactions:
    if isinstance(source, Transactions):
        return source
    return Transactions.concatenate([Transactions.from_lists([]), *decoded_batches(source)])


def _check_different(positives: Source, negatives: Source | None) -> None:
    if isinstance(positives, TransactionFile) and isinstance(negatives, TransactionFile):
        same = filecmp.cmp(positives.path, negatives.path, shallow=False)
    elif isinstance(positives, Transactions) and isinstance(negatives, Transactions):
        same = (
            len(positives) == len(negatives) > 0
            and positives.items.sum() == negatives.items.sum()
            and sorted(positives.tuples()) == sorted(negatives.tuples())
        )
    else:
        return
    if same:
        raise DataError(SAME_CLASSES)
