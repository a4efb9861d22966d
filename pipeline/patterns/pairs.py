"""Discriminative draws for classes that hardly differ, where rejection would starve."""

import math
from collections import Counter

import numpy as np
from scipy.sparse import csr_array

from pipeline.errors import DataError
from pipeline.patterns.measures import BLOCK_ITEMS, NoPatternError, SubsetLaw, blocks
from pipeline.patterns.reservoirs import Reservoir, stream_key
from pipeline.patterns.transactions import Pattern, Source, Transactions, decoded_batches

MAX_PAIRS = 200_000_000


def draw_from_pairs(
    count: int, positives: Source, negatives: Source, law: SubsetLaw, seed: int
) -> tuple[Transactions, np.ndarray]:
    """Weigh every distinct pair by the subsets of its positive that its negative lacks."""
    ours = _distinct(positives)
    theirs = _distinct(negatives, within=Transactions.from_lists(list(ours)).items)
    everywhere = set(next(iter(theirs))).intersection(*theirs)
    ours = Counter({row: n for row, n in ours.items() if not everywhere.issuperset(row)})
    if not ours:
        raise NoPatternError(
            "no pattern tells the classes apart: every negative holds every item of the positives"
        )
    if len(ours) * len(theirs) > MAX_PAIRS:
        raise DataError(
            f"the classes hardly differ, and their {len(ours) * len(theirs):,} distinct pairs of "
            f"records are over the limit of {MAX_PAIRS:,}: leave out items that nearly all hold"
        )
    left, right = Transactions.from_lists(list(ours)), Transactions.from_lists(list(theirs))
    log_subsets = law.log_weights(np.arange(left.sizes.max() + 1))
    left_log_counts, right_log_counts = np.log(list(ours.values())), np.log(list(theirs.values()))
    span = int(max(left.items.max(), right.items.max(initial=0))) + 1
    left_matrix, right_matrix = _incidence(left, span), _incidence(right, span).T.tocsr()

    reservoir = Reservoir(count, seed, "pairs", replace=True, jumps=True)
    step = math.ceil(BLOCK_ITEMS / len(right))
    for start in range(0, len(left), step):
        rows = slice(start, start + step)
        shared = (left_matrix[rows] @ right_matrix).toarray()
        whole = log_subsets[left.sizes[rows], None]
        with np.errstate(divide="ignore"):
            log_weights = whole + np.log(-np.expm1(log_subsets[shared] - whole))
        log_weights += left_log_counts[rows, None] + right_log_counts
        reservoir.offer(start * len(right) + np.arange(shared.size), log_weights.ravel())
    keys, _, pairs = reservoir.sample()

    lefts, rights = np.divmod(pairs, len(right))
    random = np.random.default_rng(stream_key(seed, "subsets of pairs"))
    patterns = (
        _draw_lacking(left.take(lefts[block]), right.take(rights[block]), law, log_subsets, random)
        for block in blocks(left.sizes[lefts] + right.sizes[rights])
    )
    return Transactions.concatenate(patterns), keys


def _draw_lacking(
    records: Transactions,
    rivals: Transactions,
    law: SubsetLaw,
    log_subsets: np.ndarray,
    random: np.random.Generator,
) -> Transactions:
    """A uniform subset of each record, of those that its rival does not hold.

    With the shared items put first, these are the subsets whose last item is not shared. Draw the
    place of that last item, and then any subset of the items before it.
    """
    shared, owners = records.shared_with(rivals), records.owners()
    items = records.items[np.lexsort((~shared, owners))]
    places = np.arange(len(items)) - records.offsets[owners]
    shared_sizes = records.keep(shared).sizes
    whole = log_subsets[records.sizes]
    rank = whole + np.log(random.uniform(np.exp(log_subsets[shared_sizes] - whole), 1))
    last = np.clip(log_subsets.searchsorted(rank) - 1, shared_sizes, records.sizes - 1)
    chosen = places == last[owners]
    if law.max_length != 1:
        shorter = SubsetLaw(max_length=law.max_length and law.max_length - 1)
        alone = random.random(len(last)) < np.exp(-np.logaddexp(0, shorter.log_weights(last)))
        before = np.flatnonzero((places < last[owners]) & ~alone[owners])
        if len(before):
            chosen[shorter.draw_subsets(Transactions(last[~alone], before), random).items] = True
    return Transactions(records.sizes, items).keep(chosen)


def _distinct(source: Source, within: np.ndarray | None = None) -> Counter[Pattern]:
    counts: Counter[Pattern] = Counter()
    for rows in decoded_batches(source):
        counts.update((rows if within is None else rows.keep(np.isin(rows.items, within))).tuples())
    return counts


def _incidence(rows: Transactions, span: int) -> csr_array:
    ones = np.ones(len(rows.items), np.int32)
    return csr_array((ones, rows.items, rows.offsets), shape=(len(rows), span))
