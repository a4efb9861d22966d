"""The click models: train at the end of each day, and judge on the next."""

from datetime import date
from typing import TYPE_CHECKING

from pipeline.engine.step import Calendar, Needs, Step
from pipeline.settings import Settings
from pipeline.settings.model import LONGEST_LOOK_BACK

if TYPE_CHECKING:
    from pipeline.engine.job import Job

STORED = "click_models.json"
STAND_IN_DAYS = 7
"""How many days a model may stand in for later ones that could not be trained."""
BASELINE_DAYS = 14
"""The baseline is the first naive Bayes that could be trained in the project's first days."""


def _training_needs(settings: Settings, calendar: Calendar, day: date) -> Needs:
    days = calendar.window(day, max(LONGEST_LOOK_BACK, settings.model.window_days))
    return Needs({"reservoirs": days}, ("model", "attributes", "seed"))


def _evaluation_needs(settings: Settings, calendar: Calendar, day: date) -> Needs:
    first = [one for one in calendar.days[:BASELINE_DAYS] if one < day]
    latest = calendar.before(day, STAND_IN_DAYS)
    return Needs(
        inputs={"landings": [day], STORED: sorted({*first, *latest})},
        facts={"first_days": list(map(str, first)), "latest_days": list(map(str, latest))},
    )


def _train(job: "Job") -> None:
    from pipeline.models.samples import read_coded
    from pipeline.models.training import read_window, train_day

    history = read_window(
        job.days("reservoirs"),
        lambda day: read_coded(job.files("reservoirs", [day])[0]),
        job.settings.model.window_days,
    )
    training = train_day(history, job.settings)
    job.write_json(STORED, training.learned.to_json())
    job.write("patterns", training.patterns)
    job.write("models", training.models)


def _evaluate(job: "Job") -> None:
    from pipeline.steps.evaluation import evaluate

    evaluate(job)


TRAINING = Step(
    "models",
    "model",
    (STORED, "patterns", "models"),
    _training_needs,
    _train,
    lasting=(STORED, "patterns", "models"),
)
EVALUATION = Step(
    "evaluation",
    "model",
    ("predictions", "metrics", "comparisons", "curves"),
    _evaluation_needs,
    _evaluate,
    bytes_per_request=150,
    lasting=("metrics", "comparisons", "curves"),
)
STEPS = (TRAINING, EVALUATION)
