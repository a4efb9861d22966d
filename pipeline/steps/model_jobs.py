"""The work of the steps in models.py, each under its step's name."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.engine.job import Job
from pipeline.models.evaluation import judge
from pipeline.models.findings import pattern_rows
from pipeline.models.names import DRAWN, SELECTED, STAND_IN_DAYS, STORED
from pipeline.models.registry import MODELS
from pipeline.models.samples import Window, read_coded, read_window
from pipeline.models.stored import DayModels, baseline_in_use, models_in_use
from pipeline.models.thesis import undersample_of
from pipeline.models.training import TrainingData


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
    models = {name: one.model for name, one in trained.items() if one.model}
    learned = DayModels(job.day, models, trained["champion"].shortage, _findings(job))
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
            }
            for name, one in trained.items()
        ],
    )


def evaluate_models(job: Job) -> None:
    days = job.days(STORED)
    in_use = baseline_in_use(_stored(job, days))
    in_use |= models_in_use(_stored(job, days[::-1][:STAND_IN_DAYS]))
    landings = read_coded(job.files("landings")[0]).rename_columns({"clicked": "reached"})
    champion = in_use.get("champion")
    predictions = champion and {
        "session_id": landings["session_id"],
        "probability": champion.model.probabilities(landings),
        "model_day": pa.repeat(champion.source.day, len(landings)),
    }
    job.write("predictions", predictions or [])
    for table, rows in judge(in_use, landings, job.settings.seed).items():
        job.write(table, rows)


def _window(job: Job, *, grow: bool = True) -> Window:
    def read(day: date) -> pa.Table:
        return read_coded(job.files("reservoirs", [day])[0])

    return read_window(job.days("reservoirs"), read, job.settings.model.window_days, grow=grow)


def _findings(job: Job) -> dict[str, list[list[str]]]:
    findings = defaultdict(list)
    for row in pq.ParquetFile(job.files("patterns")[0]).read(use_threads=False).to_pylist():
        if row["is_finding"]:
            findings[row["target"]].append(row["items"])
    return findings


def _stored(job: Job, days: Iterable[date]) -> Iterator[DayModels]:
    return (DayModels.from_json(job.read_json(STORED, day)) for day in days)
