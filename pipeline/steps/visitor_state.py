"""The visitors' history as of the newest day, for scoring their next landing."""

from datetime import date
from typing import TYPE_CHECKING

from pipeline.engine.step import Calendar, Needs, Step
from pipeline.settings import Settings
from pipeline.steps.landings import OWN_DOMAINS

if TYPE_CHECKING:
    from pipeline.engine.job import Job

STATE = "visitor_state.bin"


def occurs(calendar: Calendar, day: date) -> bool:
    """On the day before the newest, since logs often end with a few hours of the next day."""
    return day == calendar.around(calendar.days[-1], 1)[0]


def needs(settings: Settings, calendar: Calendar, day: date) -> Needs:
    newest = calendar.days[-1]
    # The task's own day is among them, so there are visits to query even if the newest failed.
    within_reach = calendar.around(newest, max(1, settings.attributes.history_days))
    days = [one for one in within_reach if one not in calendar.expired]
    inputs = {"visits": days, OWN_DOMAINS: [day]} | ({"outcomes": days} if settings.goals else {})
    return Needs(inputs, ("attributes",), {"newest": str(newest), "goals": list(settings.goals)})


def build(job: "Job") -> None:
    from pipeline.steps.visitor_profiles import write_visitor_state

    write_visitor_state(job, job.path(STATE), job.read_json(OWN_DOMAINS, job.day))


STEPS = (
    Step(
        name="visitor_state",
        stage="model",
        outputs=(STATE,),
        needs=needs,
        build=build,
        bytes_per_request=200,
        sql=("features", "serving"),
        occurs=occurs,
    ),
)
