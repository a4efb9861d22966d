"""The steps, each after those that it reads. Their modules import nothing heavy until they run."""

from typing import TYPE_CHECKING

from pipeline.engine.graph import Graph
from pipeline.engine.step import Step
from pipeline.steps import (
    goal_history,
    health,
    landings,
    models,
    next_pages,
    reports,
    reservoirs,
    sessions,
    traffic,
    visitor_state,
)

if TYPE_CHECKING:
    from pipeline.engine.planner import Planner
    from pipeline.warehouse.project import Project

STEPS: tuple[Step, ...] = (
    *traffic.STEPS,
    *sessions.STEPS,
    *landings.STEPS,
    *goal_history.STEPS,
    *health.STEPS,
    *visitor_state.STEPS,
    *reservoirs.STEPS,
    *models.STEPS,
    *next_pages.STEPS,
    *reports.STEPS,
)
GRAPH = Graph(STEPS)


def plan(project: "Project") -> "Planner":
    """A new look at the project's warehouse."""
    from pipeline.engine.planner import Planner

    return Planner(project, GRAPH)
