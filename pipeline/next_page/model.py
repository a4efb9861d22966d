"""The five next-page models over one set of counts."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Self

import numpy as np

from pipeline.arrays import Floats
from pipeline.errors import DataError, UsageError
from pipeline.next_page.counts import MAX_PAGES, ORDER, Counts, count
from pipeline.next_page.memory import EMPTY, SLOTS, Memory, correct, fit_memory
from pipeline.next_page.ngram import fit_shares, ngram_model
from pipeline.next_page.precision import settled
from pipeline.next_page.rules import Compositional, RuleTest, SetCovering
from pipeline.next_page.scoring import Cases, score_champion, score_contexts, slot_chances
from pipeline.next_page.sharing import Sharing
from pipeline.next_page.smoothing import fit_smoothing, smoothed_model
from pipeline.next_page.summaries import Rows, rule_rows
from pipeline.next_page.tree import ContextModel, Tree, most_popular
from pipeline.next_page.visits import (
    EDGE,
    FIRST_PAGE,
    OTHER,
    Visits,
    as_visit,
    symbol_names,
    translation,
)

MODELS = ("most_popular", "ngram", "set_covering", "compositional", "champion")
MEMORY_CASES = 400_000

AnyVisits = Visits | Iterable[Sequence[str]]


@dataclass(frozen=True)
class Weights:
    """All that is fitted on held-out visits."""

    shares: Floats
    smoothing: Floats
    memory: Floats


def fit_weights(counts: Counts, heldout: Visits) -> Weights:
    """With no held-out visits, all orders weigh the same and the champion has no memory."""
    tree, heldout = Tree(counts), heldout.over(counts.pages)
    evidence = tree.evidence(tree.locate(heldout), heldout.symbols)
    smoothing = settled(fit_smoothing(tree, evidence))

    if len(heldout.symbols) > MEMORY_CASES:
        draws = np.random.default_rng(0).random(len(heldout))
        heldout = heldout.where(draws < MEMORY_CASES / len(heldout.symbols))
    first_stage, memory = smoothed_model(tree, smoothing), Memory(heldout, tree.popularity)
    everything = np.arange(len(heldout.symbols))
    slots = memory.symbols(everything)
    chances = np.empty((SLOTS, len(everything)))
    for block in Cases(tree, heldout).blocks():
        table = first_stage.distributions(block.nodes)
        chances[:, block.cases] = slot_chances(table, block.rows, slots[:, block.cases])
    features = memory.features(everything, slots, chances)
    weights = fit_memory(features, chances, slots == heldout.symbols)
    return Weights(settled(fit_shares(tree, evidence)), smoothing, settled(weights))


class NextPageModel:
    """Predicts the next page of a visit, or its end.

    >>> visits = [["home", "shop", "cart"], ["home", "shop", "cart"], ["home", "help"]]
    >>> NextPageModel.fit(visits, heldout=visits[:1]).predict(["home", "shop"], top=1)[0][0]
    'cart'
    """

    def __init__(self, counts: Counts, weights: Weights, rule_test: RuleTest) -> None:
        self.counts, self.weights, self.rule_test = counts, weights, rule_test
        self.tree = Tree(counts)
        self.names = symbol_names(counts.pages, "end")

    @classmethod
    def fit(
        cls,
        train: AnyVisits,
        heldout: AnyVisits,
        order: int = ORDER,
        max_pages: int = MAX_PAGES,
        rule_test: RuleTest = RuleTest(),  # noqa: B008 - frozen
    ) -> Self:
        """Count `train`, and fit the weights on `heldout`."""
        counts = count(_visits(train, "training"), order, max_pages)
        return cls(counts, fit_weights(counts, _visits(heldout, "held-out")), rule_test)

    @cached_property
    def _most_popular(self) -> ContextModel:
        return most_popular(self.tree)

    @cached_property
    def _ngram(self) -> ContextModel:
        return ngram_model(self.tree, self.weights.shares)

    @cached_property
    def _set_covering(self) -> SetCovering:
        return SetCovering(self.tree, self.rule_test)

    @cached_property
    def _compositional(self) -> Compositional:
        return Compositional(self.tree, self.rule_test)

    @cached_property
    def _champion(self) -> ContextModel:
        """Its first stage."""
        return smoothed_model(self.tree, self.weights.smoothing)

    def distribution(self, pages: Sequence[str], model: str = "champion") -> Floats:
        """The probability of each of `names`, after a visit that began with `pages`."""
        pages = as_visit(pages)
        symbols = np.append(translation(pages, self.counts.pages)[FIRST_PAGE:], EDGE)
        visit, case = Visits(self.counts.pages, symbols), np.array([len(pages)])
        table = self._context_model(model).distributions(self.tree.locate(visit)[case])
        if model != "champion":
            return table[0]
        memory = Memory(visit, self.tree.popularity)
        slots = memory.symbols(case)
        chances = slot_chances(table, np.array([0]), slots)
        features = memory.features(case, slots, chances)
        corrected, factor = correct(self.weights.memory, features, chances)
        result = table[0] * factor
        result[slots[slots != EMPTY]] = corrected[slots != EMPTY]
        return result

    def predict(
        self, pages: Sequence[str], top: int = 5, model: str = "champion"
    ) -> list[tuple[str, float]]:
        """The likeliest next pages, or `end`, with their probabilities."""
        chances = self.distribution(pages, model)
        ranked = np.argsort(-chances, kind="stable")
        return [(self.names[at], float(chances[at])) for at in ranked[ranked != OTHER][:top]]

    def evaluate(self, visits: AnyVisits) -> Rows:
        """For each model: `top1`, `top3`, `perplexity`, and the share of cases that were pooled."""
        cases = Cases(self.tree, _visits(visits, "test").over(self.counts.pages))
        symbols = cases.visits.symbols
        shared = {"cases": len(symbols), "pooled_share": float(np.mean(symbols == OTHER))}
        scores = {
            model: score_champion(self._champion, self.weights.memory, cases)
            if model == "champion"
            else score_contexts(self._context_model(model), cases)
            for model in MODELS
        }
        return [{"model": model, **asdict(score), **shared} for model, score in scores.items()]

    def rules(self, limit: int = 1_000, sharing: Sharing | None = None) -> Rows:
        """Each learner's `limit` rules that held most often, of those that `sharing` allows."""
        learners = {
            "set_covering": self._set_covering.rules,
            "compositional": self._compositional.rules,
        }
        return [
            {"learner": learner, **row}
            for learner, rules in learners.items()
            for row in rule_rows(self.tree, rules, limit, sharing)
        ]

    def _context_model(self, model: str) -> ContextModel:
        if model not in MODELS:
            raise UsageError(f"no model is called {model!r}: choose from {', '.join(MODELS)}")
        return getattr(self, f"_{model}")


def _visits(visits: AnyVisits, role: str) -> Visits:
    encoded = visits if isinstance(visits, Visits) else Visits.of(visits)
    if not len(encoded):
        raise DataError(f"the {role} visits include none of two pages or more")
    return encoded
