from dataclasses import replace
from itertools import islice, product

import numpy as np
import pytest

from pipeline.next_page.counts import count
from pipeline.next_page.model import MODELS, NextPageModel
from pipeline.next_page.ngram import em_steps
from pipeline.next_page.tree import Tree
from pipeline.next_page.visits import Visits
from tests.next_page.references import cases, ngrams, random_visits

# After each pair of pages: the chances of a, b and the end.
CHAIN = {
    ("a", "a"): [0.1, 0.8, 0.1],
    ("b", "a"): [0.7, 0.1, 0.2],
    ("a", "b"): [0.3, 0.6, 0.1],
    ("b", "b"): [0.7, 0.0, 0.3],
}


def walk(seed, count):
    random = np.random.default_rng(seed)
    for _ in range(count):
        visit = ["ab"[page] for page in random.integers(0, 2, 2)]
        while visit[-1] != "end":
            edges = np.cumsum(CHAIN[visit[-2], visit[-1]])
            visit.append(("a", "b", "end")[np.searchsorted(edges, random.random())])
        yield visit[:-1]


@pytest.mark.parametrize("seed", range(8))
def test_em_never_lowers_the_held_out_likelihood(seed):
    counts = count(Visits.of(random_visits(seed, pages=3 + 3 * seed)), order=2 + seed % 5)
    heldout = Visits.of(random_visits(seed + 100, pages=30)).over(counts.pages)
    tree = Tree(counts)
    steps = em_steps(tree, tree.evidence(tree.locate(heldout), heldout.symbols))
    likelihoods = [likelihood for _, likelihood in islice(steps, 60)]
    assert np.diff(likelihoods).min() > -1e-12
    assert likelihoods[-1] > likelihoods[0]


def test_em_maximises_what_evaluate_measures():
    heldout = Visits.of(random_visits(1))
    model = NextPageModel.fit(random_visits(0), heldout, order=4)
    best = model.evaluate(heldout)[1]["perplexity"]
    for nudge in np.concatenate([np.eye(4), -np.eye(4)])[[1, 2, 3, 5, 6, 7]] * 0.2:
        weights = replace(model.weights, shares=np.clip(model.weights.shares + nudge, 0, 1))
        nudged = NextPageModel(model.counts, weights, model.rule_test)
        assert nudged.evaluate(heldout)[1]["perplexity"] > best - 0.002


def test_the_mixture_is_the_weighted_mean_of_the_seen_orders():
    train = random_visits(0, count=40)
    model, counts = NextPageModel.fit(train, random_visits(1), order=4), ngrams(train, order=4)
    shares = model.weights.shares
    weights = [share * np.prod(1 - shares[depth + 1 :]) for depth, share in enumerate(shares)]
    for before, _ in cases(random_visits(2, count=15)):
        mixture = np.full(len(model.names), np.prod(1 - shares) / len(model.names))
        for depth, weight in enumerate(weights):
            context = ("start", *before)[-depth:] if depth else ()
            followers = np.array([counts.get((context, name), 0) for name in model.names])
            mixture += weight * followers / max(followers.sum(), 1)
        assert model.distribution(before, "ngram") == pytest.approx(mixture / mixture.sum())


def test_a_known_chain_is_recovered():
    model = NextPageModel.fit(list(walk(0, 15_000)), list(walk(1, 10_000)), order=5)
    for name, (context, chances) in product(MODELS[1:], CHAIN.items()):
        found = dict(model.predict(["a", *context], model=name))
        assert [found["a"], found["b"], found["end"]] == pytest.approx(chances, abs=0.03)
