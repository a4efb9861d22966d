"""The champion's first stage: each context's counts, with the shorter context as their prior.

    P(page | context) = (count − discount + (strength + discount · followers) · P(page | shorter))
                        / (cases + strength)

This is the Pitman-Yor form. Unlike fixed weights, it trusts a context as far as its counts go.
Each depth has a log strength and a logit discount, fitted on held-out visits.
"""

import numpy as np

from pipeline.arrays import Floats
from pipeline.next_page.newton import Slopes, maximise
from pipeline.next_page.tree import ContextModel, Evidence, Tree

PRIOR = (1.5, 0.5)
PULL = 0.5


def backoff_counts(tree: Tree) -> tuple[Floats, Floats]:
    """Counts of the pairs, and their totals by node, with longer contexts' cases damped.

    A short context matters most where the longer ones are new. So, much as in Kneser-Ney, n cases
    that share one longer context count only as √n.
    """
    counts = tree.pair_count.astype(float)
    for depth in reversed(range(1, tree.order)):
        longer, shorter = tree.pairs_at(depth), tree.pairs_at(depth - 1)
        explained = tree.pair_count[longer] - np.sqrt(counts[longer])
        counts[shorter] -= np.bincount(tree.pair_parent[longer], explained, shorter.stop)[shorter]
    return counts, np.add.reduceat(counts, tree.first_pair[:-1])


def fit_smoothing(tree: Tree, heldout: Evidence) -> Floats:
    pair_counts, node_totals = backoff_counts(tree)
    # With no cases and no followers, an unseen context passes on the shorter one's estimate.
    totals = node_totals[heldout.nodes] * heldout.seen
    followers = tree.followers[heldout.nodes] * heldout.seen
    counts = heldout.counts(pair_counts) * heldout.seen
    occurred = counts > 0

    def likelihood(parameters: Floats) -> tuple[float, Slopes]:
        strength, discount = (values[:, None] for values in _unpack(parameters))
        scale = 1 / (totals + strength)
        own, keep = (
            (counts - discount * occurred) * scale,
            (strength + discount * followers) * scale,
        )
        estimates = np.empty((tree.order + 1, len(heldout.cases)))
        estimates[0] = heldout.uniform
        for depth in range(tree.order):
            estimates[depth + 1] = own[depth] + keep[depth] * estimates[depth]

        def slopes() -> tuple[Floats, Floats]:
            effect = scale / estimates[-1]
            effect[:-1] *= np.cumprod(keep[:0:-1], axis=0)[::-1]
            scores = np.concatenate(
                [
                    effect * (estimates[:-1] - estimates[1:]) * strength,
                    effect * (followers * estimates[:-1] - occurred) * (discount * (1 - discount)),
                ]
            )
            weighted = scores * heldout.cases
            return weighted.sum(axis=1), weighted @ scores.T

        return float((heldout.cases * np.log(estimates[-1])).sum()), slopes

    return maximise(likelihood, np.repeat(PRIOR, tree.order), PULL, heldout.cases.sum())


def smoothed_model(tree: Tree, parameters: Floats) -> ContextModel:
    strength, discount = (values[tree.depth] for values in _unpack(parameters))
    counts, totals = backoff_counts(tree)
    scale = 1 / (totals + strength)
    keep = (strength + discount * tree.followers) * scale
    values = (counts - discount[tree.pair_node]) * scale[tree.pair_node]
    return ContextModel(tree, tree.uniform, keep, tree.pair_node, tree.pair_symbol, values)


def _unpack(parameters: Floats) -> tuple[Floats, Floats]:
    strength, discount_odds = np.exp(np.clip(parameters, -20, 20)).reshape(2, -1)
    return strength, discount_odds / (1 + discount_odds)
