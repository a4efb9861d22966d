"""The steps, each after those that it reads. Their modules import nothing heavy until they run."""

from pipeline.engine.graph import Graph
from pipeline.engine.planner import Planner
from pipeline.engine.step import Step
from pipeline.steps import landings, models, next_pages, reports, reservoirs, sessions, traffic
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
GRAPH = Graph(STEPS)
STEP_BY_NAME = GRAPH.steps


def plan(project: Project) -> Planner:
    """A new look at the project's warehouse."""
    return Planner(project, GRAPH)
