import polars as pl
import pytest

from pipeline.ingest.discovery import log_at
from pipeline.ingest.formats import times
from pipeline.ingest.formats.detection import detect
from pipeline.ingest.formats.reader import Verdict
from pipeline.settings.sources import Source


@pytest.fixture
def read(tmp_path):
    """Lines or a Parquet table in; out, the accepted rows' fields, and a verdict on each line."""

    def fields(*lines, **settings):
        path = tmp_path / "a.log"
        if is_parquet := isinstance(lines[0], pl.DataFrame):
            lines[0].write_parquet(path)
        else:
            path.write_text("".join(line.rstrip("\n") + "\n" for line in lines), encoding="utf-8")
        content = path.read_bytes()
        reader = detect(log_at(path), content, Source(**settings))
        if is_parquet:
            with path.open("rb") as file:
                [block] = reader.batches(file)
            found = reader.read(block, len(block))
        else:
            block = content.split(b"\n", reader.head_lines)[-1]
            found = reader.read(block, block.count(b"\n"))
        return Fields(reader, found)

    return fields


class Fields:
    def __init__(self, reader, lines):
        self.reader, self.verdicts = reader, [Verdict(each) for each in lines.verdicts]
        self._lines = lines.take(lines.rows(Verdict.ACCEPTED))

    def __getitem__(self, names):
        if isinstance(names, str):
            return self._lines[names].dense().to_list()
        return list(zip(*(self[name] for name in names), strict=True))

    def times(self, zone="UTC"):
        """As UTC, for a project in that time zone."""
        spelled = times.spelled_times(self._lines).dense()
        instants = times.microseconds(spelled, self.reader, zone).cast(pl.Datetime("us"))
        return instants.dt.strftime("%F %T%.f").to_list()
