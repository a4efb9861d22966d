import math
import tracemalloc

import numpy as np
import pytest

from benchmarks import patterns_thesis as thesis
from pipeline.errors import DataError, UsageError
from pipeline.patterns import pairs, transactions
from pipeline.patterns.drawing import Sampler
from pipeline.patterns.measures import MEASURES, SubsetLaw
from pipeline.patterns.transactions import Batch, Transactions
from tests.patterns.reference import exact_law, fits

POSITIVES = [(0, 1, 2, 3), (1, 4), (), (0, 2, 4), (1, 4), (5,)]
NEGATIVES = [(0, 1), (), (1, 2, 3, 4), (0, 2, 4, 6), (0, 1)]


def draw(measure, positives, negatives=None, count=20_000, **options):
    rivals = Transactions.from_lists(negatives) if measure == "discriminativity" else None
    sampler = Sampler(measure, **options)
    patterns = sampler.draw(count, Transactions.from_lists(positives), rivals).patterns.tuples()
    assert len(patterns) == count
    return patterns


def random_records(random, count):
    return [tuple(np.flatnonzero(random.random(6) < 0.5).tolist()) for _ in range(count)]


@pytest.mark.parametrize("jumps", [False, True])
@pytest.mark.parametrize("max_length", [None, 1, 2])
@pytest.mark.parametrize("measure", MEASURES)
def test_draws_follow_the_exact_law(monkeypatch, measure, max_length, jumps):
    monkeypatch.setattr(transactions, "BATCH_ROWS", 2)
    drawn = draw(measure, POSITIVES, NEGATIVES, max_length=max_length, jumps=jumps, shards=2)
    assert fits(drawn, exact_law(measure, POSITIVES, NEGATIVES, max_length))


@pytest.mark.parametrize("seed", range(6))
def test_random_data_follows_the_exact_law(seed):
    random = np.random.default_rng(seed)
    positives, negatives = random_records(random, 8), random_records(random, 5)
    measure, max_length = MEASURES[seed % 3], [None, 3][seed % 2]
    drawn = draw(measure, positives, negatives, max_length=max_length, seed=seed)
    assert fits(drawn, exact_law(measure, positives, negatives, max_length))


@pytest.mark.parametrize("max_length", [None, 1, 2, 3])
def test_weighing_pairs_follows_the_exact_law(max_length):
    classes = map(Transactions.from_lists, (POSITIVES, NEGATIVES))
    patterns, _ = pairs.draw_from_pairs(20_000, *classes, SubsetLaw(max_length=max_length), 0)
    assert fits(patterns.tuples(), exact_law("discriminativity", POSITIVES, NEGATIVES, max_length))


def test_the_reference_samplers_follow_the_exact_law():
    positives, negatives = list(map(frozenset, POSITIVES)), list(map(frozenset, NEGATIVES))
    shards = [positives[:1], positives[1:]]
    for measure in ("frequency", "area"):
        assert fits(thesis.sequential(positives, 9000, measure, 0), exact_law(measure, POSITIVES))
    assert fits(thesis.slots(shards, 9000, 0), exact_law("frequency", POSITIVES))
    law = exact_law("discriminativity", POSITIVES, NEGATIVES)
    assert fits(thesis.sequential_pairs(positives, negatives, 9000, 0), law)
    assert fits(thesis.slots_of_pairs(shards, negatives, 9000, 0), law)


def test_the_bound_of_algorithm_6_skips_only_pairs_that_would_lose():
    """With a random number of its own, as printed, the bound would keep later pairs out."""
    positives, negatives = [frozenset([item]) for item in range(4)], [frozenset()]
    winners = [thesis.slots_of_pairs([positives], negatives, 1, seed)[0] for seed in range(1500)]
    assert fits(winners, {(item,): 1 for item in range(4)})


def test_discriminativity_counts_support_among_the_positives():
    """With the negatives in both factors, as printed, neither of these would ever be drawn."""
    assert fits(draw("discriminativity", [(0,), (0,), (0,), (1,)], [(2,)]), {(0,): 3, (1,): 1})


def test_area_weighs_lengths_by_their_number_of_subsets():
    lengths = [len(pattern) for pattern in draw("area", [(0, 1, 2, 3)])]
    assert fits(lengths, {1: 1, 2: 3, 3: 3, 4: 1})
    assert not fits(lengths, {1: 1, 2: 2, 3: 3, 4: 4})


def test_the_two_classes_are_drawn_independently():
    positives, negatives = [(0, 1), (2, 3)], [(0, 2), (1, 3)]
    law = exact_law("discriminativity", positives, negatives)
    assert fits(draw("discriminativity", positives, negatives), law)


@pytest.mark.parametrize("alike", [10, 3000])
def test_classes_that_hardly_differ_are_still_drawn_exactly(alike):
    positives = [(0, 1, 2, 3)] * 5 + [(0, 4)]
    negatives = [(0, 1, 2, 3, 4, 5 + n) for n in range(alike)] + [(0, 1, 2), (1, 2, 3, 4)]
    law = exact_law("discriminativity", positives, negatives)
    assert fits(draw("discriminativity", positives, negatives, 8000), law)


@pytest.mark.parametrize("alike", [1, 3000])
def test_keys_arrive_at_the_total_discriminativity(alike):
    positives, negatives = [(0, 1, 2), (0, 1)], [(0, 1, 2)] * alike + [(0,)]
    keys = Sampler().draw(5000, *map(Transactions.from_lists, (positives, negatives))).keys
    total = sum(exact_law("discriminativity", positives, negatives).values())
    assert 5000 / math.exp(keys[-1]) == pytest.approx(total, rel=0.06)


@pytest.mark.parametrize(("max_length", "odds"), [(None, 4), (1, 3002 / 3000)])
def test_records_of_thousands_of_items_keep_their_odds(max_length, odds):
    records = [range(3002), range(10**9, 10**9 + 3000)]
    drawn = draw("frequency", records, count=600, max_length=max_length)
    assert fits([pattern[0] < 10**9 for pattern in drawn], {True: odds, False: 1})


def test_memory_does_not_grow_with_the_stream():
    class Stream:
        def __init__(self, length):
            self.length = length

        def batches(self):
            sizes = np.full(10_000, 3)
            for _ in range(self.length):
                yield Batch(sizes, lambda positions: (sizes[positions], positions))

        def decode(self, payload):
            return Transactions.from_lists([(0, 1, 2)] * len(payload))

    def peak(length):
        tracemalloc.start()
        Sampler("frequency").draw(500, Stream(length))
        _, highest = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return highest

    assert peak(300) < 1.5 * peak(3)


def test_impossible_requests_are_refused(monkeypatch):
    with pytest.raises(DataError, match="no records"):
        draw("frequency", [(), ()])
    with pytest.raises(DataError, match="no negative"):
        draw("discriminativity", [(1,)], [])
    with pytest.raises(DataError, match="no pattern tells"):
        draw("discriminativity", [(1,), (2,)], [(1, 2), (1, 2, 3)], 5)
    for count in (0, 10**12):
        with pytest.raises(UsageError, match="number of draws"):
            draw("frequency", [(1,)], count=count)
    with pytest.raises(UsageError, match="fewer draws"):
        draw("frequency", [range(100_000)], count=10_000)
    monkeypatch.setattr(pairs, "MAX_PAIRS", 1)
    with pytest.raises(DataError, match="hardly differ"):
        draw("discriminativity", [(1, 2)], [(1, 2)] * 5000 + [(1,)], 100)
