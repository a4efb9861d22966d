"""Comparing all that two projects hold."""

import json

import pipeline
from pipeline.warehouse.contracts import table_names

# They name the log files, whose folders differ.
NAMING_FILES = {"files": "file", "rejects": "file"}


def assert_same_tables(site, reference):
    with pipeline.connect(site.folder) as ours, pipeline.connect(reference.folder) as theirs:
        for table in table_names():
            left_out = NAMING_FILES.get(table, "")
            query = f"select columns(lambda name: name != '{left_out}') from {table} order by all"
            found, wanted = (side.sql(query).to_arrow_table() for side in (ours, theirs))
            assert found.equals(wanted), f"{table} differs"
        for table in ("landings", "predictions", "metrics"):
            assert ours.sql(f"from {table}").limit(1).fetchall(), f"{table} is empty"
    assert site.json("status") == reference.json("status")
    assert _reports(site) == _reports(reference)


def _reports(site):
    store = site.project.reports
    names = [name for name in store.keys("") if not name.startswith(".")]
    assert "index.html" in names
    return {name: name.endswith(".json") and json.loads(store.read(name)) for name in names}
