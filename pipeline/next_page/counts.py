"""Sparse counts of what follows each context. Counts of different days and alphabets add up."""

import heapq
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Flags, Ints, run_lengths, run_starts, sum_by_key, tally
from pipeline.errors import UsageError
from pipeline.next_page.visits import EDGE, FIRST_PAGE, Pages, Visits, translation

ORDER = 8
MAX_PAGES = 4_000
PAGE_LIMIT = 32_000
KEY_BITS = 63


class Level(NamedTuple):
    """The n-grams of one length. A key is the context, latest page first, then what came next."""

    keys: Ints
    counts: Ints


@dataclass(frozen=True)
class Counts:
    """`levels[d]` holds the contexts of d symbols. Several pages may bear one name until merged."""

    pages: Pages
    levels: tuple[Level, ...]

    @property
    def bits(self) -> int:
        return symbol_bits(self.pages)

    def symbols(self, depth: int, keys: Ints) -> Ints:
        """Keys unpacked to a row of symbols each, in the order in which they were visited."""
        shifts = self.bits * np.array([*range(1, depth + 1), 0])
        return keys[:, None] >> shifts & (1 << self.bits) - 1


def symbol_bits(pages: Pages) -> int:
    return (len(pages) + FIRST_PAGE - 1).bit_length()


def count(
    visits: Visits, order: int = ORDER, max_pages: int = MAX_PAGES, max_ngrams: int | None = None
) -> Counts:
    """Count n-grams of up to `order` symbols, or as many as fit in a 64-bit key.

    Pages beyond the `max_pages` commonest are pooled. With `max_ngrams`, each length of context
    above one keeps only its commonest contexts, each with all that followed it.
    """
    if order < 2:
        raise UsageError(f"the order must be 2 or more, not {order}")
    pages = _commonest(zip(visits.pages, visits.views().tolist(), strict=True), max_pages)
    visits, bits = visits.over(pages), symbol_bits(pages)
    longest, last_symbol = min(order, KEY_BITS // bits) - 1, (1 << bits) - 1
    # Sorted once, the cases of a context of any length lie side by side.
    cases = np.sort(visits.contexts(longest, bits) << bits | visits.symbols)
    levels = [Level(*tally(visits.symbols))]
    for depth in range(1, longest + 1):
        ngrams = cases >> bits * (longest - depth)
        ngrams &= ~last_symbol
        ngrams |= cases & last_symbol
        keys, counts = tally(ngrams)
        starts = run_starts(keys >> bits)
        followers, totals = run_lengths(starts, len(keys)), np.add.reduceat(counts, starts)
        kept = _within_budget(totals, followers, max_ngrams if depth > 1 else None)
        stored = np.repeat(kept, followers)
        levels.append(Level(keys[stored], counts[stored]))
        can_grow = kept & (keys[starts] >> bits & last_symbol != EDGE)
        cases = cases[np.repeat(can_grow, totals)]
    return Counts(pages, tuple(levels))


def merge(parts: Sequence[Counts], max_pages: int = MAX_PAGES) -> Counts:
    """Add counts by the names of their pages."""
    views = (
        (part.pages[symbol - FIRST_PAGE], number)
        for part in parts
        for symbol, number in zip(*(column.tolist() for column in part.levels[0]), strict=True)
        if symbol >= FIRST_PAGE
    )
    pages = _commonest(views, max_pages)
    bits = symbol_bits(pages)
    translations = [translation(part.pages, pages) for part in parts]
    levels = []
    for depth in range(min(max(len(part.levels) for part in parts), KEY_BITS // bits)):
        keys, counts = [], []
        for part, symbols in zip(parts, translations, strict=True):
            if depth < len(part.levels):
                old, new = part.levels[depth].keys, np.zeros_like(part.levels[depth].keys)
                for place in range(depth + 1):
                    new |= (symbols << bits * place)[
                        old >> part.bits * place & (1 << part.bits) - 1
                    ]
                keys.append(new)
                counts.append(part.levels[depth].counts)
        levels.append(Level(*sum_by_key(np.concatenate(keys), np.concatenate(counts))))
    return Counts(pages, tuple(levels))


def without_rare_contexts(counts: Counts, min_cases: int) -> Counts:
    """Drop the contexts of two symbols or more that have fewer than `min_cases` cases."""
    levels = list(counts.levels[:2])
    for keys, numbers in counts.levels[2:]:
        starts = run_starts(keys >> counts.bits)
        kept = np.repeat(
            np.add.reduceat(numbers, starts) >= min_cases, run_lengths(starts, len(keys))
        )
        levels.append(Level(keys[kept], numbers[kept]))
    return Counts(counts.pages, tuple(levels))


def _commonest(views: Iterable[tuple[str, int]], max_pages: int) -> Pages:
    if not 1 <= max_pages <= PAGE_LIMIT:
        raise UsageError(f"max_pages must be from 1 to {PAGE_LIMIT:,}, not {max_pages:,}")
    totals = Counter[str]()
    for page, number in views:
        totals[page] += number
    ranked = heapq.nsmallest(max_pages, ((-number, page) for page, number in totals.items()))
    return tuple(page for number, page in ranked if number)


def _within_budget(totals: Ints, followers: Ints, budget: int | None) -> Flags:
    """The commonest contexts whose n-grams fit. Equally common ones stay or go together."""
    if budget is None or followers.sum() <= budget:
        return np.ones(len(totals), dtype=bool)
    order = np.argsort(-totals)
    return totals > totals[order[np.searchsorted(np.cumsum(followers[order]), budget, "right")]]
