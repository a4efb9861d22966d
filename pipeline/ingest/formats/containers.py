"""Named columns, be they in a W3C log, JSON Lines, Parquet or CSV."""

from collections.abc import Callable

from pipeline.ingest.formats.csv_tables import csv_reader, find_header
from pipeline.ingest.formats.dialect import Dialect
from pipeline.ingest.formats.nested import nested_reader
from pipeline.ingest.formats.reader import Reader
from pipeline.ingest.formats.sample import Sample
from pipeline.ingest.formats.w3c import w3c_reader
from pipeline.settings.sources import Source


def in_any_container(dialect: Dialect) -> Callable[[Sample, Source], Reader | None]:
    def recognise(sample: Sample, source: Source) -> Reader | None:
        if source.format != dialect.name and not dialect.is_in(sample):
            return None
        if sample.directive:
            is_tabbed = "\t" in "".join(sample.lines[:1])
            return w3c_reader(sample.directive, source, dialect, is_tabbed)
        if sample.paths:
            return nested_reader(sample, source, dialect)
        layout = find_header(sample.text, source, dialect) if "\n" in sample.text else None
        return csv_reader(layout, source, dialect) if layout else None

    return recognise
