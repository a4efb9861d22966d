"""The bodies of the tasks that build days. They pass days and shard numbers, never data."""

import logging
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from airflow.sdk import PokeReturnValue, get_current_context
from airflow.sdk.exceptions import AirflowSkipException

from pipeline.engine.step import Stage
from pipeline.errors import DataError
from pipeline.orchestration.context import current_work, start_run, write_note
from pipeline.orchestration.mapping import Share, and_more, share_out
from pipeline.orchestration.phases import steps_of
from pipeline.orchestration.turns import end_turn, take_turn

if TYPE_CHECKING:
    from pipeline.orchestration.work import Work

log = logging.getLogger(__name__)


def build(steps: Sequence[str], goal: str = "", split: str | None = None) -> list[Share] | None:
    """Gives the shards of the step `split`, for the next task to be mapped over."""
    with current_work() as work:
        work.build(steps, goal)
        shares = work.split(split) if split else None
    if shares is None:
        return None
    return share_out([(and_more(list(map(str, own))), list(map(list, own))) for own in shares])


def build_shards(name: str, items: Sequence[Any]) -> None:
    """Builds a range of a day's visitors, or a few small days, for the next task to merge."""
    from pipeline.orchestration.work import Piece

    with current_work() as work:
        work.build_pieces([Piece(*piece) for pieces in items for piece in pieces])
    log.info("Done with %s.", name)


def list_goals() -> PokeReturnValue:
    """Waits for this run's turn, and lists the goals."""
    with current_work() as work:
        return PokeReturnValue(has_turn(work), work.project.settings.goal_names)


def check_day() -> None:
    """Does what other tasks left, and starts the models. Red while the day or a log is at fault."""
    from pipeline.ingest.intake import ingest
    from pipeline.orchestration.alerts import silent_sources
    from pipeline.runs.advice import advice_on
    from pipeline.steps.registry import plan

    with current_work() as work:
        reasons = ingest(work.project).errors + _finish(work, "warehouse")
        if get_current_context()["dag_run"].run_type == "scheduled":
            reasons += silent_sources(work.project, datetime.now(UTC))
        _raise_any(reasons)
        for advice in advice_on(work.project):
            log.warning("%s", advice)
        count = plan(work.project).request_count(work.day)
    summary = f"{work.day}: {count:,} requests." if count else f"{work.day} is missing: no logs."
    write_note(summary)
    if not count:
        raise AirflowSkipException(summary)
    log.info("%s", summary)


def hand_over() -> None:
    """Does what other tasks left, and starts the reports. Red if a day has failed."""
    with current_work() as work:
        _raise_any(_finish(work, "model"))
    write_note(f"The models are built up to {work.day}.")


def build_report() -> PokeReturnValue:
    """Waits for this run's turn, and writes the reports, their index and the catalogue."""
    with current_work() as work:
        if not has_turn(work):
            return PokeReturnValue(is_done=False)
        _raise_any(_finish(work, "report"))
    write_note(f"The reports are written up to {work.day}.")
    return PokeReturnValue(is_done=True)


def has_turn(work: "Work") -> bool:
    if not (is_taken := take_turn(work.project.store, work.run, work.runs)):
        log.info("Waiting for another run to finish.")
    return is_taken


def _finish(work: "Work", stage: Stage) -> list[str]:
    """The days that did not fail go on to the next DAG all the same."""
    reasons = []
    try:
        work.build([step.name for step in steps_of(stage)])
    except DataError as error:
        reasons.append(str(error))
    work.wrap_up()
    end_turn(work.project.store, work.run)
    if run := work.next_run(stage):
        start_run(run, work.project.settings.zone)
    return reasons


def _raise_any(reasons: Sequence[str]) -> None:
    if reasons:
        raise DataError("\n".join(dict.fromkeys(reasons)))
