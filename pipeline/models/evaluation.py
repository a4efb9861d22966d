"""Judging the models of earlier days on a day's landings: the rows of the tables of results."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from pipeline.attributes.names import NEW_VISITOR
from pipeline.models.metrics import Evaluation
from pipeline.models.model import probabilities_of
from pipeline.models.samples import populations_of, reservoir
from pipeline.models.stored import ModelInUse

JUDGED_PER_CLASS = 30_000
"""Of a class with more landings, so many are judged, and weighted to stand for all."""
WITHOUT_HISTORY = "champion_without_history"
QUESTIONS = {
    "patterns": ("nb_augmented", "nb_original"),
    "retraining": ("nb_original", "baseline"),
    "history": ("champion", WITHOUT_HISTORY),
    "champion": ("champion", "nb_augmented"),
}
Rows = list[dict[str, Any]]


def judge(in_use: Mapping[str, ModelInUse], landings: pa.Table, seed: int) -> dict[str, Rows]:
    """The rows of `metrics`, `comparisons` and `curves`."""
    models = {name: one.model for name, one in in_use.items()}
    if "champion" in models:
        models[WITHOUT_HISTORY] = models["champion"].given(NEW_VISITOR)
    rows = reservoir(landings, JUDGED_PER_CLASS, seed)
    labels, populations = rows["reached"].to_numpy(), np.array(populations_of(rows))
    weights = populations / populations.clip(1, JUDGED_PER_CLASS)
    evaluation = Evaluation(
        probabilities_of(models, rows),
        labels,
        rows["visitor_id"].to_numpy(),
        np.where(labels, *weights),
    )
    return {
        "metrics": [
            {"model": name, "model_day": one.source.day, "status": one.status, "note": one.note}
            | evaluation.metrics(name, one.model.rate)
            for name, one in in_use.items()
        ],
        "comparisons": [
            {"question": question, "model": model, "rival": rival} | difference
            for question, (model, rival) in QUESTIONS.items()
            if {model, rival} <= set(models) and (difference := evaluation.difference(model, rival))
        ],
        "curves": [{"model": name} | point for name in in_use for point in evaluation.curves(name)],
    }
