"""Trained models as plain data: tables of weights that add up to the log odds of a click."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from pipeline.arrays import logistic
from pipeline.attributes.names import PREFIX
from pipeline.models.additive import Term, cells_of
from pipeline.models.vocabulary import Attribute, Codes, Vocabulary
from pipeline.patterns.transactions import Pattern


def log_odds_of(probability: float) -> float:
    return math.log(probability / (1 - probability))


class Scorer(Protocol):
    @property
    def vocabulary(self) -> Vocabulary: ...

    def log_odds(self, codes: Codes, count: int) -> np.ndarray: ...


@dataclass(frozen=True)
class Model:
    vocabulary: Vocabulary
    click_rate: float
    """Of the window that it learned from."""
    bias: float
    tables: Mapping[Term, np.ndarray] = field(default_factory=dict)
    patterns: Mapping[Pattern, float] = field(default_factory=dict)

    def log_odds(self, codes: Codes, count: int) -> np.ndarray:
        total = np.full(count, self.bias, np.float32)
        for term, table in self.tables.items():
            total += table.astype(np.float32).take(cells_of(term, codes, self.vocabulary.sizes))
        for pattern, weight in self.patterns.items():
            total += self.vocabulary.covers(pattern, codes) * np.float32(weight)
        return total

    def given(self, values: Mapping[str, str | None]) -> "Model":
        """The model that takes these attributes to have these values in every row."""
        row = pa.table(
            {PREFIX + name: pa.array([text], pa.string()) for name, text in values.items()}
        )
        fixed = {
            place: attribute.encode(row)[0]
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


def scores_of(models: Mapping[str, Scorer], rows: pa.Table) -> dict[str, np.ndarray]:
    """Each model's log odds, in 16 bits: ranking then takes a count instead of a sort."""
    vocabularies = {model.vocabulary for model in models.values()}
    codes = {vocabulary: vocabulary.encode(rows) for vocabulary in vocabularies}
    return {
        name: model.log_odds(codes[model.vocabulary], len(rows)).astype(np.float16)
        for name, model in models.items()
    }


def probabilities_of(scores: np.ndarray) -> np.ndarray:
    return logistic(scores.astype(float))


@dataclass(frozen=True)
class Findings:
    """The patterns fit to show, by whom they mark."""

    vocabulary: Vocabulary
    patterns: Mapping[str, Sequence[Pattern]]


@dataclass(frozen=True)
class DayModels:
    """All that was learned at the end of a day. A model that could not be trained is absent."""

    day: date
    models: Mapping[str, Model]
    shortage: str | None
    """Why the champion is no more than the base rate, if so."""
    findings: Findings

    def to_json(self) -> dict[str, Any]:
        used = (model.vocabulary for model in self.models.values())
        vocabularies = list(dict.fromkeys([self.findings.vocabulary, *used]))
        return {
            "day": str(self.day),
            "shortage": self.shortage,
            "vocabularies": [
                [[a.name, a.values, a.edges] for a in one.attributes] for one in vocabularies
            ],
            "findings": self.findings.patterns,
            "models": {
                name: {
                    "vocabulary": vocabularies.index(model.vocabulary),
                    "click_rate": model.click_rate,
                    "bias": round(model.bias, 6),
                    "tables": [
                        [term, table.round(6).tolist()] for term, table in model.tables.items()
                    ],
                    "patterns": [
                        [items, round(weight, 6)] for items, weight in model.patterns.items()
                    ],
                }
                for name, model in self.models.items()
            },
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "DayModels":
        vocabularies = [
            Vocabulary(Attribute(*fields) for fields in one) for one in stored["vocabularies"]
        ]
        models = {
            name: Model(
                vocabularies[model["vocabulary"]],
                model["click_rate"],
                model["bias"],
                {tuple(term): np.array(table) for term, table in model["tables"]},
                {tuple(items): weight for items, weight in model["patterns"]},
            )
            for name, model in stored["models"].items()
        }
        found = {target: list(map(tuple, one)) for target, one in stored["findings"].items()}
        return cls(
            date.fromisoformat(stored["day"]),
            models,
            stored["shortage"],
            Findings(vocabularies[0], found),
        )
