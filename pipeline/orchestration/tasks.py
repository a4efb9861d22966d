"""The bodies of the tasks. They pass names, days and paths, and never data."""

import logging
from collections.abc import Callable, Sequence
from math import ceil
from typing import TYPE_CHECKING, Any, TypeVar

from airflow.sdk import PokeReturnValue, conf, get_current_context
from airflow.sdk.exceptions import AirflowSkipException

from pipeline.errors import DataError
from pipeline.orchestration.context import current_work
from pipeline.orchestration.phases import Phase

if TYPE_CHECKING:
    from pipeline.orchestration.work import Work

Item = TypeVar("Item")
Batch = dict[str, Any]
"""The arguments of one mapped task."""

log = logging.getLogger(__name__)


def find_logs() -> PokeReturnValue:
    """Lists the files with new lines. Waits if another run is reading them."""
    with current_work() as work:
        from pipeline.ingest.intake import ingest
        from pipeline.steps.tidying import tidy

        if not work.claims.take(["ingest"]):
            return PokeReturnValue(is_done=False)
        ingest(work.project)
        tidy(work.project)
        work.claims.release()
        return PokeReturnValue(is_done=True, xcom_value=[])


def read_logs(name: str, items: list[Any]) -> None:
    """Parses a file into Parquet parts, which count once they are committed."""


def commit_logs(read: Any) -> None:
    """Adds the parts to the ledger, in one atomic write."""


def advance(phase: Phase) -> Callable[[Sequence[Batch] | None], PokeReturnValue]:
    def advance_phase(batches: Sequence[Batch] | None) -> PokeReturnValue:
        from pipeline.orchestration.work import Piece

        merged = [Piece(*piece) for batch in batches or () for piece in batch["items"]]
        with current_work() as work:
            if not work.advance(phase, merged):
                return PokeReturnValue(is_done=False)
            if phase.split:
                pieces = work.split(phase)
                return PokeReturnValue(True, _batches({str(p): list(p) for p in pieces}))
            return PokeReturnValue(True, _end_stage(work, phase))

    return advance_phase


def build_shards(step: str, name: str, items: list[Any]) -> None:
    """Builds one range of visitors of one day, for the next task to merge."""
    from pipeline.orchestration.work import Piece

    with current_work() as work:
        work.build_pieces(step, [Piece(*piece) for piece in items])


def check_day() -> None:
    """Fails, with the reasons, if a check failed or logs are amiss. Skipped on a missing day."""
    from pipeline.orchestration.alerts import failures_of_day, untold_failures
    from pipeline.steps.planner import Planner

    with current_work() as work:
        planner = Planner(work.project)
        reasons = [*failures_of_day(planner, work.day, "warehouse"), *untold_failures(planner)]
        count = planner.request_count(work.day)
        summary = (
            f"{work.day}: {count:,} requests." if count else f"{work.day} is missing: no logs."
        )
        work.wrap_up(new_columns=True)
        get_current_context()["ti"].update_dagrun_note(summary)
        if reasons:
            raise DataError("\n".join(dict.fromkeys(reasons)))
        if not count:
            raise AirflowSkipException(summary)
        log.info(summary)


def _end_stage(work: "Work", phase: Phase) -> list[Batch]:
    from pipeline.orchestration.alerts import failures_of_day
    from pipeline.steps.planner import Planner

    if phase.stage == "warehouse":
        runs = work.hand_overs()[: conf.getint("core", "max_map_length")]
        return [{"trigger_dag_id": run.dag_id, "trigger_run_id": run.run_id} for run in runs]
    planner = Planner(work.project)
    reasons = failures_of_day(planner, work.day, phase.stage)
    if reasons or phase.stage == "report":
        work.wrap_up()
    if reasons:
        raise DataError("\n".join(reasons))
    if work.day not in planner.calendar.days:
        raise AirflowSkipException(f"{work.day} is missing: no logs.")
    return []


def _batches(named: dict[str, Any]) -> list[Batch]:
    """One item a task, unless there are more than Airflow will map."""
    names = list(named)
    size = max(1, ceil(len(names) / conf.getint("core", "max_map_length")))
    groups = [names[start : start + size] for start in range(0, len(names), size)]
    return [
        {
            "name": group[0] + f" and {len(group) - 1} more" * (len(group) > 1),
            "items": [named[name] for name in group],
        }
        for group in groups
    ]
