import os
import subprocess
import sys

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from pipeline.errors import DataError
from pipeline.next_page import memory, scoring, smoothing
from pipeline.next_page.memory import EMPTY, REMEMBERED, Memory
from pipeline.next_page.model import MODELS, NextPageModel
from pipeline.next_page.storage import model_from, model_record, read_records, write_records
from pipeline.next_page.visits import EDGE, Visits
from tests.next_page.references import cases, random_visits


@pytest.fixture(scope="module")
def model():
    return NextPageModel.fit(random_visits(0, 20, 400), random_visits(1, 22), max_pages=16)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(
    "visit", [[], ["p0"], ["new"], ["p9", "p3", "p9"], ["new", "p1", "newer"], ["p1", "p2"] * 500]
)
def test_every_model_gives_a_proper_distribution(model, name, visit):
    chances = model.distribution(visit, name)
    assert chances.min() > 0
    assert chances.sum() == pytest.approx(1)


@pytest.mark.parametrize("block_cases", [7, 10_000])
def test_scores_are_those_of_predicting_case_by_case(model, monkeypatch, block_cases):
    monkeypatch.setattr(scoring, "BLOCK_CASES", block_cases)
    visits = random_visits(2, pages=24, count=40)
    for row in model.evaluate(visits):
        outcomes = []
        for before, page in cases(visits):
            best = [name for name, _ in model.predict(before, 3, row["model"])]
            symbol = model.names.index(page if page in model.names else "(other)")
            chance = model.distribution(before, row["model"])[symbol]
            outcomes.append((page == best[0], page in best, -np.log(chance)))
        expected = np.mean(outcomes, axis=0)
        assert (row["top1"], row["top3"], np.log(row["perplexity"])) == pytest.approx(expected)


def test_memory_holds_the_latest_distinct_pages_of_the_visit():
    lists = random_visits(3, pages=30, count=300)
    visits = Visits.of(lists)
    everything = np.arange(len(visits.symbols))
    slots = Memory(visits, np.ones(32)).symbols(everything)
    for (before, _), column in zip(cases(lists), slots.T, strict=True):
        remembered = [visits.pages[symbol - 2] for symbol in column[1:] if symbol != EMPTY]
        assert (column[0], remembered) == (EDGE, list(dict.fromkeys(before[::-1]))[:REMEMBERED])


def test_the_champion_sees_nothing_of_what_comes_next():
    """Pages are drawn evenly and independently, so no honest model can beat their entropy."""
    random = np.random.default_rng(0)

    def visits():
        lengths = 1 + random.geometric(0.2, 3000)
        return Visits.from_codes("abcdefgh", random.integers(0, 8, lengths.sum()), lengths)

    champion = NextPageModel.fit(visits(), visits()).evaluate(visits())[-1]
    entropy = (6 * np.log(8) - np.log(0.2) - 4 * np.log(0.8)) / 7
    assert champion["perplexity"] == pytest.approx(np.exp(entropy), rel=0.015)


def test_the_champion_learns_that_visitors_return_to_their_own_hub():
    random = np.random.default_rng(0)

    def visits():
        draws = random.integers(0, 300, (500, 4))
        return [[f"p{page}" for page in (hub, a, hub, b, hub, c)] for hub, a, b, c in draws]

    model = NextPageModel.fit(visits(), visits())
    *others, champion = model.evaluate(visits())
    assert champion["perplexity"] < min(row["perplexity"] for row in others) / 3
    assert model.predict(["p7", "p200"], top=1)[0][0] == "p7"


FIT = """
from pipeline.next_page.model import NextPageModel
from tests.next_page.references import random_visits

model = NextPageModel.fit(random_visits(0, 40, 600), random_visits(1, 40, 600))
print([weights.tolist() for weights in vars(model.weights).values()], model.rules())
print(model.evaluate(random_visits(2, 40)))
"""


def test_results_do_not_depend_on_the_processor():
    """The second run sums as an older processor would, in BLAS and in NumPy."""
    extensions = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    older = {
        "OPENBLAS_CORETYPE": "Nehalem",
        "OPENBLAS_NUM_THREADS": "1",
        "NPY_DISABLE_CPU_FEATURES": " ".join(extensions),
    }
    here, there = (
        subprocess.check_output([sys.executable, "-c", FIT], env=os.environ | changed)
        for changed in ({}, older)
    )
    assert here == there


def test_results_do_not_depend_on_threads_or_on_the_order_of_visits(monkeypatch):
    for module in memory, smoothing:
        monkeypatch.setattr(module, "maximise", module.maximise.__wrapped__)
    results = []
    for threads, direction in (1, 1), (2, -1):
        train, heldout, test = (random_visits(seed, 20, 400)[::direction] for seed in range(3))
        with threadpool_limits(threads, "blas"):
            results.append(NextPageModel.fit(train, heldout).evaluate(test))
    assert results[0] == results[1]


def test_a_stored_model_predicts_the_same(model, tmp_path):
    write_records(tmp_path / "model.parquet", {"pages": model_record(model)})
    loaded = model_from(read_records(tmp_path / "model.parquet")["pages"])
    assert loaded.evaluate(random_visits(2)) == model.evaluate(random_visits(2))


@pytest.mark.parametrize("visits", [[], [["a"], ["b"], []]])
def test_training_needs_a_visit_of_two_pages(visits):
    with pytest.raises(DataError, match="none of two pages"):
        NextPageModel.fit(visits, [["a", "b"]])
