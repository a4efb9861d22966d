"""Scoring a day's landings with the models of earlier days, and judging those."""

from collections.abc import Iterator, Mapping
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.attributes.names import NEW_VISITOR, PREFIX
from pipeline.engine.job import Job
from pipeline.models.lineup import baseline_entrant, latest_entrants
from pipeline.models.metrics import Contest
from pipeline.models.model import DayModels, Model, probabilities_of, scores_of
from pipeline.steps.models import STORED

BATCH_ROWS = 2**18
BLIND = "champion_without_history"
QUESTIONS = {
    "patterns": ("nb_augmented", "nb_original"),
    "retraining": ("nb_original", "baseline"),
    "history": ("champion", BLIND),
    "champion": ("champion", "nb_augmented"),
}


def evaluate(job: Job) -> None:
    entrants = baseline_entrant(_stored(job, job.facts["first_days"]))
    entrants |= latest_entrants(_stored(job, job.facts["latest_days"][::-1]))
    models = {name: entrant.model for name, entrant in entrants.items()}
    if champion := entrants.get("champion"):
        models[BLIND] = champion.model.given(NEW_VISITOR)
    landings, scores = _score(job.files("landings")[0], models)
    predictions = champion and {
        "session_id": landings["session_id"],
        "probability": probabilities_of(scores["champion"]),
        "model_day": pa.repeat(champion.source.day, len(landings)),
    }
    job.write("predictions", predictions or [])

    contest = Contest.of(landings, scores)
    job.write(
        "metrics",
        [
            {"model": name, "model_day": one.source.day, "status": one.status, "note": one.note}
            | contest.metrics(name, one.model.click_rate)
            for name, one in entrants.items()
        ],
    )
    job.write(
        "comparisons",
        [
            {"question": question, "model": model, "rival": rival} | difference
            for question, (model, rival) in QUESTIONS.items()
            if {model, rival} <= set(models) and (difference := contest.difference(model, rival))
        ],
    )
    job.write(
        "curves",
        [{"model": name} | point for name in entrants for point in contest.tallies[name].curves()],
    )


def _stored(job: Job, days: list[str]) -> Iterator[DayModels]:
    for day in map(date.fromisoformat, days):
        if day in job.inputs[STORED]:
            yield DayModels.from_json(job.read_json(STORED, day))


def _score(file: Path, models: Mapping[str, Model]) -> tuple[pa.Table, dict[str, np.ndarray]]:
    """The ids and labels, and the scores. Attributes pass through a batch at a time."""
    used = {PREFIX + one.name for model in models.values() for one in model.vocabulary.attributes}
    columns = sorted(used & set(pq.read_schema(file).names))
    reader = pq.ParquetFile(file, read_dictionary=columns)
    landings = reader.read(["session_id", "visitor_id", "clicked"])
    scores = {name: np.empty(len(landings), np.float16) for name in models}
    start = 0
    for batch in reader.iter_batches(BATCH_ROWS, columns=["clicked", *columns]):
        for name, values in scores_of(models, batch).items():
            scores[name][start : start + len(batch)] = values
        start += len(batch)
    return landings, scores
