"""The set-covering and the compositional rule learners of Labský, Laš and Berka (2005)."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from pipeline.arrays import Floats, Ints, expand, logistic
from pipeline.next_page.precision import settled
from pipeline.next_page.tree import ROOT, ContextModel, Tree

SIGNIFICANCE = 0.001
MIN_CASES = 5
# A page that never follows a context is tested only if it was expected at least this often.
MIN_MISSED_VALIDITY = 0.05


@dataclass(frozen=True)
class RuleTest:
    """A rule needs a chi-square test at `significance`, on a context of `min_cases` or more."""

    significance: float = SIGNIFICANCE
    min_cases: int = MIN_CASES

    def passes(
        self, count: Ints, cases: Ints, expected: Floats, shrink: Floats | float
    ) -> np.ndarray:
        """Whether `count` of `cases` is not the rate `expected`. `shrink` scales the variance."""
        critical = NormalDist().inv_cdf(self.significance / 2) ** 2
        mean = cases * expected
        # The test needs a few cases on one side or the other: one rare page proves nothing.
        enough = (cases >= self.min_cases) & (np.maximum(count, mean) >= 2)
        return enough & ((count - mean) ** 2 > critical * mean * (1 - expected) * shrink + 1e-9)


@dataclass(frozen=True)
class Rules:
    """`node → symbol` held in `counts` of the context's `cases`."""

    nodes: Ints
    symbols: Ints
    counts: Ints
    cases: Ints
    weights: Floats | None = None


class SetCovering(ContextModel):
    """The longest matching context predicts alone, from the cases that no longer one covers."""

    def __init__(self, tree: Tree, test: RuleTest) -> None:
        node, shorter = tree.pair_node, tree.pair_parent
        cases, shorter_cases = tree.total[node], tree.total[tree.parent[node]]
        # Pearson's statistic for the 2×2 table: the longer context against the rest of the shorter.
        differs = test.passes(
            tree.pair_count,
            cases,
            tree.pair_count[shorter] / shorter_cases,
            1 - cases / shorter_cases,
        )
        is_rule = np.zeros(len(tree.context), dtype=bool)
        is_rule[node[differs]] = is_rule[ROOT] = True
        for depth in range(1, tree.order):
            is_rule[tree.nodes_at(depth)] &= is_rule[tree.parent[tree.nodes_at(depth)]]

        covering = is_rule[node] & (node != ROOT)
        covered = np.bincount(shorter[covering], tree.pair_count[covering], len(node))
        left = tree.pair_count - covered.astype(np.int64)
        kept = is_rule[node] & (left > 0)
        nodes, symbols, counts = node[kept], tree.pair_symbol[kept], left[kept]
        self.rules = Rules(
            nodes, symbols, counts, np.bincount(nodes, counts)[nodes].astype(np.int64)
        )
        prior = np.zeros(tree.symbol_count)
        super().__init__(tree, prior, 1.0 - is_rule, nodes, symbols, counts.astype(float))

    def _finish(self, rows: Floats) -> Floats:
        # Witten-Bell: the more pages a context has led to, the likelier a new one.
        rows += (np.count_nonzero(rows, axis=1, keepdims=True) + 1) * self.tree.popularity
        return _normalised(rows)


class Compositional(ContextModel):
    """All matching rules combine by w₁w₂ / (w₁w₂ + (1 − w₁)(1 − w₂)), which adds their log-odds.

    A validity of 1/pages is the neutral weight 0.5.
    """

    def __init__(self, tree: Tree, test: RuleTest) -> None:
        # For each pair, the validity that the rules up to its context compose to.
        composed = tree.popularity[tree.pair_symbol]
        neutral = np.full(tree.followers[ROOT], 1 / tree.symbol_count)
        root = tree.pairs_at(0)
        found = [
            (
                tree.pair_node[root],
                tree.pair_symbol[root],
                tree.pair_count[root],
                neutral,
                composed[root],
            )
        ]
        for depth in range(1, tree.order):
            pairs = tree.pairs_at(depth)
            missed_nodes, missed = _missed_pages(tree, depth, composed, test)
            nodes = np.concatenate([tree.pair_node[pairs], missed_nodes])
            shorter = np.concatenate([tree.pair_parent[pairs], missed])
            counts = np.concatenate([tree.pair_count[pairs], np.zeros_like(missed)])
            cases, before = tree.total[nodes], composed[shorter]
            added = test.passes(counts, cases, before, 1.0)
            # A validity of 0 or 1 could never be corrected: keep half a case away from both.
            after = np.where(added, np.clip(counts, 0.5, cases - 0.5) / cases, before)
            composed[pairs] = after[: len(nodes) - len(missed)]
            new = np.flatnonzero(added)
            new = new[np.argsort(nodes[new], kind="stable")]
            found.append(
                (nodes[new], tree.pair_symbol[shorter[new]], counts[new], before[new], after[new])
            )

        nodes, symbols, counts, before, after = map(np.concatenate, zip(*found, strict=True))
        log_odds = _logit(after) - _logit(before)
        self.rules = Rules(nodes, symbols, counts, tree.total[nodes], settled(logistic(log_odds)))
        # The empty rules are in the prior, which also covers the symbols that were never seen.
        prior, keep = _logit(tree.popularity), np.ones(len(tree.context))
        super().__init__(tree, prior, keep, nodes, symbols, log_odds * (nodes != ROOT))

    def _finish(self, rows: Floats) -> Floats:
        # Pages of equal validity reach it by different sums, and must still tie.
        return _normalised(logistic(settled(rows)))


def _missed_pages(tree: Tree, depth: int, composed: Floats, test: RuleTest) -> tuple[Ints, Ints]:
    """Contexts of this depth, each with its parent's pair for a likely page that never came."""
    shorter = tree.pairs_at(depth - 1)
    likely = shorter.start + np.flatnonzero(composed[shorter] >= MIN_MISSED_VALIDITY)
    level = tree.nodes_at(depth)
    nodes = level.start + np.flatnonzero(tree.total[level] >= test.min_cases)
    starts = np.searchsorted(tree.pair_node[likely], tree.parent[nodes])
    sizes = np.searchsorted(tree.pair_node[likely], tree.parent[nodes], "right") - starts
    nodes, pairs = np.repeat(nodes, sizes), likely[expand(starts, sizes)]
    absent = tree.find_pairs(nodes, tree.pair_symbol[pairs]) < 0
    return nodes[absent], pairs[absent]


def _logit(probability: Floats) -> Floats:
    return np.log(probability / (1 - probability))


def _normalised(rows: Floats) -> Floats:
    rows /= rows.sum(axis=1, keepdims=True)
    return rows
