"""A digest of all that defines a step's results, apart from its inputs and its own settings."""

import json
from functools import cache

import xxhash

from pipeline.engine.graph import checked_tables
from pipeline.engine.step import Step
from pipeline.resources import contract_text, queries_in, query
from pipeline.settings import Settings
from pipeline.warehouse.database import unstored_views

SHARED_SQL = ("macros", "staging")
"""Any query may use these."""


def definition_of(step: Step, settings: Settings) -> str:
    tables = checked_tables(step)
    checks = [check.model_dump(mode="json") for check in settings.checks if check.table in tables]
    folders = (*step.sql, *SHARED_SQL) if step.sql else ()
    files = _digest_of_files(folders, tuple(checked_tables(step)))
    return f"{step.revision} {files} {json.dumps(checks, sort_keys=True)}"


@cache
def _digest_of_files(folders: tuple[str, ...], tables: tuple[str, ...]) -> str:
    texts = [query(name) for folder in folders for name in queries_in(folder)]
    texts += [contract_text(table) + unstored_views().get(table, "") for table in tables]
    return xxhash.xxh3_128_hexdigest("\0".join(texts).encode())
