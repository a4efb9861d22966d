"""The steps, each after those that it reads. Their modules import nothing heavy until they run."""

from typing import TYPE_CHECKING

from pipeline.engine.step import Step
from pipeline.steps import landings, models, next_pages, reports, reservoirs, sessions, traffic
from pipeline.warehouse.contracts import table_names

if TYPE_CHECKING:
    from pipeline.engine.planner import Planner
    from pipeline.warehouse.project import Project

STEPS: tuple[Step, ...] = (
    *traffic.STEPS,
    *sessions.STEPS,
    *landings.STEPS,
    *reservoirs.STEPS,
    *models.STEPS,
    *next_pages.STEPS,
    *reports.STEPS,
)
STEP_BY_NAME = {step.name: step for step in STEPS}


def plan(project: "Project") -> "Planner":
    """A fresh look at the project's warehouse."""
    from pipeline.engine.planner import Planner

    return Planner(project)


def all_outputs(step: Step) -> tuple[str, ...]:
    checked = any(output in table_names() for output in step.outputs)
    return (*step.outputs, f"checks_{step.name}") if checked else step.outputs


PRODUCERS = {output: step.name for step in STEPS for output in all_outputs(step)}
LASTING = {output for step in STEPS for output in step.lasting}


def outlives_visitors(output: str) -> bool:
    return output in LASTING or output.startswith("checks_")
