"""The steps, each after those that it reads. Their modules import nothing heavy until they run."""

from pipeline.steps import landings, models, next_pages, reports, sessions, traffic
from pipeline.steps.step import Step
from pipeline.warehouse.contracts import table_names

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
STEP_BY_NAME = {step.name: step for step in STEPS}


def all_outputs(step: Step) -> tuple[str, ...]:
    checked = any(output in table_names() for output in step.outputs)
    return (*step.outputs, f"checks_{step.name}") if checked else step.outputs


PRODUCERS = {output: step.name for step in STEPS for output in all_outputs(step)}
