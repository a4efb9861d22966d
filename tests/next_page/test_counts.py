from collections import Counter

import numpy as np
import pytest

from pipeline.next_page.counts import count, merge
from pipeline.next_page.model import NextPageModel
from pipeline.next_page.visits import Visits
from tests.next_page.references import ngrams, random_visits, readable


@pytest.mark.parametrize("seed", range(5))
def test_counts_are_those_of_a_plain_loop(seed):
    visits = random_visits(seed, pages=3 + 4 * seed)
    assert readable(count(Visits.of(visits), order=5)) == ngrams(visits, order=5)


@pytest.mark.parametrize("seed", range(3))
def test_days_with_different_alphabets_add_up_to_the_whole(seed):
    days = [random_visits(seed + pages, pages) for pages in (2, 40, 7)]
    merged = merge([count(Visits.of(day), order=4) for day in days])
    assert readable(merged) == ngrams([visit for day in days for visit in day], order=4)


def test_the_rarest_pages_are_pooled():
    visits = [["a", "b", "a", "x"], ["a", "y", "b"]]
    expected = ngrams([["a", "b", "a", "(other)"], ["a", "(other)", "b"]], order=3)
    assert readable(count(Visits.of(visits), order=3, max_pages=2)) == expected
    assert readable(merge([count(Visits.of(visits), order=3)], max_pages=2)) == expected


def test_a_budget_keeps_the_commonest_contexts_whole():
    visits = random_visits(0, pages=8, count=2000)
    exact, kept = ngrams(visits, order=4), readable(count(Visits.of(visits), 4, max_ngrams=200))
    totals = Counter()
    for (context, _), number in exact.items():
        totals[context] += number
    contexts = {context for context, _ in kept}
    assert kept == {key: number for key, number in exact.items() if key[0] in contexts}
    assert 150 < sum(len(context) == 2 for context, _ in kept) <= 200
    dropped = [totals[c] for c in totals if len(c) == 2 and c not in contexts]
    assert max(dropped) < min(totals[c] for c in contexts if len(c) == 2)


def test_a_huge_alphabet_is_pooled_and_shortens_the_contexts():
    codes = np.random.default_rng(0).permutation(200_000)
    visits = Visits.from_codes([f"/{n}" for n in range(200_000)], codes, np.full(50_000, 4))
    model = NextPageModel.fit(visits, visits.head(100))
    assert (len(model.counts.pages), len(model.counts.levels)) == (4_000, 5)
    for row in model.evaluate(visits.head(1_000)):
        assert row["pooled_share"] > 0.7
        assert row["top3"] <= 1 - row["pooled_share"] + 1e-12
