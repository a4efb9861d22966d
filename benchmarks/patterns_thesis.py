"""The thesis's samplers, corrected but otherwise as it gives them: the reference for ours.

Rong (2013), Algorithms 1, 2, 5 and 6. Records are sets, and patterns are sorted tuples.
"""

import math
import random
from collections.abc import Sequence
from itertools import product

import numpy as np

Record = frozenset[int]
Pattern = tuple[int, ...]


def sequential(records: Sequence[Record], count: int, measure: str, seed: int) -> list[Pattern]:
    """Algorithm 1: weigh every record, and draw a record and then a subset."""
    dice = random.Random(seed)
    weights = [_record_weight(len(record), measure) for record in records]
    return [_subset(record, measure, dice) for record in dice.choices(records, weights, k=count)]


def sequential_pairs(
    positives: Sequence[Record], negatives: Sequence[Record], count: int, seed: int
) -> list[Pattern]:
    """Algorithm 2: the same over every pair of a positive and a negative."""
    dice = random.Random(seed)
    pairs = list(product(positives, negatives))
    weights = [_pair_weight(*pair) for pair in pairs]
    return [_pair_subset(*pair, dice) for pair in dice.choices(pairs, weights, k=count)]


def slots(shards: Sequence[Sequence[Record]], count: int, seed: int) -> list[Pattern]:
    """Algorithm 5 for frequency: `count` one-record reservoirs a shard, merged slot by slot."""
    dice, generator = random.Random(seed), np.random.default_rng(seed)
    mapped = []
    for shard in shards:
        keys, held = np.full(count, np.inf), np.empty(count, object)
        for record in filter(None, shard):
            log_weight = math.log(_record_weight(len(record), "frequency"))
            fresh = np.log(generator.standard_exponential(count)) - log_weight
            held[fresh < keys] = record
            keys = np.minimum(keys, fresh)
        mapped.append((keys, held))
    return [_subset(record, "frequency", dice) for record in _best_of_each_slot(mapped)]


def slots_of_pairs(
    shards: Sequence[Sequence[Record]], negatives: Sequence[Record], count: int, seed: int
) -> list[Pattern]:
    """Algorithm 6: a pair is weighed only if its bound could enter, by the same random number."""
    dice, generator = random.Random(seed), np.random.default_rng(seed)
    mapped = []
    for shard in shards:
        keys, held = np.full(count, np.inf), np.empty(count, object)
        for positive, negative in product(shard, negatives):
            luck = np.log(generator.standard_exponential(count))
            if (luck - len(positive) * math.log(2) >= keys).all() or positive <= negative:
                continue
            fresh = luck - math.log(_pair_weight(positive, negative))
            held[fresh < keys] = {"positive": positive, "negative": negative}
            keys = np.minimum(keys, fresh)
        mapped.append((keys, held))
    return [_pair_subset(**pair, dice=dice) for pair in _best_of_each_slot(mapped)]


def _best_of_each_slot(mapped: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    keys, held = map(np.stack, zip(*mapped, strict=True))
    return held[keys.argmin(axis=0), np.arange(keys.shape[1])]


def _record_weight(size: int, measure: str) -> int:
    return size * 2**size // 2 if measure == "area" else 2**size - 1


def _pair_weight(positive: Record, negative: Record) -> int:
    return (2 ** len(positive - negative) - 1) * 2 ** len(positive & negative)


def _subset(record: Record, measure: str, dice: random.Random) -> Pattern:
    lengths = range(1, len(record) + 1)
    weights = [math.comb(len(record), n) * (n if measure == "area" else 1) for n in lengths]
    return tuple(sorted(dice.sample(sorted(record), dice.choices(lengths, weights)[0])))


def _pair_subset(positive: Record, negative: Record, dice: random.Random) -> Pattern:
    shared = [item for item in sorted(positive & negative) if dice.random() < 0.5]
    return tuple(sorted([*_subset(positive - negative, "frequency", dice), *shared]))
