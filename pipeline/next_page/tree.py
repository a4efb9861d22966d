"""Counts as a tree of contexts, in which a child is its parent grown by one page to the left."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from pipeline.arrays import Flags, Floats, Ints, expand, find, run_lengths, run_starts
from pipeline.next_page.counts import Counts
from pipeline.next_page.visits import EDGE, FIRST_PAGE, OTHER, Visits

ROOT = 0


class Tree:
    """Nodes are contexts, numbered by depth; pairs are (node, next symbol), numbered by node."""

    def __init__(self, counts: Counts) -> None:
        self.pages = counts.pages
        self.bits = bits = counts.bits
        self.symbol_count = len(counts.pages) + FIRST_PAGE
        self.order = len(counts.levels)
        starts = [run_starts(level.keys >> bits) for level in counts.levels]
        self._contexts = [lv.keys[at] >> bits for lv, at in zip(counts.levels, starts, strict=True)]
        self.level_starts = np.cumsum([0, *map(len, starts)])

        self.context = np.concatenate(self._contexts)
        self.depth = np.repeat(np.arange(self.order), np.diff(self.level_starts))
        self.parent = np.concatenate(
            [[ROOT]]
            + [
                self.level_starts[depth] + np.searchsorted(shorter, longer >> bits)
                for depth, (shorter, longer) in enumerate(pairwise(self._contexts))
            ]
        )
        self.from_start = (self.depth > 0) & (self.context & (1 << bits) - 1 == EDGE)
        self.followers = np.concatenate(
            [run_lengths(at, len(lv.keys)) for lv, at in zip(counts.levels, starts, strict=True)]
        )

        self.pair_node = np.repeat(np.arange(len(self.context)), self.followers)
        self.pair_symbol = np.concatenate([lv.keys for lv in counts.levels]) & (1 << bits) - 1
        self.pair_count = np.concatenate([level.counts for level in counts.levels])
        self.first_pair = np.concatenate([[0], np.cumsum(self.followers)])
        self.total = np.add.reduceat(self.pair_count, self.first_pair[:-1])
        self._pair_keys = self.pair_node << bits | self.pair_symbol

        views = np.zeros(self.symbol_count)
        views[counts.levels[0].keys] = counts.levels[0].counts
        # `OTHER` stands for many pages. As in Good-Turing, about as many are new as were seen once.
        shares = np.ones(self.symbol_count)
        shares[OTHER] += np.count_nonzero(views[FIRST_PAGE:] == 1)
        self.uniform: Floats = shares / shares.sum()
        self.popularity: Floats = (views + shares) / (views + shares).sum()

    def nodes_at(self, depth: int) -> slice:
        return slice(*self.level_starts[depth : depth + 2])

    def pairs_at(self, depth: int) -> slice:
        return slice(*self.first_pair[self.level_starts[depth : depth + 2]])

    @cached_property
    def pair_parent(self) -> Ints:
        """The pair of the same symbol in the parent context."""
        return self.find_pairs(self.parent[self.pair_node], self.pair_symbol)

    def find_pairs(self, nodes: Ints, symbols: Ints) -> Ints:
        return find(self._pair_keys, nodes << self.bits | symbols)

    def locate(self, visits: Visits) -> Ints:
        """For each case, the longest context that was counted."""
        keys, inverse = np.unique(visits.contexts(self.order - 1, self.bits), return_inverse=True)
        nodes = np.full(len(keys), ROOT)
        matching = np.arange(len(keys))
        for depth in range(1, self.order):
            context = keys[matching] >> self.bits * (self.order - 1 - depth)
            index = find(self._contexts[depth], context)
            matching = matching[index >= 0]
            nodes[matching] = self.level_starts[depth] + index[index >= 0]
        return nodes[inverse]

    def evidence(self, nodes: Ints, symbols: Ints) -> "Evidence":
        """What each context of these cases, from the longest to the root, says of their symbols."""
        keys, cases = np.unique(nodes << self.bits | symbols, return_counts=True)
        nodes, symbols = keys >> self.bits, keys & (1 << self.bits) - 1
        contexts = np.empty((self.order, len(keys)), dtype=np.int64)
        seen = np.empty(contexts.shape, dtype=bool)
        for depth in reversed(range(self.order)):
            contexts[depth], seen[depth] = nodes, self.depth[nodes] == depth
            nodes = np.where(seen[depth], self.parent[nodes], nodes)
        pairs = self.find_pairs(contexts, symbols)
        return Evidence(cases, self.uniform[symbols], contexts, seen, pairs)

    def with_ancestors(self, nodes: Ints) -> Ints:
        needed = np.zeros(len(self.context), dtype=bool)
        while len(nodes):
            needed[nodes] = True
            nodes = self.parent[nodes]
            nodes = nodes[~needed[nodes]]
        return np.flatnonzero(needed)


@dataclass(frozen=True)
class Evidence:
    """One column per distinct case, one row per depth.

    Where a case has no context of some depth, `seen` is false and its longest one is repeated.
    """

    cases: Ints
    uniform: Floats
    nodes: Ints
    seen: Flags
    pairs: Ints

    def counts(self, pair_count: Ints | Floats) -> Floats:
        return np.where(self.pairs >= 0, pair_count[self.pairs], 0.0)


class ContextModel:
    """A model whose row for a context is its parent's row times `keep`, plus sparse `values`.

    The values belong to `nodes`, which are in order, and `symbols`.
    """

    def __init__(
        self, tree: Tree, prior: Floats, keep: Floats, nodes: Ints, symbols: Ints, values: Floats
    ) -> None:
        self.tree = tree
        self._prior, self._keep, self._symbols, self._values = prior, keep, symbols, values
        self._sizes = np.bincount(nodes, minlength=len(keep))
        self._starts = np.cumsum(self._sizes) - self._sizes

    def distributions(self, nodes: Ints) -> Floats:
        """One row per node, summing to 1 over all symbols."""
        tree = self.tree
        needed = tree.with_ancestors(nodes)
        parents = np.searchsorted(needed, tree.parent[needed])
        table = np.empty((len(needed), tree.symbol_count))
        table[ROOT] = self._prior
        for low, high in pairwise(np.searchsorted(needed, tree.level_starts)):
            level, sizes = needed[low:high], self._sizes[needed[low:high]]
            np.multiply(table[parents[low:high]], self._keep[level, None], out=table[low:high])
            entries = expand(self._starts[level], sizes)
            cells = np.repeat(np.arange(low, high) * tree.symbol_count, sizes)
            table.reshape(-1)[cells + self._symbols[entries]] += self._values[entries]
        return self._finish(table[np.searchsorted(needed, nodes)])

    def _finish(self, rows: Floats) -> Floats:
        return rows


def most_popular(tree: Tree) -> ContextModel:
    nothing = np.empty(0, dtype=np.int64)
    keep = np.ones(len(tree.context))
    return ContextModel(tree, tree.popularity, keep, nothing, nothing, np.empty(0))
