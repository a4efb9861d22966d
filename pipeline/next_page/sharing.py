"""Which runs of pages enough visitors took that naming them tells nothing of a single visit."""

from dataclasses import dataclass

import numpy as np

from pipeline.arrays import Flags, Ints, find, tally
from pipeline.next_page.counts import symbol_bits
from pipeline.next_page.visits import Visits


@dataclass(frozen=True)
class Sharing:
    """Judges by a sample of visits, in the alphabet of the counts, and the visitor of each."""

    sample: Visits
    visitors: Ints
    fewest_visitors: int

    def allows(self, depth: int, keys: Ints) -> Flags:
        """For n-grams with a context of `depth` symbols, keyed as in `Counts`."""
        sample, bits = self.sample, symbol_bits(self.sample.pages)
        taken = sample.contexts(depth, bits) << bits | sample.symbols
        visitors = np.repeat(self.visitors, sample.lengths)
        order = np.lexsort((visitors, taken))
        taken, visitors = taken[order], visitors[order]
        is_new = (np.diff(taken, prepend=-1) != 0) | (np.diff(visitors, prepend=-1) != 0)
        runs, takers = tally(taken[is_new])
        return find(runs[takers >= self.fewest_visitors], keys) >= 0
