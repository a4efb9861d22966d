"""A model laid out for scoring one row at a time, in plain Python."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from pipeline.attributes.items import MISSING
from pipeline.models.additive import Term
from pipeline.models.model import Model
from pipeline.models.vocabulary import RARE

LARGEST_LOG_ODDS = 30
"""As `arrays.logistic` clips them."""
Row = Mapping[str, str | None]
"""Attributes by name, without the columns' prefix. One that is left out is missing."""


class RowScorer:
    """Gives what `Model.probabilities` gives, for a model that has no patterns."""

    def __init__(self, model: Model) -> None:
        attributes, sizes = model.vocabulary.attributes, model.vocabulary.sizes
        self._bias = model.bias
        self._names = [attribute.name for attribute in attributes]
        self._texts = [(attribute.name, attribute.codes.get) for attribute in attributes]
        self._numbers = [pair for pair in enumerate(attributes) if pair[1].edges is not None]
        # Nested lists, with one level for each attribute of the term.
        self._tables = [
            (term, table.reshape([sizes[place] for place in term]).tolist())
            for term, table in model.tables.items()
        ]
        self._singles, self._pairs, self._triples = (
            _of_length(self._tables, length) for length in (1, 2, 3)
        )

    def log_odds(self, row: Row) -> float:
        codes, total = self._codes(row), self._bias
        for a, table in self._singles:
            total += table[codes[a]]
        for a, b, table in self._pairs:
            total += table[codes[a]][codes[b]]
        for a, b, c, table in self._triples:
            total += table[codes[a]][codes[b]][codes[c]]
        return total

    def probability(self, row: Row) -> float:
        log_odds = max(-LARGEST_LOG_ODDS, min(LARGEST_LOG_ODDS, self.log_odds(row)))
        return 1 / (1 + math.exp(-log_odds))

    def effects(self, row: Row, most: int | None = None) -> list[tuple[list[str], float]]:
        """What each attribute or cross adds to the log odds of an average row, largest first."""
        codes, found = self._codes(row), []
        for term, effect in self._tables:
            for place in term:
                effect = effect[codes[place]]
            found.append((-abs(effect), term, effect))
        found.sort()
        return [
            ([self._item(self._names[place], row) for place in term], effect)
            for _, term, effect in found[:most]
        ]

    def _codes(self, row: Row) -> list[int]:
        value_of = row.get
        codes = [code_of(value_of(name), RARE) for name, code_of in self._texts]
        for place, attribute in self._numbers:
            codes[place] = attribute.code(value_of(attribute.name))
        return codes

    @staticmethod
    def _item(name: str, row: Row) -> str:
        value = row.get(name)
        return f"{name}={MISSING if value is None else value}"


def _of_length(tables: Sequence[tuple[Term, Any]], length: int) -> list[tuple[Any, ...]]:
    return [(*term, table) for term, table in tables if len(term) == length]
