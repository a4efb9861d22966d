"""The work of the steps in models.py, each under its step's name."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from functools import partial
from pathlib import Path
from threading import Lock

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from cachetools import LRUCache, cached

from pipeline.attributes.names import PREFIX
from pipeline.engine.job import Job
from pipeline.findings.pattern_rows import pattern_rows
from pipeline.models import visit_model
from pipeline.models.evaluation import judge
from pipeline.models.landings import KEY, joined, read_coded
from pipeline.models.names import DRAWN, SELECTED, STAND_IN_DAYS, STORED
from pipeline.models.registry import MODELS
from pipeline.models.samples import Window, read_window
from pipeline.models.stored import DayModels, ModelInUse, baseline_in_use, models_in_use
from pipeline.models.thesis import undersample_of
from pipeline.models.training import TrainingData
from pipeline.models.value import worth_of
from pipeline.steps.reservoir_jobs import read_history, read_outcomes, untracked_reason

CACHED_BYTES = 64 * 2**20
COLUMN_BYTES = 3000
"""What Arrow holds beside a column's values. It is most of a small site's reservoir."""


def draw_patterns(job: Job) -> None:
    encoded = undersample_of(_window(job, grow=False), job.settings)
    drawn = encoded and {"vocabulary": encoded.vocabulary.to_json(), "draws": encoded.draws}
    job.write_json(DRAWN, drawn)


def select_patterns(job: Job) -> None:
    history, drawn = _window(job), job.read_json(DRAWN, job.day)
    encoded = undersample_of(history, job.settings, drawn)
    selected = encoded and {"vocabulary": drawn["vocabulary"], "selections": encoded.selections}
    job.write_json(SELECTED, selected)
    job.write("patterns", pattern_rows(history, encoded, job.settings))


def train_models(job: Job) -> None:
    history = _window(job)
    encoded = undersample_of(history, job.settings, job.read_json(SELECTED, job.day))
    data = TrainingData(history, job.settings, encoded)
    trained = {name: train(data) for name, train in MODELS.items()}
    if (champion := trained["champion"]).model and not champion.shortage:
        trained["visit"] = visit_model.train(history, partial(_moments, job), champion.model)
    models = {name: one.model for name, one in trained.items() if one.model}
    worth = worth_of(history.values(), history.populations)
    learned = DayModels(job.day, models, champion.shortage, _findings(job), worth)
    job.write_json(STORED, learned.to_json())
    job.write(
        "models",
        [
            {
                "model": name,
                "status": one.status,
                "note": one.shortage,
                "first_day": one.window.days[0],
                "clicks": one.window.positives,
                "leaves": one.window.negatives,
                "training_rows": one.rows,
                "mean_value": worth and worth.mean,
            }
            for name, one in trained.items()
        ],
    )


def evaluate_models(job: Job) -> None:
    days = job.days(STORED)
    in_use = baseline_in_use(_stored(job, days))
    in_use |= models_in_use(_stored(job, days[::-1][:STAND_IN_DAYS]))
    visit = in_use.pop("visit", None)
    used = {PREFIX + a.name for one in in_use.values() for a in one.model.vocabulary.attributes}
    outcomes = read_outcomes(job)
    landings = joined(read_coded(job.files("landings")[0], {KEY, *used}), read_history(job))
    champion = in_use.get("champion")
    predictions = champion and _predictions(champion, landings, outcomes)
    job.write("predictions", [] if predictions is None else predictions)
    tables = judge(in_use, outcomes, landings, job.settings.seed, untracked_reason(job))
    for table, rows in tables.items():
        job.write(table, rows)
    by_depth = []
    if visit and champion:
        sample = _reservoir(job.files("reservoirs")[0]), _moments(job, job.day)
        judged = visit_model.judge(visit.model, champion.model, *sample)
        by_depth = [row | {"model_day": visit.source.day} for row in judged]
    job.write("visit_metrics", by_depth)


def _predictions(champion: ModelInUse, landings: pa.Table, outcomes: pa.Table) -> pl.DataFrame:
    """For the landings of the goal, which are those that have an outcome."""
    scored = pl.DataFrame(
        {KEY: landings[KEY], "probability": champion.model.probabilities(landings)}
    )
    of_goal = pl.col(KEY).is_in(pl.Series(outcomes[KEY]).implode())
    return scored.filter(of_goal).with_columns(model_day=champion.source.day)


def _window(job: Job, *, grow: bool = True) -> Window:
    def read(day: date) -> pa.Table:
        return _reservoir(job.files("reservoirs", [day])[0])

    return read_window(job.days("reservoirs"), read, job.settings.model.window_days, grow=grow)


def _size(rows: pa.Table) -> int:
    return min(CACHED_BYTES, rows.nbytes + COLUMN_BYTES * rows.num_columns)


# Stored files never change, and three steps of many days each read the same reservoir.
@cached(LRUCache(CACHED_BYTES, _size), lock=Lock())
def _reservoir(file: Path) -> pa.Table:
    return read_coded(file)


def _moments(job: Job, day: date) -> pa.Table:
    return pq.ParquetFile(job.files("visit_moments", [day])[0]).read(use_threads=False)


def _findings(job: Job) -> dict[str, list[list[str]]]:
    findings = defaultdict(list)
    for row in pq.ParquetFile(job.files("patterns")[0]).read(use_threads=False).to_pylist():
        if row["is_finding"]:
            findings[row["target"]].append(row["items"])
    return findings


def _stored(job: Job, days: Iterable[date]) -> Iterator[DayModels]:
    return (DayModels.from_json(job.read_json(STORED, day)) for day in days)
