"""A goal's models: find patterns and train at the end of a day, and judge on the next."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from typing import TYPE_CHECKING

from pipeline.engine.step import Calendar, Needs, Step
from pipeline.models.names import DRAWN, LABELLED_LANDINGS, SELECTED, STAND_IN_DAYS, STORED
from pipeline.settings import Settings
from pipeline.settings.model import LONGEST_WINDOW_DAYS, USUAL_WINDOW_DAYS

if TYPE_CHECKING:
    from pipeline.engine.job import Job


def _window_needs(daily: Sequence[str], same_day: Sequence[str] = ()) -> Callable[..., Needs]:
    def needs(settings: Settings, calendar: Calendar, day: date, goal: str) -> Needs:
        days = calendar.around(day, max(LONGEST_WINDOW_DAYS, settings.model.window_days) - 1)
        inputs = dict.fromkeys(daily, days) | {name: [day] for name in same_day}
        return Needs(inputs, ("model", "attributes", "seed"))

    return needs


def _evaluation_needs(settings: Settings, calendar: Calendar, day: date, goal: str) -> Needs:
    """The oldest days give the baseline, and the newest all other models."""
    earlier = calendar.around(day - timedelta(days=1), USUAL_WINDOW_DAYS - 1)
    models = sorted({*earlier[:STAND_IN_DAYS], *earlier[-STAND_IN_DAYS:]})
    today = (*LABELLED_LANDINGS, "reservoirs", "visit_moments")
    return Needs({name: [day] for name in today} | {STORED: models}, ("seed",))


def _draw(job: "Job") -> None:
    from pipeline.steps.model_jobs import draw_patterns

    draw_patterns(job)


def _select(job: "Job") -> None:
    from pipeline.steps.model_jobs import select_patterns

    select_patterns(job)


def _train(job: "Job") -> None:
    from pipeline.steps.model_jobs import train_models

    train_models(job)


def _evaluate(job: "Job") -> None:
    from pipeline.steps.model_jobs import evaluate_models

    evaluate_models(job)


DRAWING = Step(
    "draw_patterns", "model", (DRAWN,), _window_needs(["reservoirs"]), _draw, per_goal=True
)
SELECTION = Step(
    "select_patterns",
    "model",
    (SELECTED, "patterns"),
    _window_needs(["reservoirs"], [DRAWN]),
    _select,
    per_goal=True,
    lasting=("patterns",),
)
TRAINING = Step(
    "train_models",
    "model",
    (STORED, "models"),
    _window_needs(["reservoirs", "visit_moments"], [SELECTED, "patterns"]),
    _train,
    per_goal=True,
    lasting=(STORED, "models"),
)
EVALUATION = Step(
    "evaluate_models",
    "model",
    ("predictions", "metrics", "comparisons", "curves", "visit_metrics"),
    _evaluation_needs,
    _evaluate,
    bytes_per_request=150,
    per_goal=True,
    lasting=("metrics", "comparisons", "curves", "visit_metrics"),
)
STEPS = (DRAWING, SELECTION, TRAINING, EVALUATION)
