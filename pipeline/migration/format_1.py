"""From format 1 to format 2. A kill at any point is mended by the next command.

All that is new is written aside, and one write of format.json makes it count. Only then do the
old files go.
"""

import time

from pipeline.engine.release import release
from pipeline.migration.derived import carry_over, delete_old_files
from pipeline.migration.record import migrate_record, old_keys
from pipeline.steps.registry import plan
from pipeline.warehouse.ledger import INGEST_LOCK
from pipeline.warehouse.project import Project


def migrate(project: Project) -> None:
    store = project.store
    with store.lock(INGEST_LOCK):
        stored = project.stored_format()
        current = {"format_version": 2, "key_check": stored["key_check"]}
        if stored["format_version"] == 1:
            migrate_record(project)
            with store.lock():
                carry_over(project)
                project.write_format(stored := current | {"has_old_files": True})
        if stored.get("has_old_files"):
            with store.lock():
                delete_old_files(project)
                for key in old_keys(store):
                    store.delete(key)
            release(plan(project), at_once=True)
            # Local copies of the old files hold what the migration has cleaned away.
            project.write_format(current | {"copies_valid_from": time.time()})
