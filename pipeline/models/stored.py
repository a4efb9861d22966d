"""A day's models as they are stored, and which of the stored ones are in use on a later day."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import numpy as np

from pipeline.models.model import Model
from pipeline.models.vocabulary import Vocabulary

DECIMALS = 6


@dataclass(frozen=True)
class DayModels:
    """All that was learned of a goal by the end of a day. An untrained model is absent."""

    day: date
    models: Mapping[str, Model]
    shortage: str | None
    """Why the champion is no more than the base rate, if so."""
    findings: Mapping[str, Sequence[Sequence[str]]] = field(default_factory=dict)
    """The items of the patterns fit to show, by whom they mark."""
    worth: Sequence[float] | None = None
    """The fields of `value.Worth`, if the goal has values."""

    def to_json(self) -> dict[str, Any]:
        vocabularies = list(dict.fromkeys(model.vocabulary for model in self.models.values()))
        return {
            "day": str(self.day),
            "shortage": self.shortage,
            "vocabularies": [vocabulary.to_json() for vocabulary in vocabularies],
            "finding_items": self.findings,
            "worth": self.worth,
            "models": {
                name: {
                    "vocabulary": vocabularies.index(model.vocabulary),
                    "click_rate": model.rate,
                    "bias": round(model.bias, DECIMALS),
                    "tables": [
                        [term, table.round(DECIMALS).tolist()]
                        for term, table in model.tables.items()
                    ],
                    "patterns": [
                        [items, round(weight, DECIMALS)] for items, weight in model.patterns.items()
                    ],
                }
                for name, model in self.models.items()
            },
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "DayModels":
        vocabularies = list(map(Vocabulary.from_json, stored["vocabularies"]))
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
        # A day that expired in format 1 has its findings as item ids of the first vocabulary.
        findings = stored.get("finding_items") or {
            target: list(map(vocabularies[0].spell, patterns))
            for target, patterns in stored.get("findings", {}).items()
        }
        day = date.fromisoformat(stored["day"])
        return cls(day, models, stored["shortage"], findings, stored.get("worth"))


@dataclass(frozen=True)
class ModelInUse:
    model: Model
    source: DayModels
    status: str = "trained"
    note: str | None = None


def models_in_use(newest_first: Iterator[DayModels]) -> dict[str, ModelInUse]:
    """The newest day's models. Older days are read only if its champion was short of data."""
    if (newest := next(newest_first, None)) is None:
        return {}
    in_use = {name: ModelInUse(model, newest) for name, model in newest.models.items()}
    if not newest.shortage:
        return in_use
    if good := next((older for older in newest_first if not older.shortage), None):
        note = f"{newest.shortage} The model of {good.day} stands in."
        for name in good.models.keys() & {"champion", "visit"}:
            in_use[name] = ModelInUse(good.models[name], good, "last_good", note)
    elif "champion" in in_use:
        note = f"{newest.shortage} Every landing gets the base rate."
        in_use["champion"] = ModelInUse(newest.models["champion"], newest, "base_rate", note)
    return in_use


def baseline_in_use(oldest_first: Iterable[DayModels]) -> dict[str, ModelInUse]:
    """The oldest naive Bayes of these days: what one would have without retraining."""
    for stored in oldest_first:
        if "nb_original" in stored.models:
            return {"baseline": ModelInUse(stored.models["nb_original"], stored)}
    return {}
