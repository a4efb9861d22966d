"""The steps, each after those that it reads. Their modules import nothing heavy until they run."""

from pipeline.steps import landings, models, next_pages, reports, sessions, traffic
from pipeline.steps.step import Step

STEPS: tuple[Step, ...] = (
    traffic.STEP,
    sessions.STEP,
    landings.STEP,
    models.TRAINING,
    models.EVALUATION,
    next_pages.COUNTS,
    next_pages.MODELS,
    next_pages.METRICS,
    reports.SUMMARY,
    reports.REPORT,
)
