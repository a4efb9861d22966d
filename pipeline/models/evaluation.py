"""Judging the models of earlier days on a day's landings: the rows of the tables of results."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from pipeline.attributes.names import NEW_VISITOR
from pipeline.models.landings import described
from pipeline.models.metrics import Evaluation
from pipeline.models.model import probabilities_of
from pipeline.models.samples import class_weights, reservoir
from pipeline.models.stored import ModelInUse
from pipeline.models.value import Worth, actual_value, expected_value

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


def judge(
    in_use: Mapping[str, ModelInUse],
    outcomes: pa.Table,
    landings: pa.Table,
    seed: int,
    note: str | None,
) -> dict[str, Rows]:
    """The rows of `metrics`, `comparisons` and `curves`. `note` says why no label is known."""
    models = {name: one.model for name, one in in_use.items()}
    if "champion" in models:
        models[WITHOUT_HISTORY] = models["champion"].given(NEW_VISITOR)
    rows = described(reservoir(outcomes, JUDGED_PER_CLASS, seed), landings)
    evaluation = Evaluation(
        probabilities_of(models, rows),
        rows["reached"].to_numpy(),
        rows["visitor_id"].to_numpy(),
        class_weights(rows),
    )
    values = outcomes["value"].filter(outcomes["reached"]).drop_null().to_numpy()
    metrics = []
    for name, one in in_use.items():
        row = {"model": name, "model_day": one.source.day, "status": one.status}
        figures = evaluation.metrics(name, one.model.rate)
        worth = _worth(figures, values, one.source.worth) if figures["landings"] else {}
        metrics.append(row | {"note": note or one.note} | figures | worth)
    return {
        "metrics": metrics,
        "comparisons": [
            {"question": question, "model": model, "rival": rival} | difference
            for question, (model, rival) in QUESTIONS.items()
            if {model, rival} <= set(models) and (difference := evaluation.difference(model, rival))
        ],
        "curves": [{"model": name} | point for name in in_use for point in evaluation.curves(name)],
    }


def _worth(
    figures: Mapping[str, Any], values: np.ndarray, stored: Sequence[float] | None
) -> dict[str, float]:
    """Nothing for a goal that has had no values."""
    landings = figures["landings"]
    if stored is None:
        return actual_value(values, landings, usual=0) if values.any() else {}
    worth = Worth(*stored)
    expected = expected_value(figures["mean_probability"], landings, worth)
    return actual_value(values, landings, usual=worth.mean) | expected
