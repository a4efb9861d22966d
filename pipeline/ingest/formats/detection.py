"""Which reader fits a file, from its first lines and the source's settings."""

import re
from dataclasses import replace
from functools import lru_cache

import polars as pl

from pipeline.delimited import find_layout
from pipeline.errors import DataError
from pipeline.ingest.discovery import LogFile, open_log
from pipeline.ingest.formats import log_formats, members, nested, times
from pipeline.ingest.formats.csv_tables import LAYOUT_BYTES, csv_reader, find_header
from pipeline.ingest.formats.ga4 import ga4_reader, is_ga4
from pipeline.ingest.formats.reader import Reader
from pipeline.ingest.formats.templates import TemplateReader
from pipeline.ingest.formats.w3c import first_directive, w3c_reader
from pipeline.ingest.streams import LONGEST_LINE, as_utf8, open_text
from pipeline.settings.sources import Source

PARQUET = b"PAR1"
SAMPLE_LINES = 200
LONGEST_SAMPLE_LINE = 1 << 14
NOT_TEXT = {
    b"PK\x03\x04": "is a zip archive or a spreadsheet. Unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "is a spreadsheet. Save it as CSV",
    b"\xff\xfe": 'is UTF-16 text. Set encoding = "utf-16" under [[sources]]',
    b"\xfe\xff": 'is UTF-16 text. Set encoding = "utf-16" under [[sources]]',
}


def detect(file: LogFile, head: bytes, source: Source) -> Reader | None:
    """None if the file holds nothing yet that could tell; DataError if it holds no requests."""
    reader = _parquet(file, source) if head.startswith(PARQUET) else _text(head, source)
    if reader is None:
        return None
    date_order: str | None = source.date_order
    time_format = source.time_format or reader.time_format
    if not (date_order or time_format or head.startswith(PARQUET)):
        date_order = _date_order(file, head, reader, source)
    return replace(reader, time_format=time_format, date_order=date_order)


def _parquet(file: LogFile, source: Source) -> Reader:
    with open_log(file.location) as stream:
        paths = members.parquet_paths(stream)
    if source.format == "ga4" or is_ga4(paths):
        return ga4_reader(paths, source, is_json=False)
    return nested.parquet_reader(paths, source)


def _text(head: bytes, source: Source) -> Reader | None:
    for signature, fault in NOT_TEXT.items():
        if head.startswith(signature):
            raise DataError(fault)
    if head[257:262] == b"ustar":
        raise DataError("is a tar archive. Unpack it")
    if len(head) > LONGEST_LINE and b"\n" not in head:
        raise DataError(f"starts with a line of more than {LONGEST_LINE:,} bytes")
    head, is_text = as_utf8(head)
    text = head.decode()
    if source.log_format:
        template, time_format = log_formats.custom(source)
        return TemplateReader(name=template.name, templates=(template,), time_format=time_format)
    if source.format in log_formats.PRESETS:
        return _preset_reader(source.format, source)
    directive = first_directive(head)
    if directive and source.format in ("auto", "w3c") and not text.endswith(directive):
        return w3c_reader(directive, source)
    sample = [line.rstrip("\r") for line in text.split("\n", SAMPLE_LINES)[:SAMPLE_LINES]]
    sample = [line[:LONGEST_SAMPLE_LINE] for line in sample if line.strip()[:1] not in ("", "#")]
    if source.format == "auto" and (name := _best_preset(sample, source)):
        return _preset_reader(name, source)
    if paths := members.json_paths(text):
        if source.format == "ga4" or is_ga4(paths):
            return ga4_reader(paths, source, is_json=True)
        return nested.json_reader(paths, source)
    if source.format in ("auto", "table") and (layout := find_header(text, source)):
        return csv_reader(layout, source) if "\n" in text else None
    if re.search(r"\thttp\.log\.access\S*\t", text):
        raise DataError("is Caddy's console format. Set `format json` in its log directive")
    if re.match(r"\s*\[\s*\{|\s*\{\s*\n", text):
        raise DataError("is one JSON document. Write it as JSON Lines, one object a line")
    if is_text and ("\n" not in text or not (sample or text.count("\n") >= SAMPLE_LINES)):
        return None
    layout = find_layout(text[:LAYOUT_BYTES])
    if layout and len(layout.names) > 1 and source.format in ("auto", "table"):
        return csv_reader(layout, source)
    expected = "any known format" if source.format == "auto" else f"the format {source.format}"
    raise DataError(
        f"is not a log or table in {expected}. If it is a log, paste the server's log_format "
        "under [[sources]]; if not, leave it out of the paths"
    )


def _best_preset(sample: list[str], source: Source) -> str | None:
    """The first that fits the first line. After junk, the one that fits most lines."""
    for name in log_formats.PRESETS:
        if sample and re.match(_pattern(name, source), sample[0]):
            return name
    quoted = pl.Series(
        [line for line in sample if '" ' in line and line[0] != "{"], dtype=pl.String
    )
    counts = {
        name: quoted.str.contains(_pattern(name, source)).sum()
        for name in (log_formats.PRESETS if len(quoted) else ())
    }
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def _pattern(preset: str, source: Source) -> str:
    return "|".join(template.pattern for template in log_formats.preset(preset, source))


@lru_cache(maxsize=64)
def _preset_reader(name: str, source: Source) -> Reader:
    names = [name]
    if source.format == "auto" and name in log_formats.SERVER_PRESETS:
        # Combined lines also fit common, as if their headers were further fields.
        names = [name.replace("common", "combined"), *log_formats.SERVER_PRESETS]
    templates = [each for name in names for each in log_formats.preset(name, source)]
    return TemplateReader(name=name, templates=tuple(dict.fromkeys(templates)))


def _date_order(file: LogFile, head: bytes, reader: Reader, source: Source) -> str | None:
    """Whether dates like 03/04/2026 start with the day, as told by any such date in the file."""
    if reader.name in log_formats.PRESETS or not re.search(times.NUMERIC_DATE.encode(), head):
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
