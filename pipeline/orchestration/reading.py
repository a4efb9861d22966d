"""The bodies of the ingest's tasks. They pass descriptions of files, never their lines.

The descriptions travel as JSON text, because Airflow's database refuses some file names.
"""

import json
import logging
from collections.abc import Sequence

from airflow.sdk import PokeReturnValue

from pipeline.orchestration.context import current_work
from pipeline.orchestration.mapping import and_more, share_out

CLAIM = "ingest"

log = logging.getLogger(__name__)


def find_logs() -> PokeReturnValue:
    """Lists the files with new lines, small ones in batches. Waits if another run is on them."""
    from pipeline.ingest.intake import plan_ingest
    from pipeline.runs.tidying import tidy

    with current_work() as work:
        batches, summary = plan_ingest(work.project)
        if batches and not work.claims.take([CLAIM]):
            log.info("Waiting for another run to read the new logs.")
            return PokeReturnValue(is_done=False)
        # These errors failed the run that first met them.
        for message in (*summary.errors, *summary.notes):
            log.warning("%s", message)
        tidy(work.project)
    named = [(and_more([file["name"] for file in batch]), json.dumps(batch)) for batch in batches]
    return PokeReturnValue(is_done=True, xcom_value=share_out(named))


def read_logs(name: str, items: Sequence[str]) -> list[str]:
    """Parses files into Parquet parts, which count only once they are committed."""
    from pipeline.ingest.intake import parse_batch

    log.info("Reading %s.", name)
    with current_work() as work:
        return [json.dumps(parse_batch(work.project, json.loads(batch))) for batch in items]


def commit_logs(shares: Sequence[Sequence[str]]) -> list[str]:
    """Adds the parts to the ledger. Gives the files that could not be read, for `check_day`."""
    from pipeline.ingest.intake import commit_batch
    from pipeline.ingest.summary import IngestSummary

    summary = IngestSummary()
    with current_work() as work:
        for parsed in (parsed for share in shares for parsed in share):
            summary.add(commit_batch(work.project, json.loads(parsed)))
        work.claims.release(CLAIM)
    log.info("%d lines accepted, %d rejected.", summary.accepted, summary.rejected)
    for message in (*summary.errors, *summary.notes):
        log.warning("%s", message)
    return summary.errors
