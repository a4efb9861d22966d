"""The interpolated n-gram model, with weights fitted by EM on held-out visits.

The mixture is built one order at a time: order d takes `shares[d]` and leaves the rest to the
orders below. An unseen context takes nothing, which is the same as scaling the weights of the
seen ones to sum to 1, so that no probability is lost and each EM step stays exact.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from pipeline.arrays import Floats
from pipeline.next_page.tree import ContextModel, Evidence, Tree

MAX_STEPS = 200
TOLERANCE = 1e-5
# Leaves something for the orders below, even if no held-out case needed them.
MAX_SHARE = 0.999


def em_steps(tree: Tree, heldout: Evidence) -> Iterator[tuple[Floats, float]]:
    """Each step's shares, with their mean log-likelihood on the held-out cases."""
    # A context that reaches back to `start` is also that of every higher order.
    seen = heldout.seen | tree.from_start[heldout.nodes]
    estimates = seen * heldout.counts(tree.pair_count) / tree.total[heldout.nodes]
    weights = heldout.cases / heldout.cases.sum()
    shares = even_shares(tree)
    mixtures = np.empty((tree.order + 1, len(weights)))
    mixtures[0] = heldout.uniform
    while True:
        passed = 1 - shares[:, None] * seen
        for depth in range(tree.order):
            mixtures[depth + 1] = shares[depth] * estimates[depth] + passed[depth] * mixtures[depth]
        yield shares, float((weights * np.log(mixtures[-1])).sum())
        shares, reaching = shares.copy(), weights / mixtures[-1]
        for depth in reversed(range(tree.order)):
            if offered := np.einsum("i,i,i", reaching, mixtures[depth + 1], seen[depth]):
                taken = shares[depth] * np.einsum("i,i", reaching, estimates[depth])
                shares[depth] = min(taken / offered, MAX_SHARE)
            reaching *= passed[depth]


def even_shares(tree: Tree) -> Floats:
    """The shares that give the uniform distribution and every order the same weight."""
    return 1 / np.arange(2, tree.order + 2)


def fit_shares(tree: Tree, heldout: Evidence) -> Floats:
    if not len(heldout.cases):
        return even_shares(tree)
    before = -np.inf
    for shares, likelihood in islice(em_steps(tree, heldout), MAX_STEPS):  # noqa: B007
        if likelihood - before < TOLERANCE:
            break
        before = likelihood
    return shares


def ngram_model(tree: Tree, shares: Floats) -> ContextModel:
    left_by_all_higher = np.cumprod(1 - shares[::-1])[::-1]
    keep = np.where(tree.from_start, left_by_all_higher[tree.depth], 1 - shares[tree.depth])
    values = tree.pair_count * ((1 - keep) / tree.total)[tree.pair_node]
    return ContextModel(tree, tree.uniform, keep, tree.pair_node, tree.pair_symbol, values)
