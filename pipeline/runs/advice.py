"""Settings that match nothing in the data, and so are probably mistyped."""

from collections.abc import Iterator

from pipeline.runs.opening import connect
from pipeline.warehouse.project import Project


def advice_on(project: Project) -> Iterator[str]:
    settings = project.settings
    if not (settings.goals or settings.model.ignore):
        return
    from pipeline.attributes.choice import unmatched_ignores
    from pipeline.steps.goal_advice import goal_advice

    with connect(project) as database:
        yield from goal_advice(database, settings)
        yield from unmatched_ignores(settings, database.table("landings").columns)
