"""The checks of a day against its recent days. The queries are in sql/quality/."""

from datetime import date, timedelta
from typing import TYPE_CHECKING

from pipeline.engine.step import Calendar, Needs, Step, start_microsecond
from pipeline.quality.results import Check
from pipeline.settings import Settings
from pipeline.settings.goals import CLICK

if TYPE_CHECKING:
    from pipeline.engine.job import Job
    from pipeline.quality.tracking import Lapse

LOOK_BACK_DAYS = 28
RECENT_DAYS, FEWEST_DAYS = 7, 3
SAMPLE_REQUESTS = 100_000
HOUR = 3600 * 10**6
LONGEST_DAY_HOURS = 25
SATURDAY = 5


def profile_needs(settings: Settings, calendar: Calendar, day: date) -> Needs:
    return Needs({"requests": [day], "sessions": [day], "landings": [day]}, ("timezone",))


def build_profile(job: "Job") -> None:
    sources = job.select("quality/sources", sample_requests=SAMPLE_REQUESTS)
    with job.lending(sources=sources):
        visitors = job.select(
            "quality/visitor_sample",
            last_visitor=max(sources["last_visitor"].to_pylist()),
            day_start=start_microsecond(job.day, job.settings),
        )
    job.write("visitor_sample", visitors)
    with job.lending(visitor_sample=visitors):
        job.write("profile", job.select("quality/profile", day=job.day))


def health_needs(settings: Settings, calendar: Calendar, day: date) -> Needs:
    hours = (calendar.newest_microsecond - start_microsecond(day, settings)) // HOUR
    return Needs(
        inputs={"visitor_sample": [day], "profile": calendar.around(day, LOOK_BACK_DAYS)},
        facts={"hours": min(hours, LONGEST_DAY_HOURS)},
    )


def check_health(job: "Job") -> None:
    import pandas as pd

    from pipeline.quality.default_checks import check_sites

    earlier = [day for day in job.days("profile") if day < job.day]
    alike = [day for day in earlier if day.weekday() == job.day.weekday()] or [
        day for day in earlier if (day.weekday() >= SATURDAY) == (job.day.weekday() >= SATURDAY)
    ]
    usual = []
    if len(earlier) >= FEWEST_DAYS:
        days = {"recent_days": earlier[-RECENT_DAYS:], "alike_days": alike}
        usual = job.select("quality/usual", hours=job.facts["hours"], **days).to_pylist()
    visitors = pd.read_parquet(*job.files("visitor_sample"), dtype_backend="numpy_nullable")
    job.checks += check_sites(visitors, usual, has_alike_days=bool(alike))


def goal_days_needs(settings: Settings, calendar: Calendar, day: date, goal: str) -> Needs:
    if goal == CLICK:
        return Needs({})
    inputs = {"outcomes": calendar.around(day, LOOK_BACK_DAYS), "landings": [day]}
    return Needs(inputs, ("timezone",))


def build_goal_day(job: "Job") -> None:
    import pyarrow as pa

    # A click needs no tracking but that of the pages, which `health` watches.
    lapse = None if job.goal == CLICK else _check_tracking(job)
    reason = pa.array([lapse and lapse.reason], pa.string())
    row = {"day": [job.day], "goal": [job.goal], "is_tracked": [not lapse], "reason": reason}
    job.write("goal_days", pa.table(row))


def _check_tracking(job: "Job") -> "Lapse | None":
    from pipeline.quality.tracking import Day, Hour, find_lapse

    days = {row["day"]: Day(**row) for row in job.select("quality/goal_counts").to_pylist()}
    today = days.pop(job.day, Day(job.day, 0, 0))
    day_end = start_microsecond(job.day + timedelta(days=1), job.settings)
    hours = job.select("quality/goal_hours", day=job.day, day_end=day_end).to_pylist()
    lapse = find_lapse(today, list(days.values()), [Hour(**row) for row in hours])
    detail = f"for the goal {job.goal}, {lapse.reason}" if lapse and lapse.warns else None
    name = f"the goal {job.goal} is tracked"
    job.checks.append(Check("outcomes", name, not detail, False, today.reached, detail))
    return lapse


STEPS = (
    Step(
        name="profile",
        stage="warehouse",
        outputs=("visitor_sample", "profile"),
        needs=profile_needs,
        build=build_profile,
        bytes_per_request=10,
        sql=("quality",),
        lasting=("profile",),
    ),
    Step(
        name="health",
        stage="warehouse",
        outputs=(),
        needs=health_needs,
        build=check_health,
        bytes_per_request=0,
        sql=("quality",),
        warns=True,
    ),
    Step(
        name="goal_days",
        stage="warehouse",
        outputs=("goal_days",),
        needs=goal_days_needs,
        build=build_goal_day,
        bytes_per_request=10,
        sql=("quality",),
        warns=True,
        lasting=("goal_days",),
        per_goal=True,
    ),
)
