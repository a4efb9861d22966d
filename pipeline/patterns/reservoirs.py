"""Weighted reservoirs that all merge by one rule: keep the smallest keys.

A record of weight w rings at the arrivals of a Poisson process of rate w, and a key is the
logarithm of an arrival time. The k smallest keys are k independent draws in proportion to weight;
first arrivals alone are a sample without replacement.
"""

import hashlib
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pipeline.arrays import scramble

GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


def stream_key(seed: int, stream: str) -> int:
    """A number that sets one use of randomness apart from all others."""
    return int.from_bytes(hashlib.blake2b(f"{seed}/{stream}".encode(), digest_size=8).digest())


def arrival_keys(
    ids: ArrayLike, seed: int, stream: str, log_weights: ArrayLike = 0.0
) -> np.ndarray:
    """Each record's first key. It depends on the record's id, never on its neighbours."""
    return np.log(_exponentials(_hashes(ids, seed, stream))) - np.asarray(log_weights)


def smallest(keys: np.ndarray, count: int, ids: np.ndarray | None = None) -> np.ndarray:
    """Positions of the `count` smallest keys, in order. Equal keys go by `ids`."""
    if 0 < count < len(keys):
        near = np.flatnonzero(keys <= np.partition(keys, count - 1)[count - 1])
    else:
        near = np.arange(len(keys))
    order = near[np.argsort(keys[near])]
    if (keys[order[1:]] == keys[order[:-1]]).any():
        order = near[np.lexsort((near if ids is None else ids[near], keys[near]))]
    return order[:count]


def damp(keys: np.ndarray, age: ArrayLike, decay: float) -> np.ndarray:
    """The keys that the records would have had with their weights times decay ** age."""
    return keys - np.asarray(age) * math.log(decay)


class Arrivals(NamedTuple):
    """Keys, with the id and the payload of the record behind each."""

    keys: np.ndarray
    ids: np.ndarray
    payload: np.ndarray

    def take(self, positions: np.ndarray) -> "Arrivals":
        return Arrivals(*(column[positions] for column in self))


def merge(parts: Iterable[Arrivals], count: int) -> Arrivals:
    """The sample that one reservoir would have held had it seen every part's records."""
    parts = list(parts)
    filled = [part for part in parts if len(part.keys)] or parts
    joined = Arrivals(*map(np.concatenate, zip(*filled, strict=True)))
    return joined.take(smallest(joined.keys, count, joined.ids))


class Reservoir:
    """A weighted sample of `capacity` records from a stream of batches.

    With keys (A-RES) the sample is the same however the stream is cut or ordered. With `jumps`
    (AJ-RES) only the records that enter cost random numbers, and the cuts matter.
    """

    def __init__(
        self, capacity: int, seed: int, stream: str, *, replace: bool = False, jumps: bool = False
    ) -> None:
        self.capacity, self.seed, self.stream = capacity, seed, stream
        self.replace, self.jumps = replace, jumps
        self._parts = [Arrivals(np.empty(0), np.empty(0, np.uint64), np.empty(0, np.int64))]
        self._held = 0
        self._threshold = math.inf

    def contenders(self, ids: np.ndarray, log_weight_bounds: np.ndarray) -> np.ndarray:
        """Positions of the records that could enter, given upper bounds on their weights."""
        if self.jumps:
            return np.arange(len(ids))
        keys = arrival_keys(ids, self.seed, self.stream, log_weight_bounds)
        return np.flatnonzero(keys <= self._threshold)

    def offer(
        self, ids: np.ndarray, log_weights: ArrayLike = 0.0, payload: np.ndarray | None = None
    ) -> None:
        """Add a batch. Ids are unique across the stream; a record of weight 0 never enters."""
        log_weights = np.broadcast_to(log_weights, len(ids))
        live = np.flatnonzero(log_weights > -math.inf)
        if not len(live):
            return
        ring = self._ring_by_jumps if self.jumps else self._ring_by_keys
        keys, rung = ring(ids[live], log_weights[live])
        rung = live[rung]
        carried = ids if payload is None else payload
        self._parts.append(Arrivals(keys, ids[rung].astype(np.uint64), carried[rung]))
        self._held += len(keys)
        # Merging only once the reservoir has doubled keeps a batch's cost free of the capacity.
        if self._held >= 2 * self.capacity:
            self.sample()

    def sample(self) -> Arrivals:
        """What the reservoir holds now, in the order of the draws."""
        kept = merge(self._parts, self.capacity)
        self._parts, self._held = [kept], len(kept.keys)
        if self._held == self.capacity:
            self._threshold = kept.keys[-1]
        return kept

    def _ring_by_keys(
        self, ids: np.ndarray, log_weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        hashes = _hashes(ids, self.seed, self.stream)
        times = _exponentials(hashes)
        keys = np.log(times) - log_weights
        threshold = self._lowered(self._threshold, keys)
        ringing = rung = np.flatnonzero(keys <= threshold)
        keys, times = keys[rung], times[rung]
        block = 1
        # A record rings on, in doubling blocks, while its latest arrival is still among the best.
        while self.replace and len(ringing):
            turns = np.arange(block, 2 * block, dtype=np.uint64) * GOLDEN_RATIO
            gaps = _exponentials(scramble(hashes[ringing, None] + turns))
            later = times[:, None] + gaps.cumsum(axis=1)
            later_keys = np.log(later) - log_weights[ringing, None]
            keys = np.concatenate([keys, later_keys.ravel()])
            rung = np.concatenate([rung, ringing.repeat(block)])
            threshold = self._lowered(threshold, keys)
            keys, rung = keys[keys <= threshold], rung[keys <= threshold]
            block *= 2
            going = (later_keys[:, -1] <= threshold) & (block <= self.capacity)
            ringing, times = ringing[going], later[going, -1]
        return keys, rung

    def _ring_by_jumps(
        self, ids: np.ndarray, log_weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        heaviest = log_weights.max()
        cumulative = np.exp(log_weights - heaviest).cumsum()
        log_total = heaviest + math.log(cumulative[-1])
        random = np.random.default_rng([stream_key(self.seed, self.stream), int(ids[0]) % 2**64])
        needed = self.capacity if self.replace else 2 * self.capacity
        times = random.standard_exponential(1)
        while len(times) < needed and math.log(times[-1]) - log_total <= self._threshold:
            times = np.append(times, times[-1] + random.standard_exponential(len(times)).cumsum())
        keys = np.log(times) - log_total
        rung = cumulative.searchsorted(random.random(len(keys)) * cumulative[-1], side="right")
        if not self.replace:
            now = keys[-1]
            rung, first = np.unique(rung, return_index=True)
            keys = keys[first]
            if len(rung) < self.capacity and now <= self._threshold:
                # A few heavy records take every jump. The process has no memory, so the silent
                # ones may start their own clocks now.
                silent = np.delete(np.arange(len(ids)), rung)
                waits = np.log(random.standard_exponential(len(silent))) - log_weights[silent]
                keys, rung = np.append(keys, np.logaddexp(now, waits)), np.append(rung, silent)
        entering = keys <= self._threshold
        return keys[entering], rung[entering]

    def _lowered(self, threshold: float, keys: np.ndarray) -> float:
        below = keys[keys <= threshold]
        if len(below) < self.capacity:
            return threshold
        return np.partition(below, self.capacity - 1)[self.capacity - 1]


def _hashes(ids: ArrayLike, seed: int, stream: str) -> np.ndarray:
    spread = np.asarray(ids).astype(np.uint64) * GOLDEN_RATIO
    return scramble(spread + np.uint64(stream_key(seed, stream)))


def _exponentials(hashes: np.ndarray) -> np.ndarray:
    return -np.log(((hashes >> 12).view(np.int64) + 0.5) * 2.0**-52)
