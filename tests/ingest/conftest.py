import pyarrow.parquet as pq
import pytest

from pipeline.ingest import forgetting
from pipeline.ingest.intake import ingest, read_requests
from pipeline.ingest.upkeep import tended_ledger
from pipeline.warehouse.ledger import read_ledger
from tests.support import Site


class Intake(Site):
    """A project whose record is read straight from the parts that the ledger lists."""

    def ingest(self, **options):
        summary = ingest(self.project, **options)
        stretches = self.ledger.stretches
        assert all(s.lines == s.accepted + s.rejected + s.skipped for s in stretches)
        assert sum(s.rejected for s in stretches) == len(self.stored("reason", table="rejects"))
        if not options.get("repair") and not len(self.ledger.expired):
            assert sum(s.accepted for s in stretches) == len(self.stored("page"))
        return summary

    def forget(self, name, **options):
        project = self.project
        with tended_ledger(project) as ledger:
            choice = forgetting.choose(project, ledger, [f"logs/{name}"], **options)
            return forgetting.forget(project, ledger, choice)

    @property
    def ledger(self):
        return read_ledger(self.project.store)

    def stored(self, *columns, table="requests"):
        order = ["occurred_at", "position"] if table == "requests" else ["file", "line_number"]
        store, rows = self.project.store, []
        for part in self.ledger.parts:
            if part.table_name == table and store.stamp(part.key):
                rows += pq.ParquetFile(store.fetch(part.key)).read().to_pylist()
        rows.sort(key=lambda row: [row[name] for name in order])
        values = [tuple(row[name] for name in columns) for row in rows]
        return values if len(columns) > 1 else [value for (value,) in values]

    def read(self, *lines, source="", settings="", name="a.log"):
        self.configure(settings, source)
        return read_requests(self.project, self.write(name, *lines))[0]


@pytest.fixture
def site(tmp_path):
    return Intake(tmp_path / "site")
