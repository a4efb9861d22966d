"""Visits as one flat array of symbols."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np
import polars as pl

from pipeline.arrays import Flags, Ints

# One symbol stands for both edges of a visit: `start` in a context, `end` as what comes next.
EDGE = 0
# Pages that are too rare to keep, or that were never seen.
OTHER = 1
FIRST_PAGE = 2

Pages = tuple[str, ...]


@dataclass(frozen=True)
class Visits:
    """Each visit's pages, then `EDGE`. Each symbol is a case: something to predict."""

    pages: Pages
    symbols: Ints

    @classmethod
    def of(cls, visits: Iterable[Sequence[str]]) -> Self:
        """Encode lists of page names. Visits of one page are left out."""
        lists = [as_visit(visit) for visit in visits]
        names = pl.Series(list(chain.from_iterable(lists)), dtype=pl.String, strict=False)
        return cls.from_names(names, np.array([len(visit) for visit in lists], dtype=np.int64))

    @classmethod
    def from_names(cls, names: pl.Series, lengths: Ints) -> Self:
        pages, codes = encode(names)
        return cls.from_codes(pages.to_list(), codes, lengths).longer_than_one_page()

    @classmethod
    def from_codes(cls, pages: Sequence[str], codes: Ints, lengths: Ints) -> Self:
        """Cut `codes`, which index `pages`, into visits of the given lengths."""
        return cls(tuple(pages), np.insert(codes + FIRST_PAGE, np.cumsum(lengths), EDGE))

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def lengths(self) -> Ints:
        """Cases in each visit: its pages and its end."""
        return np.diff(np.flatnonzero(self.symbols == EDGE), prepend=-1)

    @cached_property
    def steps(self) -> Ints:
        """For each case, how many pages of its visit came before."""
        starts = np.cumsum(self.lengths) - self.lengths
        return np.arange(len(self.symbols)) - np.repeat(starts, self.lengths)

    def views(self) -> Ints:
        """How often each page occurs."""
        return np.bincount(self.symbols, minlength=len(self.pages) + FIRST_PAGE)[FIRST_PAGE:]

    def compact(self) -> Self:
        """The same visits, in an alphabet of only the pages that occur."""
        used = np.flatnonzero(self.views())
        symbols = np.searchsorted(np.concatenate([[EDGE, OTHER], used + FIRST_PAGE]), self.symbols)
        return type(self)(tuple(self.pages[page] for page in used), symbols)

    def where(self, chosen: Flags) -> Self:
        return type(self)(self.pages, self.symbols[np.repeat(chosen, self.lengths)])

    def longer_than_one_page(self) -> Self:
        return self if self.lengths.min(initial=3) > 2 else self.where(self.lengths > 2)

    def head(self, cases: int) -> Self:
        """The visits that begin within the first `cases` cases."""
        ends = np.cumsum(self.lengths)
        return type(self)(
            self.pages, self.symbols[: ends[ends - self.lengths < cases].max(initial=0)]
        )

    def over(self, pages: Pages) -> Self:
        """The same visits in another alphabet."""
        return type(self)(pages, translation(self.pages, pages)[self.symbols])

    def contexts(self, depth: int, bits: int) -> Ints:
        """The `depth` symbols before each case as one number, the latest in the highest bits.

        What lies beyond the start of the visit is left in: no context grows past `EDGE`.
        """
        keys = np.zeros(len(self.symbols), dtype=np.int64)
        for lag in range(1, depth + 1):
            keys <<= bits
            keys[lag:] |= self.symbols[:-lag]
        return keys


def as_visit(pages: Sequence[str]) -> Sequence[str]:
    """A text alone is one page, not a sequence of letters."""
    return [pages] if isinstance(pages, str) else pages


def encode(names: pl.Series) -> tuple[pl.Series, Ints]:
    """The distinct names in order, and each name's index among them."""
    distinct = names.unique().sort()
    return distinct, names.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.int64)


def translation(source: Sequence[str], target: Pages) -> Ints:
    """For each symbol of one alphabet, the symbol of the same name in another."""
    symbols = {page: symbol for symbol, page in enumerate(target, FIRST_PAGE)}
    return np.array([EDGE, OTHER, *(symbols.get(page, OTHER) for page in source)])


def symbol_names(pages: Pages, edge: str) -> Pages:
    return (edge, "(other)", *pages)


def join(parts: Sequence[Visits]) -> Visits:
    pages = tuple(dict.fromkeys(page for part in parts for page in part.pages))
    return Visits(pages, np.concatenate([part.over(pages).symbols for part in parts]))
