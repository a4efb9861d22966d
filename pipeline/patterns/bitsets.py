"""One bitset of rows for each item: a pattern's cover is an AND, and its support a bit count."""

import math
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property

import numpy as np

from pipeline.patterns.transactions import Pattern, Rows, Transactions, as_transactions

# Work is cut into pieces of this many 64-bit words, which stay in the processor's cache.
CACHE_WORDS = 1 << 15
BUILD_ROWS = 1 << 10
THIN_WORDS = 64


class Bitsets:
    """Row i of `bits` marks the records that hold `items[i]`; a last row marks every record.

    Patterns are handled as matrices of such row numbers, filled out with `padding`.
    """

    def __init__(self, rows: Transactions, items: np.ndarray, places: np.ndarray) -> None:
        """`items` is sorted, and `places` gives each record's bit."""
        self.items = items
        self.padding = len(items)
        self.words = int(places.max(initial=0)) // 64 + 1
        self._slots = np.full(int(items.max(initial=0)) + 2, self.padding)
        self._slots[items] = np.arange(len(items))
        self.bits = np.zeros((len(items) + 1, self.words), np.uint64)
        word, bit = places // 64, np.uint64(1) << (places % 64).astype(np.uint64)
        # Items are distinct in a record, so adding sets bits; NumPy adds far faster than it ORs.
        for start in range(0, len(rows), BUILD_ROWS):
            part = slice(start, min(start + BUILD_ROWS, len(rows)))
            sizes = rows.sizes[part]
            slots = self._slots_of(rows.items[rows.offsets[start] : rows.offsets[part.stop]])
            cells = slots * self.words + word[part].repeat(sizes)
            np.add.at(self.bits.ravel(), cells, bit[part].repeat(sizes))
        self.bits[self.padding] = 0
        np.add.at(self.bits[self.padding], word, bit)

    def encode(self, patterns: Sequence[Pattern]) -> np.ndarray:
        """Patterns as a matrix of slots, sorted in each row. Items with no bitset are left out."""
        listed = Transactions.from_lists(patterns)
        known = listed.keep(self._slots_of(listed.items) != self.padding)
        width = known.sizes.max(initial=1)
        slots = np.full((len(patterns), width), self.padding)
        slots[np.arange(width) < known.sizes[:, None]] = self._slots_of(known.items)
        return np.sort(slots, axis=1)

    def decode(self, slots: np.ndarray) -> list[Pattern]:
        real = slots != self.padding
        return Transactions(real.sum(axis=1), self.items[slots[real]]).tuples()

    def covers(self, slots: np.ndarray) -> np.ndarray:
        covers = self.bits[slots[:, 0]]
        for column in slots.T[1:]:
            covers &= self.bits[column]
        return covers

    def _slots_of(self, items: np.ndarray) -> np.ndarray:
        return self._slots.take(items, mode="clip")


class LabelledBitsets(Bitsets):
    """Bitsets with the positives in the first `split` words and the negatives in the rest."""

    def __init__(
        self, rows: Transactions, labels: np.ndarray, items: np.ndarray, quality: str = "gain"
    ) -> None:
        self.quality = quality
        self.positives = int(labels.sum())
        self.negatives = len(labels) - self.positives
        self.split = -(-self.positives // 64)
        places = np.where(labels, labels.cumsum(), 64 * self.split + (~labels).cumsum()) - 1
        super().__init__(rows, items, places)

    def counts(self, covers: np.ndarray) -> np.ndarray:
        """Covered positives and negatives, along the last axis."""
        return np.add.reduceat(np.bitwise_count(covers), [0, self.split], axis=-1, dtype=np.int32)

    def gain(self, counts: np.ndarray) -> np.ndarray:
        """What the search maximises, with the classes weighed alike; below 0 if for the negatives.

        That is information gain in bits or, for "wracc", four times weighted relative accuracy.
        """
        hit, false = counts[..., 0] / self.positives, counts[..., 1] / self.negatives
        if self.quality == "wracc":
            return hit - false
        gain = entropy((hit + false) / 2) - (entropy(hit) + entropy(false)) / 2
        return np.abs(gain) * np.sign(hit - false)

    def counts_of(self, slots: np.ndarray) -> np.ndarray:
        counts = np.empty((len(slots), 2), np.int32)
        for piece in pieces(len(slots), self.words):
            counts[piece] = self.counts(self.covers(slots[piece]))
        return counts

    def gain_of(self, slots: np.ndarray) -> np.ndarray:
        return self.gain(self.counts_of(slots))

    @cached_property
    def thinned(self) -> "LabelledBitsets":
        """The same items over a few thousand rows of each class, evenly spread."""
        if self.words <= 3 * THIN_WORDS:
            return self
        thin = copy(self)
        classes = np.split(self.bits, [self.split], axis=1)
        classes = [bits[:, :: math.ceil(bits.shape[1] / THIN_WORDS)] for bits in classes]
        thin.bits = np.hstack(classes)
        thin.split, thin.words = classes[0].shape[1], thin.bits.shape[1]
        thin.positives, thin.negatives = thin.counts(thin.bits[self.padding]).tolist()
        return thin


def entropy(share: np.ndarray) -> np.ndarray:
    """The entropy in bits of a coin."""
    rest, tiny = 1 - share, np.finfo(float).tiny
    return -(share * np.log2(share + tiny) + rest * np.log2(rest + tiny))


def bit_counts(covers: np.ndarray) -> np.ndarray:
    return np.bitwise_count(covers).sum(axis=-1, dtype=np.int32)


def overlaps(cover: np.ndarray, covers: np.ndarray) -> np.ndarray:
    """How many rows one cover shares with each of several."""
    shared = np.empty(len(covers), np.int32)
    for piece in pieces(len(covers), len(cover)):
        shared[piece] = bit_counts(covers[piece] & cover)
    return shared


def pieces(count: int, words_each: int) -> Iterator[slice]:
    step = max(1, CACHE_WORDS // words_each)
    return (slice(start, start + step) for start in range(0, count, step))


def items_of(patterns: Sequence[Pattern]) -> np.ndarray:
    return np.array(sorted({item for pattern in patterns for item in pattern}), np.int64)


def match(patterns: Sequence[Pattern], rows: Rows) -> np.ndarray:
    """Booleans, rows by patterns: whether the row holds every item of the pattern."""
    rows = as_transactions(rows)
    index = Bitsets(rows, items_of(patterns), np.arange(len(rows)))
    covers = index.covers(index.encode(patterns)).astype("<u8", copy=False).view(np.uint8)
    return np.unpackbits(covers, axis=1, count=len(rows), bitorder="little").view(bool).T
