"""The next-page branch: count each day, merge the window into models, judge them a day later."""

from datetime import date
from typing import TYPE_CHECKING

from pipeline.engine.step import Calendar, Needs, Step
from pipeline.settings import Settings

if TYPE_CHECKING:
    from pipeline.engine.job import Job

LINKS = "next_page_links"
COUNTED = ("next_page_counts", "next_page_moves", "next_page_uses")


def kept_parameters(settings: Settings) -> list[str]:
    return sorted({name for source in settings.sources for name in source.keep_parameters})


def _counts_need(settings: Settings, calendar: Calendar, day: date) -> Needs:
    inputs = {name: [day] for name in ("requests", "sessions", "actions")}
    facts = {"fewest_visitors": settings.privacy.fewest_visitors}
    return Needs(inputs, ["next_page", "pages"], facts)


def _models_need(settings: Settings, calendar: Calendar, day: date) -> Needs:
    window = calendar.window(day, settings.next_page.window_days)
    facts = {
        "fewest_visitors": settings.privacy.fewest_visitors,
        "kept_parameters": kept_parameters(settings),
    }
    return Needs(dict.fromkeys(COUNTED, window), ["next_page"], facts)


def _metrics_need(settings: Settings, calendar: Calendar, day: date) -> Needs:
    # More than one, in case the day before failed its checks.
    return Needs({"next_page_counts": [day], "next_page_models": calendar.before(day, 3)})


def _count(job: "Job") -> None:
    from pipeline.steps.next_page_jobs import count_day
    from pipeline.steps.next_page_links import count_moves

    count_day(job)
    count_moves(job)


def _train(job: "Job") -> None:
    from pipeline.steps.next_page_jobs import train
    from pipeline.steps.next_page_links import choose_links

    train(job)
    choose_links(job)


def _judge(job: "Job") -> None:
    from pipeline.steps.next_page_jobs import judge

    judge(job)


COUNTS = Step(
    "next_page_counts",
    "model",
    (*COUNTED, "next_page_paths", "next_page_exits"),
    _counts_need,
    _count,
    bytes_per_request=150,
    sql=("next_page",),
    lasting=("next_page_paths", "next_page_exits"),
)
MODELS = Step(
    "next_page_models",
    "model",
    ("next_page_models", "next_page_rules", LINKS),
    _models_need,
    _train,
    sql=("next_page",),
    lasting=("next_page_rules",),
)
METRICS = Step(
    "next_page_metrics",
    "model",
    ("next_page_metrics",),
    _metrics_need,
    _judge,
    lasting=("next_page_metrics",),
)
STEPS = (COUNTS, MODELS, METRICS)
