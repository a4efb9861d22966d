"""Comparing all that two projects hold."""

import json

import pipeline
from pipeline.warehouse.contracts import table_names

# These follow from where the log files are, which differs between the projects.
COMPARED = "columns(lambda name: name not in ('file', 'stretch_id'))"


def assert_same_tables(site, reference):
    with pipeline.connect(site.folder) as ours, pipeline.connect(reference.folder) as theirs:
        for table in table_names():
            query = f"select {COMPARED} from {table} order by all"
            found, wanted = (side.sql(query).to_arrow_table() for side in (ours, theirs))
            assert found.equals(wanted), f"{table} differs"
        for table in ("landings", "predictions", "metrics"):
            assert ours.sql(f"from {table}").limit(1).fetchall(), f"{table} is empty"
    assert site.json("status") == reference.json("status")
    assert _reports(site) == _reports(reference)


def _reports(site):
    store = site.project.reports
    names = store.names()
    assert "index.html" in names
    return {name: name.endswith(".json") and json.loads(store.read(name)) for name in names}
