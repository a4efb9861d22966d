"""Which reader fits a file, from its first lines and the source's settings."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NoReturn

from pipeline.delimited import find_layout
from pipeline.errors import DataError
from pipeline.ingest.discovery import LogFile, open_log
from pipeline.ingest.formats import access_logs, members, notes, times, wrappers
from pipeline.ingest.formats.columns import TARGETS
from pipeline.ingest.formats.csv_tables import LAYOUT_BYTES
from pipeline.ingest.formats.dialect import PLAIN
from pipeline.ingest.formats.layouts import layout_of
from pipeline.ingest.formats.nested import NestedReader
from pipeline.ingest.formats.reader import Lines, Reader, Verdict
from pipeline.ingest.formats.registry import TEXT_LOGS, recognisers
from pipeline.ingest.formats.sample import Sample
from pipeline.ingest.formats.tables import TableReader, require_requests
from pipeline.ingest.formats.wrappers import Reading
from pipeline.ingest.streams import LONGEST_LINE, as_utf8, count_lines, open_text
from pipeline.settings.sources import Source

PARQUET = b"PAR1"
JSON_DOCUMENT = r"\s*\[\s*\{|\s*\{\s*\n"
FEWEST_BLANK_LINES_TO_REFUSE = 200
NOT_TEXT = {
    b"PK\x03\x04": "is a zip archive or a spreadsheet. Unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "is a spreadsheet. Save it as CSV",
    b"\xff\xfe": 'is UTF-16 text. Set encoding = "utf-16" under [[sources]]',
    b"\xfe\xff": 'is UTF-16 text. Set encoding = "utf-16" under [[sources]]',
}


def detect(file: LogFile, head: bytes, source: Source) -> Reader | None:
    """None if the file holds nothing yet that could tell; DataError if it holds no requests."""
    sample = _sample(file, head)
    readings = wrappers.readings(sample)
    if (reader := _recognised(readings, source)) is None:
        has_lines = sample.lines or sample.text.count("\n") >= FEWEST_BLANK_LINES_TO_REFUSE
        is_text = not sample.parquet_paths and as_utf8(head)[1]
        is_document = re.match(JSON_DOCUMENT, sample.text)
        if is_text and not is_document and not ("\n" in sample.text and has_lines):
            return None
        _refuse(readings, source)
    date_order: str | None = source.date_order
    time_format = source.time_format or reader.time_format
    if not (date_order or time_format or sample.parquet_paths):
        date_order = _date_order(file, head, reader, source)
    return replace(
        reader,
        time_format=time_format,
        date_order=date_order,
        notes=tuple(_notes(file, head, reader, source)),
        identity=notes.identity_among(dict(reader.seen_columns())),
    )


def first_lines(file: LogFile, head: bytes, reader: Reader) -> Lines:
    """The accepted ones among the head's lines, or among a Parquet file's first rows."""
    if head.startswith(PARQUET) and isinstance(reader, NestedReader):
        with open_log(file.location) as stream:
            rows = next(reader.batches(stream), None)
        lines = Lines.judged(0, Verdict.SKIPPED) if rows is None else reader.read(rows, len(rows))
    else:
        block = as_utf8(head + b"\n")[0].split(b"\n", reader.head_lines)[-1] or b"\n"
        lines = reader.read(block, count_lines(block))
    return lines.take(lines.rows(Verdict.ACCEPTED))


def _notes(file: LogFile, head: bytes, reader: Reader, source: Source) -> Iterator[str]:
    fields = set(dict(reader.seen_columns()))
    yield from notes.on_columns(reader.seen_columns(), source)
    if source.cookie_name and fields & {"cookie", "cookie_header"}:
        yield from notes.on_cookie_name(first_lines(file, head, reader), source.cookie_name)
    names_are_known = source.page_view_events or reader.name == "ga4"
    if "event" in fields and fields & TARGETS and not names_are_known:
        yield from notes.on_page_views(first_lines(file, head, reader))


def _sample(file: LogFile, head: bytes) -> Sample:
    if head.startswith(PARQUET):
        with open_log(file.location) as stream:
            return Sample(parquet_paths=tuple(members.parquet_paths(stream)))
    for signature, fault in NOT_TEXT.items():
        if head.startswith(signature):
            raise DataError(fault)
    if head[257:262] == b"ustar":
        raise DataError("is a tar archive. Unpack it")
    if len(head) > LONGEST_LINE and b"\n" not in head:
        raise DataError(f"starts with a line of more than {LONGEST_LINE:,} bytes")
    return Sample(as_utf8(head)[0].decode())


def _recognised(readings: list[Reading], source: Source) -> Reader | None:
    """What looks like a wrapper may be a format's own first fields, so each reading is tried."""
    faults = []
    for reading in readings:
        try:
            found = (recognise(reading.sample, source) for recognise in recognisers(source))
            reader = next(filter(None, found), None)
        except DataError as fault:
            if reading.is_surely_wrapped and not reading.has_only_messages:
                raise
            faults.append(fault)
            continue
        if reader and source.where and not isinstance(reader, TableReader):
            raise DataError(
                "is a text log, but the source has `where`, which only tables and JSON can meet. "
                "Take it out, and leave requests out with pages.exclude or bots.networks"
            )
        # What seems to wrap a table's rows is its first column.
        if reader and not (reading.wrappers and reader.head_lines):
            return reading.around(reader)
    innermost = max(readings, key=lambda reading: len(reading.wrappers))
    if innermost.has_only_messages:
        # A server that has just started.
        return innermost.around(access_logs.stock_reader(source))
    if layout := innermost.wrappers and layout_of(innermost.sample.lines):
        raise access_logs.doubt_about(layout, source)
    if faults:
        raise faults[0]
    return None


def _refuse(readings: list[Reading], source: Source) -> NoReturn:
    """With the likeliest cause."""
    sample = readings[-1].sample
    if re.search(r"\thttp\.log\.access\S*\t", sample.text):
        raise DataError("is Caddy's console format. Set `format json` in its log directive")
    if re.match(JSON_DOCUMENT, sample.text):
        raise DataError("is one JSON document. Write it as JSON Lines, one object a line")
    if layout := layout_of(sample.lines):
        raise access_logs.doubt_about(layout, source)
    if source.log_format:
        raise DataError("has no line that matches the source's log_format")
    table = find_layout(sample.text[:LAYOUT_BYTES])
    if table and len(table.names) > 1 and source.format in ("auto", "table"):
        require_requests(table.names, source, PLAIN)
    expected = "any known format" if source.format == "auto" else f"the format {source.format}"
    raise DataError(
        f"is not a log or table in {expected}. If it is a log, paste the server's log_format "
        "under [[sources]]; if not, leave it out of the paths"
    )


def _date_order(file: LogFile, head: bytes, reader: Reader, source: Source) -> str | None:
    """Whether dates like 03/04/2026 start with the day, as told by any such date in the file."""
    if reader.name in TEXT_LOGS or not re.search(times.NUMERIC_DATE.encode(), head):
        return None
    ambiguous: list[str] = []
    with open_text(file, source.encoding) as text:
        text.skip_lines(reader.head_lines)
        for block, count in text.blocks_to_the_end():
            dates = times.numeric_dates(reader.read(as_utf8(block)[0], count))
            orders = [times.order_of(date) for date in dates]
            if "dmy" in orders or "mdy" in orders or not dates:
                lead = orders.count("dmy") - orders.count("mdy")
                return "dmy" if lead > 0 else "mdy" if lead < 0 else None
            ambiguous += [date for date in dates if times.order_of(date) != "either"]
    if not ambiguous:
        return None
    raise DataError(
        f"has dates like {ambiguous[0]}, which may start with the day or with the month. "
        'Set date_order = "dmy" or "mdy" under [[sources]]'
    )
