"""The bodies of the ingest's tasks. They pass descriptions of files, never their lines.

The descriptions travel as JSON text, because Airflow's database refuses some file names.
"""

import json
import logging
from collections.abc import Sequence

from airflow.sdk import PokeReturnValue
from airflow.sdk.exceptions import AirflowSkipException

from pipeline.orchestration.context import current_work, skip_downstream
from pipeline.orchestration.mapping import and_more, share_out
from pipeline.orchestration.phases import steps_of
from pipeline.orchestration.tasks import has_turn

log = logging.getLogger(__name__)


def find_logs() -> PokeReturnValue:
    """Waits for this run's turn, and lists the files with new lines, small ones in batches."""
    from pipeline.ingest.intake import plan_ingest
    from pipeline.runs.tidying import tidy

    with current_work() as work:
        tidy(work.project)
        batches, summary = plan_ingest(work.project)
        for message in (*summary.errors, *summary.notes):
            log.warning("%s", message)
        has_work = bool(batches or work.due([step.name for step in steps_of("warehouse")]))
        if has_work and not has_turn(work):
            return PokeReturnValue(is_done=False)
    if not has_work:
        skip_downstream()
        raise AirflowSkipException("There is nothing to read or to build.")
    named = [(and_more([file["name"] for file in batch]), json.dumps(batch)) for batch in batches]
    return PokeReturnValue(is_done=True, xcom_value=share_out(named))


def read_logs(name: str, items: Sequence[str]) -> list[str]:
    """Parses files into Parquet parts, which count only once they are committed."""
    from pipeline.ingest.intake import parse_batch

    log.info("Reading %s.", name)
    with current_work() as work:
        return [json.dumps(parse_batch(work.project, json.loads(batch))) for batch in items]


def commit_logs(shares: Sequence[Sequence[str]]) -> None:
    """Adds the parts to the ledger. A file that is refused fails `check_day`."""
    from pipeline.ingest.intake import commit_batch
    from pipeline.ingest.summary import IngestSummary

    summary = IngestSummary()
    with current_work() as work:
        for parsed in (parsed for share in shares for parsed in share):
            summary.add(commit_batch(work.project, json.loads(parsed)))
    log.info("%d lines accepted, %d rejected.", summary.accepted, summary.rejected)
    for message in (*summary.errors, *summary.notes):
        log.warning("%s", message)
