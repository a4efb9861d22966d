"""Trained models as plain data: tables of weights that add up to the log odds of a goal."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np
import pyarrow as pa

from pipeline.arrays import logistic
from pipeline.models.additive import Term, cells_of
from pipeline.models.vocabulary import Codes, Vocabulary
from pipeline.patterns.transactions import Pattern

# So many rows stay in the processor's cache while each table adds to them.
BATCH_ROWS = 2**15


class Scorer(Protocol):
    @property
    def vocabulary(self) -> Vocabulary: ...

    def log_odds(self, codes: Codes, count: int) -> np.ndarray: ...


@dataclass(frozen=True)
class Model:
    vocabulary: Vocabulary
    rate: float
    """The share of its window's landings that reached the goal."""
    bias: float
    tables: Mapping[Term, np.ndarray] = field(default_factory=dict)
    patterns: Mapping[Pattern, float] = field(default_factory=dict)

    def probabilities(self, rows: pa.Table) -> np.ndarray:
        return probabilities_of({"only": self}, rows)["only"]

    def log_odds(self, codes: Codes, count: int) -> np.ndarray:
        totals = np.full(count, self.bias)
        for start in range(0, count, BATCH_ROWS):
            total = totals[start : start + BATCH_ROWS]
            batch = [column[start : start + BATCH_ROWS] for column in codes]
            for term, table in self.tables.items():
                total += table.take(cells_of(term, batch, self.vocabulary.sizes))
            for pattern, weight in self.patterns.items():
                total += self.vocabulary.covers(pattern, batch) * weight
        return totals

    def given(self, values: Mapping[str, str | None]) -> "Model":
        """The model that takes these attributes to have these values in every row."""
        fixed = {
            place: attribute.code(values[attribute.name])
            for place, attribute in enumerate(self.vocabulary.attributes)
            if attribute.name in values
        }
        tables: dict[Term, np.ndarray] = {}
        for term, table in self.tables.items():
            cube = table.reshape([self.vocabulary.sizes[place] for place in term])
            rest = tuple(place for place in term if place not in fixed)
            section = cube[tuple(fixed.get(place, slice(None)) for place in term)]
            tables[rest] = tables.get(rest, 0) + section.ravel()
        bias = self.bias + float(np.sum(tables.pop((), 0)))
        return replace(self, bias=bias, tables=tables)


def singles(tables: Iterable[np.ndarray]) -> dict[Term, np.ndarray]:
    """One table for each attribute of a vocabulary, in order."""
    return {(place,): table for place, table in enumerate(tables)}


def probabilities_of(models: Mapping[str, Scorer], rows: pa.Table) -> dict[str, np.ndarray]:
    """Each model's probabilities. Those that share a vocabulary share the work of encoding."""
    vocabularies = {model.vocabulary for model in models.values()}
    codes = {vocabulary: vocabulary.encode(rows) for vocabulary in vocabularies}
    return {
        name: logistic(model.log_odds(codes[model.vocabulary], len(rows)))
        for name, model in models.items()
    }
