"""Rules, paths and exits as rows that people can read."""

from typing import Any

import numpy as np

from pipeline.arrays import Ints
from pipeline.next_page.counts import Counts
from pipeline.next_page.rules import Rules
from pipeline.next_page.sharing import Sharing
from pipeline.next_page.tree import Tree
from pipeline.next_page.visits import EDGE, FIRST_PAGE, OTHER, symbol_names

PATH_LENGTHS = (2, 3, 4)
Rows = list[dict[str, Any]]


def rule_rows(tree: Tree, rules: Rules, limit: int, sharing: Sharing | None) -> Rows:
    """The rules that held most often. Those that predict a pooled page are left out."""
    before, after = symbol_names(tree.pages, "start"), symbol_names(tree.pages, "end")
    eligible = rules.symbols != OTHER
    if sharing:
        keys = tree.context[rules.nodes] << tree.bits | rules.symbols
        for depth in range(tree.order):
            at_depth = tree.depth[rules.nodes] == depth
            eligible[at_depth] &= sharing.allows(depth, keys[at_depth])
    chosen = _commonest(rules.counts, eligible, limit)
    nodes, mask = rules.nodes[chosen], (1 << tree.bits) - 1
    columns = [tree.context[nodes], tree.depth[nodes], rules.symbols[chosen]]
    columns += [rules.cases[chosen], rules.counts[chosen]]
    weights = [None] * len(chosen) if rules.weights is None else rules.weights[chosen].tolist()
    rows = []
    for context, depth, symbol, cases, count, weight in zip(
        *(column.tolist() for column in columns), weights, strict=True
    ):
        antecedent = [before[context >> tree.bits * place & mask] for place in range(depth)]
        rows.append(
            {
                "rule": f"{', '.join(antecedent) or '(any)'} → {after[symbol]}",
                "antecedent": antecedent,
                "next_page": after[symbol],
                "antecedent_count": cases,
                "rule_count": count,
                "validity": count / cases,
                "weight": weight,
            }
        )
    return rows


def path_rows(counts: Counts, limit: int, sharing: Sharing | None) -> Rows:
    """The commonest runs of named pages, `limit` of each length."""
    rows = []
    for length in PATH_LENGTHS[: len(counts.levels) - 1]:
        level = counts.levels[length - 1]
        paths = counts.symbols(length - 1, level.keys) - FIRST_PAGE
        eligible = paths.min(axis=1) >= 0
        if sharing:
            eligible &= sharing.allows(length - 1, level.keys)
        for at in _commonest(level.counts, eligible, limit):
            pages = [counts.pages[page] for page in paths[at]]
            rows.append({"pages": pages, "occurrences": int(level.counts[at])})
    return rows


def exit_rows(counts: Counts, limit: int, sharing: Sharing | None) -> Rows:
    """The named pages on which most visits ended."""
    keys, numbers = counts.levels[1]
    page, following = counts.symbols(1, keys).T
    views = np.bincount(page, numbers)
    eligible = (page >= FIRST_PAGE) & (following == EDGE)
    if sharing:
        eligible &= sharing.allows(1, keys)
    return [
        {
            "page": counts.pages[page[at] - FIRST_PAGE],
            "pageviews": int(views[page[at]]),
            "exits": int(numbers[at]),
            "exit_rate": float(numbers[at] / views[page[at]]),
        }
        for at in _commonest(numbers, eligible, limit)
    ]


def _commonest(counts: Ints, eligible: np.ndarray, limit: int) -> Ints:
    index = np.flatnonzero(eligible)
    return index[np.argsort(-counts[index], kind="stable")[:limit]]
