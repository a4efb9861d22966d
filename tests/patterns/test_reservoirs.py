from itertools import permutations

import numpy as np
import pytest

from pipeline.patterns.reservoirs import Reservoir, arrival_keys, damp, merge, scramble, smallest
from tests.patterns.reference import fits

both_kinds = pytest.mark.parametrize("jumps", [False, True])


def fill(log_weights, capacity, seed=0, batch=1000, shards=1, **kind):
    reservoirs = [Reservoir(capacity, seed, "test", **kind) for _ in range(shards)]
    ids, log_weights = np.arange(len(log_weights)), np.asarray(log_weights, float)
    for number, start in enumerate(range(0, len(ids), batch)):
        part = slice(start, start + batch)
        reservoirs[number % shards].offer(ids[part], log_weights[part])
    return merge((reservoir.sample() for reservoir in reservoirs), capacity)


@both_kinds
@pytest.mark.parametrize("batch", [1, 3, 100])
@pytest.mark.parametrize("scale", [0, 5000])
def test_draws_with_replacement_follow_the_weights(jumps, batch, scale):
    weights = [1, 1, 97, 1, 5, 20, 0.5]
    ids = fill(np.log(weights) + scale, 20_000, batch=batch, replace=True, jumps=jumps).ids
    assert len(ids) == 20_000
    assert fits(ids.tolist(), dict(enumerate(weights)))


@both_kinds
def test_successive_draws_are_independent(jumps):
    weights = [1, 2, 5]
    ids = fill(np.log(weights), 20_000, batch=2, replace=True, jumps=jumps).ids.tolist()
    law = {(a, b): weights[a] * weights[b] for a in range(3) for b in range(3)}
    assert fits(zip(ids[::2], ids[1::2], strict=True), law)


@both_kinds
@pytest.mark.parametrize(("weights", "batch"), [([1, 2, 3, 4, 2], 2), ([2, 1, 30, 1], 4)])
def test_samples_without_replacement_follow_the_exact_law(jumps, weights, batch):
    total = sum(weights)
    law = {
        (a, b): weights[a] / total * weights[b] / (total - weights[a])
        for a, b in permutations(range(len(weights)), 2)
    }
    samples = (fill(np.log(weights), 2, seed, batch, jumps=jumps).ids for seed in range(2500))
    assert fits((tuple(ids.tolist()) for ids in samples), law)


@both_kinds
def test_each_item_is_tested_after_its_own_weight_is_added(jumps):
    """As printed, Algorithm 4 gives the item after the heavy one three draws in four."""
    weights = [1, 1, 97, 1]
    winners = [fill(np.log(weights), 1, seed, 1, jumps=jumps).ids[0] for seed in range(600)]
    assert fits(winners, dict(enumerate(weights)))


def test_keys_keep_their_odds_where_the_printed_ones_are_all_one():
    assert (np.random.default_rng(0).random(1000) ** (1 / 2**64) == 1).all()
    log_weights = np.tile([64, 65], (5000, 1)) * np.log(2)
    keys = arrival_keys(np.arange(10_000).reshape(-1, 2), 0, "test", log_weights)
    assert fits(keys.argmin(axis=1).tolist(), {0: 1, 1: 2})


@both_kinds
def test_a_light_shard_gets_only_its_share(jumps):
    """The printed reducer pools the slots' keys, and gives a tenth of the weight 17.6%."""
    ids = fill(np.log([1, 9]), 20_000, batch=1, shards=2, replace=True, jumps=jumps).ids
    assert fits(ids.tolist(), {0: 1, 1: 9})


@pytest.mark.parametrize("replace", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_batches_shards_and_order_change_nothing(replace, seed):
    random = np.random.default_rng(seed)
    log_weights = random.normal(0, 3, 3000)
    capacity, batch, shards = random.integers(1, [600, 500, 8])
    whole = fill(log_weights, capacity, seed, 3000, replace=replace)
    cut = fill(log_weights, capacity, seed, batch, shards, replace=replace)
    shuffled = Reservoir(capacity, seed, "test", replace=replace)
    for ids in np.split(random.permutation(3000), 10):
        shuffled.offer(ids, log_weights[ids])
    for other in (cut, shuffled.sample()):
        assert np.array_equal(whole.ids, other.ids) and np.array_equal(whole.keys, other.keys)


@both_kinds
def test_a_small_stream_is_kept_whole_but_for_weights_of_zero(jumps):
    assert fill([0, -np.inf, 900, -900], 10, jumps=jumps).ids.tolist() == [2, 0, 3]


def test_damping_scales_the_weight():
    """Decay on the printed keys, which are all nearly 1, would leave no old draw at all."""
    today, older = (fill([60.0], 20_000, seed, replace=True).keys for seed in (1, 2))
    kept = smallest(np.concatenate([today, damp(older, 30, 0.99)]), 20_000)
    assert fits((kept >= 20_000).tolist(), {False: 1, True: 0.99**30})


def test_equal_keys_go_by_id():
    keys, ids = np.array([1.0, 0.0, 1.0, 1.0]), np.array([9, 8, 3, 5])
    assert smallest(keys, 3, ids).tolist() == [1, 2, 3]


def test_signed_and_unsigned_ids_give_the_same_keys():
    unsigned = np.array([2**64 - 1, 7], np.uint64)
    assert np.array_equal(arrival_keys(unsigned, 0, "a"), arrival_keys([-1, 7], 0, "a"))


def test_the_hash_is_splitmix64_whose_outputs_are_stored():
    assert scramble(np.array([0x9E3779B97F4A7C15], np.uint64))[0] == 0xE220A8397B1DCDAF
