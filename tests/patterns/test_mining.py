import math
import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import entropy, hypergeom
from sklearn.metrics import mutual_info_score

from pipeline.errors import DataError
from pipeline.patterns import mining
from pipeline.patterns.bitsets import match
from pipeline.patterns.mining import Miner
from pipeline.patterns.statistics import fisher_log_p, summarise
from pipeline.patterns.transactions import Transactions


def simulate(rows, seed=0, columns=6, effect=0.5):
    """Items 0 and 3 together raise the rate."""
    random = np.random.default_rng(seed)
    matrix = random.integers(0, 3, (rows, columns)) + 3 * np.arange(columns)
    planted = (matrix[:, 0] == 0) & (matrix[:, 1] == 3)
    return matrix, random.random(rows) < 0.3 + effect * planted


def cover(pattern, matrix):
    return np.isin(matrix, pattern).sum(axis=1) == len(pattern)


def gain(pattern, matrix, labels):
    covered = cover(pattern, matrix)
    hit, false = covered[labels].mean(), covered[~labels].mean()
    coins = [entropy([share, 1 - share], base=2) for share in ((hit + false) / 2, hit, false)]
    return np.sign(hit - false) * (coins[0] - (coins[1] + coins[2]) / 2)


def miner_of(positives, negatives):
    rows = Transactions.from_lists(positives + negatives)
    return Miner(rows, np.arange(len(rows)) < len(positives))


@pytest.mark.parametrize("rows", [0, 1, 64, 2500])
def test_matching_agrees_with_sets(rows):
    matrix, _ = simulate(rows)
    matrix[::7, 1] = -1
    patterns = [(0,), (0, 3), (2, 4, 17), (0, 1), (3, 999)]
    expected = [[set(p) <= set(row) for p in patterns] for row in matrix.tolist()]
    assert match(patterns, matrix).tolist() == expected
    assert match([], matrix).shape == (rows, 0)


@pytest.mark.parametrize("seed", range(3))
def test_best_removal_agrees_with_a_plain_loop(seed):
    matrix, labels = simulate(900, seed)
    miner = Miner(matrix, labels)
    for row in matrix[labels][:6].tolist():
        path = [tuple(row[:5])]
        while len(path[-1]) > 1:
            shorter = reversed(list(combinations(path[-1], len(path[-1]) - 1)))
            path.append(max(shorter, key=lambda pattern: gain(pattern, matrix, labels)))
        best = max(reversed(path), key=lambda pattern: gain(pattern, matrix, labels))
        assert miner.shorten([path[0]]) == [best]


@pytest.mark.parametrize("method", ["best", "random"])
def test_shortening_never_empties_turns_or_weakens_a_pattern(method):
    # Item 0 alone has far more gain than (0, 1), but for the negatives.
    miner = miner_of([(0, 1)] * 2 + [(2,)] * 20, [(0,)] * 20 + [(1,)] * 2)
    assert miner.shorten([(0, 1), (2,)] * 10, method) == [(0, 1), (2,)]
    matrix, labels = simulate(400)
    miner = Miner(matrix, labels)
    for pattern in miner.draw(40).patterns.tuples():
        for short in miner.shorten([pattern], method):
            assert set(short) <= set(pattern)
            assert gain(short, matrix, labels) >= max(gain(pattern, matrix, labels) - 1e-12, 0)


def test_the_random_walk_goes_on_after_a_miss():
    miner = miner_of([(0, 1, 2, 3)] * 5, [(1, 2, 3)] * 5)
    assert miner.shorten([(0, 1, 2, 3)] * 30, "random") == [(0,)]


@pytest.mark.parametrize("method", ["best", "random"])
def test_shards_change_nothing_and_seeds_do(method):
    matrix, labels = simulate(600)

    def candidates(seed, shards):
        return Miner(matrix, labels, seed).candidates(200, shortening=method, shards=shards)

    assert candidates(1, 1) == candidates(1, 3) != candidates(2, 1)


@pytest.mark.parametrize("beam_only", [False, True])
def test_the_best_of_an_exhaustive_search_is_found(beam_only):
    matrix, labels = simulate(1500, columns=4, effect=0.2)
    miner = Miner(matrix, labels)
    found = miner.beam() if beam_only else miner.candidates(beam=False)
    every = [pattern for length in (1, 2, 3) for pattern in combinations(range(12), length)]
    best = max(every, key=lambda pattern: gain(pattern, matrix, labels))
    assert miner.select(found)[1][0] == best


def test_selection_agrees_with_a_plain_loop():
    matrix, labels = simulate(100, columns=4)
    miner = Miner(matrix, labels)
    pool = sorted(set(miner.candidates(100)), key=lambda pattern: (len(pattern), pattern))
    rows = {pattern: set(np.flatnonzero(cover(pattern, matrix))) for pattern in pool}
    gains = {pattern: gain(pattern, matrix, labels) for pattern in pool}
    picked, expected = [], {}

    def score(pattern):
        ours = rows[pattern]
        near = (len(ours & rows[p]) / math.sqrt(len(ours) * len(rows[p])) for p in picked)
        return gains[pattern] * (1 - max(near, default=0))

    for coverage in (1, 2, 3):
        uncovered = set(np.flatnonzero(labels))
        while running := [p for p in pool if rows[p] & uncovered and score(p) > 0]:
            picked.append(max(running, key=score))
            uncovered -= rows[picked[-1]]
        expected[coverage] = list(picked)
    assert miner.select(pool, (1, 2, 3)) == expected


def test_selection_prefers_the_distant_and_makes_exactly_delta_covers():
    """Equation 4.1 as printed would take the near copy second, and Algorithm 9 one cover more."""
    miner = miner_of([(0, 1)] * 8 + [(0,)] * 2 + [(1, 2)] + [(2,)] * 5, [(3,)] * 16)
    assert miner.select([(0,), (1,), (2,)], (1, 2, 10**9)) == {
        1: [(0,), (2,)],
        2: [(0,), (2,), (1,)],
        10**9: [(0,), (2,), (1,)],
    }


@pytest.mark.parametrize("rows", [1500, 40_000])
def test_a_planted_pattern_leads_the_findings_with_true_statistics(rows, monkeypatch):
    monkeypatch.setattr(mining, "SEARCH_ROWS_PER_CLASS", 15_000)
    matrix, labels = simulate(rows)
    miner = Miner(matrix, labels)
    findings = miner.findings(miner.candidates())
    assert findings[0].items == (0, 3)
    for finding in findings:
        covered = cover(finding.items, matrix)
        assert finding.positives == (covered & labels).sum()
        assert finding.negatives == (covered & ~labels).sum()
        assert finding.rate == pytest.approx(labels[covered].mean())
        assert finding.lift == pytest.approx(labels[covered].mean() / labels.mean())
        assert 1 < finding.lift_low < finding.lift < finding.lift_high
        assert finding.information_gain == pytest.approx(
            mutual_info_score(covered, labels) / math.log(2)
        )


def test_shuffled_labels_give_no_findings():
    alarms = 0
    for seed in range(40):
        matrix, labels = simulate([60, 400, 3000][seed % 3], seed, columns=10)
        miner = Miner(matrix, np.random.default_rng(seed).permutation(labels), seed)
        candidates = miner.candidates(200)
        assert candidates
        alarms += bool(miner.findings(candidates))
    assert alarms <= 1


def test_patterns_over_nearly_the_same_rows_are_folded():
    miner = miner_of([(0, 1)] * 50 + [(0,)] * 2 + [(2,)] * 30, [(3,)] * 80)
    findings = miner.findings(miner.candidates())
    assert [(found.items, found.similar) for found in findings] == [((0,), ((1,),)), ((2,), ())]


def test_long_records_of_mostly_unique_items_are_mined():
    records = [[n % 2, *range(2, 300), *range(1000 * n + 1000, 1000 * n + 2000)] for n in range(80)]
    miner = miner_of(records[::2], records[1::2])
    assert [found.items for found in miner.findings(miner.candidates(50, beam=False))] == [(0,)]


def test_classes_that_give_nothing():
    for miner in (
        miner_of([(0, 1)] * 3, [(0, 1)] * 3),
        miner_of([()], [()]),
        miner_of([(0,)], [(1,)]),
    ):
        candidates = miner.candidates(20)
        assert candidates == miner.findings(candidates) == miner.select(candidates)[1] == []
    with pytest.raises(DataError, match="both classes"):
        miner_of([(0,)], [])


@pytest.mark.parametrize("covered", [(0, 0), (3, 0), (5, 40), (60, 20), (200, 900), (1, 800)])
def test_fisher_test_agrees_with_scipy(covered):
    expected = hypergeom.logsf(covered[0] - 1, 1100, 200, sum(covered))
    assert fisher_log_p(covered, (200, 900)) == pytest.approx(expected, abs=1e-8)


def test_lift_interval_of_an_undersample_holds_the_true_lift():
    random, true_lift = np.random.default_rng(0), 0.3 / (0.05 * 0.3 + 0.95 * 0.1)
    samples = random.binomial(400, [0.3, 0.1], (2000, 2)).tolist()
    stated = [summarise((0,), covered, (400, 400), (5000, 95_000)) for covered in samples]
    assert 0.93 < np.mean([s.lift_low < true_lift < s.lift_high for s in stated]) < 0.97


def test_mining_loads_no_heavy_library():
    script = (
        "import sys, pipeline.patterns.mining;"
        "assert not {'scipy', 'sklearn', 'pandas', 'polars', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
