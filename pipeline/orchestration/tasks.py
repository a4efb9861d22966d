"""The bodies of the tasks that build days. They pass days and shard numbers, never data."""

import logging
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from airflow.sdk import PokeReturnValue, get_current_context
from airflow.sdk.exceptions import AirflowSkipException

from pipeline.engine.step import Stage
from pipeline.errors import DataError
from pipeline.orchestration.context import current_work
from pipeline.orchestration.mapping import Share, most_mapped_tasks, share_out
from pipeline.orchestration.phases import Phase

if TYPE_CHECKING:
    from pipeline.orchestration.work import Work

log = logging.getLogger(__name__)


def advance(phase: Phase) -> Callable[[Sequence[Share] | None], PokeReturnValue]:
    """The task's result is what the next task is mapped over: shards, or runs to start."""

    def advance_phase(shares: Sequence[Share] | None) -> PokeReturnValue:
        from pipeline.orchestration.work import Piece

        built = [Piece(*piece) for share in shares or () for piece in share["items"]]
        with current_work() as work:
            if not work.advance(phase, built):
                return PokeReturnValue(is_done=False)
            if phase.split:
                pieces = [(str(piece), list(piece)) for piece in work.split(phase)]
                return PokeReturnValue(is_done=True, xcom_value=share_out(pieces))
            if phase.stage == "warehouse":
                return PokeReturnValue(is_done=True, xcom_value=_runs_to_start(work))
            _conclude(work, phase.stage)
            return PokeReturnValue(is_done=True)

    return advance_phase


def build_shards(step: str, name: str, items: Sequence[Any]) -> None:
    """Builds one range of visitors of one day, for the next task to merge."""
    from pipeline.orchestration.work import Piece

    with current_work() as work:
        work.build_pieces(step, [Piece(*piece) for piece in items])
    log.info("Done with %s of %s.", step, name)


def check_day(unreadable_logs: Sequence[str] | None) -> None:
    """Fails if a check failed, a log is unreadable or a source is silent. Skips a missing day."""
    from pipeline.orchestration.alerts import failures_of_day, silent_sources, untold_failures
    from pipeline.steps.registry import plan

    context = get_current_context()
    with current_work() as work:
        work.wrap_up()
        planner = plan(work.project)
        count = planner.request_count(work.day)
        summary = f"{work.day}: {count:,} requests." if count else _missing(work)
        context["ti"].update_dagrun_note(summary)
        reasons = [*failures_of_day(planner, work.day, "warehouse"), *(unreadable_logs or ())]
        if context["dag_run"].run_type == "scheduled":
            reasons += silent_sources(work.project, datetime.now(UTC))
        if reasons := reasons + untold_failures(planner):
            raise DataError("\n".join(dict.fromkeys(reasons)))
    if not count:
        raise AirflowSkipException(summary)
    log.info("%s", summary)


def _runs_to_start(work: "Work") -> list[dict[str, str]]:
    """Days beyond what Airflow will map are left for the next run."""
    runs = work.hand_overs()[: most_mapped_tasks()]
    return [{"trigger_dag_id": run.dag_id, "trigger_run_id": run.run_id} for run in runs]


def _conclude(work: "Work", stage: Stage) -> None:
    from pipeline.orchestration.alerts import failures_of_day
    from pipeline.steps.registry import plan

    planner = plan(work.project)
    if not planner.request_count(work.day):
        raise AirflowSkipException(_missing(work))
    reasons = failures_of_day(planner, work.day, stage)
    if reasons or stage == "report":
        work.wrap_up()
    if reasons:
        raise DataError("\n".join(reasons))


def _missing(work: "Work") -> str:
    return f"{work.day} is missing: no logs."
