"""`sample_patterns`: exact pattern sampling from files, frames or lists."""

from collections.abc import Sequence
from typing import Any

from pipeline.errors import UsageError
from pipeline.patterns.datasets import open_dataset
from pipeline.patterns.drawing import Sampler, check_count


def sample_patterns(
    data: Any,
    count: int = 100,
    measure: str | None = None,
    *,
    negatives: Any = None,
    label: str | None = None,
    invert: bool = False,
    max_length: int | None = None,
    seed: int = 0,
    shards: int = 1,
    jumps: bool = False,
    ignore: Sequence[str] = (),
    bins: int = 5,
    separator: str | None = None,
) -> list[tuple[Any, ...]]:
    """Draw `count` non-empty patterns, independently and in proportion to `measure`.

    `data` is a path, a pandas or Polars frame, or an iterable of records. The second class comes
    from `negatives`, or from a `label` such as "income=high"; `invert` swaps the two. `measure` is
    "frequency", "area" or "discriminativity", which is the default where there are two classes.

    >>> sample_patterns([["a", "b"]], 2, negatives=[["a"]], max_length=1)
    [('b',), ('b',)]
    """
    has_classes = negatives is not None or label is not None
    measure = measure or ("discriminativity" if has_classes else "frequency")
    sampler = Sampler(measure, max_length, seed, shards, jumps)
    check_count(count)
    if measure == "discriminativity" and not has_classes:
        raise UsageError("discriminativity needs two classes: give a label or negatives")
    if measure != "discriminativity" and negatives is not None:
        raise UsageError(f"negatives count only for discriminativity, not for {measure}")
    dataset = open_dataset(
        data, negatives, label=label, ignore=ignore, bins=bins, separator=separator, workers=shards
    )
    if invert:
        dataset = dataset.swapped()
    rivals = dataset.negatives if measure == "discriminativity" else None
    return dataset.namer(sampler.draw(count, dataset.positives, rivals).patterns.tuples())
