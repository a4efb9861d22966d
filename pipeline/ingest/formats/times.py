"""Times in their many spellings, as microseconds since 1970."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from zoneinfo import ZoneInfo

import polars as pl
import pyarrow as pa

from pipeline.ingest.coded import Coded, evaluate
from pipeline.ingest.formats.reader import Lines, Reader

EARLIEST_MICROSECOND = 631_152_000 * 10**6
"""1990: anything earlier is a clock that was never set, or a number that is no time."""

ISO_CLOCK = r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]{1,9})?"
ISO_OFFSET = "(?:Z|[-+][0-9]{2}(?::?[0-9]{2})?)"
NUMERIC_DATE = r"\b([0-9]{1,2})[/-]([0-9]{1,2})[/-](?:[0-9]{4}|[0-9]{2})\b"
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
ZONE_NAMES = {
    **{"+0000": "UTC GMT WET", "+0100": "CET WEST BST WAT", "+0200": "CEST EET SAST"},
    **{"+0300": "EEST MSK", "+0800": "HKT AWST", "+0900": "JST KST", "+1000": "AEST"},
    **{"+1100": "AEDT", "+1200": "NZST", "+1300": "NZDT", "-0400": "EDT", "-0500": "EST CDT"},
    **{"-0600": "MDT", "-0700": "MST PDT", "-0800": "PST"},
}
SPELLED_OUT = (
    r"(?i)^\[?(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?<a>[0-9]{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?(?<mark>[-/. ]) ?"
    r"(?<b>[0-9]{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]+(?<c>[0-9]{1,4})(?:[T:_, ]+| at )"
    r"(?<hour>[0-9]{1,2})[:.](?<minute>[0-9]{2})(?:[:.](?<second>[0-9]{2})(?:[.,](?<part>[0-9]+))?)?"
    r"[ \u{a0}\u{202f}]*(?:(?<half>[ap])\.?m\.?)? *(?<utc>Z|UTC|GMT)?"
    r"(?:(?<sign>[-+])(?<hours>[0-9]{1,2}):?(?<minutes>[0-9]{2})?(?: \(?[a-z ]+\)?)?)?\]?$"
)


def spelled_times(lines: Lines) -> Coded:
    """The time field, with the date put in front where that has a column of its own."""
    time, date = lines["time"], lines["date"]
    if date.is_empty or time.values.dtype != pl.String:
        return time
    if time.is_empty:
        return date
    both = pl.DataFrame({"date": date.dense(), "time": time.dense()})
    is_clock = pl.col("time").str.contains("^[0-9]{1,2}:[0-9]")
    joined = pl.when(is_clock).then(pl.format("{} {}", "date", "time")).otherwise("time")
    return Coded.of(both.select(joined).to_series())


def microseconds(values: pl.Series, reader: Reader, project_zone: str) -> pl.Series:
    """Null where a value cannot be read."""
    zone = reader.time_zone or project_zone
    if isinstance(values.dtype, pl.Datetime):
        result = _from_datetimes(values, zone)
    else:
        values = _with_offsets_for_names(values, zone)
        result = pl.Series(dtype=pl.Int64).extend_constant(None, len(values))
        for parse in _parsers(values, reader, zone):
            unread = (result.is_null() & values.is_not_null()).arg_true()
            if len(unread) == len(values):
                result = parse(values)
            elif len(unread):
                result = result.scatter(unread, parse(values.gather(unread)))
    return evaluate(result, lambda time: pl.when(time >= EARLIEST_MICROSECOND).then(time))


def _with_offsets_for_names(values: pl.Series, zone: str) -> pl.Series:
    """CET becomes +0100. What the project's zone calls itself goes first: CST and IST are many."""
    first = next(iter(values.drop_nulls().head(1)), "")
    if not re.search(r" [A-Z]{3,4}\b", first) or re.search(r"[ A-Z][-+][0-9]", first):
        return values
    seasons = (datetime(datetime.now().year, month, 1, tzinfo=ZoneInfo(zone)) for month in (1, 7))
    offsets = {name: offset for offset, names in ZONE_NAMES.items() for name in names.split()}
    offsets |= {f"{each:%Z}": f"{each:%z}" for each in seasons if f"{each:%Z}".isalpha()}
    return values.str.replace_many({f" {name}": f" {offset}" for name, offset in offsets.items()})


def _parsers(values: pl.Series, reader: Reader, zone: str) -> Sequence[Callable]:
    if reader.time_format:
        return [partial(_from_format, time_format=reader.time_format, zone=zone)]
    general = [partial(_from_number, zone=zone), partial(_from_words, reader=reader, zone=zone)]
    # The spellings of machines have a quicker way.
    first = next(iter(values.drop_nulls().head(1)), "")
    if re.fullmatch(r"\d\d/\w{3}/\d{4}:.* [-+]\d{4}", first):
        return [partial(_from_format, time_format="%d/%b/%Y:%H:%M:%S %z", zone=zone), *general]
    if iso := re.fullmatch(f"{ISO_CLOCK}({ISO_OFFSET})?", first):
        return [partial(_from_iso, has_offset=bool(iso[1]), zone=zone), *general]
    return general


def _from_iso(values: pl.Series, has_offset: bool, zone: str) -> pl.Series:
    is_iso = values.str.contains(f"^{ISO_CLOCK}{ISO_OFFSET if has_offset else ''}$")
    texts = values.set(~is_iso.fill_null(False), None).to_arrow()
    try:
        times = texts.cast(pa.timestamp("ns", "UTC" if has_offset else None))
    except pa.ArrowInvalid:
        # An impossible date: the general parser tells which.
        return pl.Series(dtype=pl.Int64).extend_constant(None, len(values))
    return _from_datetimes(pl.Series(times), zone)


def _from_datetimes(times: pl.Series, zone: str) -> pl.Series:
    if getattr(times.dtype, "time_zone", None) is None:
        times = times.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
    return times.dt.epoch("us")


def _from_format(values: pl.Series, time_format: str, zone: str) -> pl.Series:
    # Names of zones are offsets by now.
    spelling = re.sub("%Z|(?<= )(UTC|GMT)", "%#z", time_format)
    times = values.str.to_datetime(spelling, time_unit="us", strict=False, cache=False)
    return _from_datetimes(times, "UTC" if re.search("%s|Z|UTC|GMT", spelling) else zone)


def _from_number(values: pl.Series, zone: str) -> pl.Series:
    """Seconds to nanoseconds by their size; also 20260310100000, and a spreadsheet's days."""
    pieces = values.str.replace(",", ".", literal=True).str.splitn(".", 2).struct.unnest()
    whole, digits = pl.col("field_0").cast(pl.Int64, strict=False), pl.col("field_1")
    fraction = pl.lit(0.0)
    if pieces["field_1"].null_count() < len(pieces):
        fraction = ("0." + digits.fill_null("0")).cast(pl.Float64, strict=False)
    numbers = pieces.select(whole=whole, fraction=fraction)
    whole, fraction = pl.col("whole"), pl.col("fraction")
    is_compact, is_days = whole.is_between(199 * 10**11, 210 * 10**11), whole < 80_000
    time = numbers.select(
        pl.when(is_compact | is_days | fraction.is_null())
        .then(None)
        .when(whole < 10**11)
        .then(whole * 10**6 + (fraction * 1e6).round().cast(pl.Int64))
        .when(whole < 10**14)
        .then(whole * 1000 + (fraction * 1e3).round().cast(pl.Int64))
        .when(whole < 10**17)
        .then(whole)
        .otherwise(whole // 1000)
    ).to_series()
    if not numbers.select((is_compact | is_days).any()).item():
        return time
    milliseconds = ((whole + fraction - 25_569) * 86_400_000).round().cast(pl.Int64, strict=False)
    local = numbers.select(
        pl.when(is_days & (whole > 0) & (fraction > 0))
        .then(milliseconds.cast(pl.Datetime("ms")))
        .when(is_compact)
        .then(whole.cast(pl.String).str.to_datetime("%Y%m%d%H%M%S", time_unit="ms", strict=False))
    )
    return time.fill_null(_from_datetimes(local.to_series(), zone))


def _number(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.Int64, strict=False)


def _offset_minutes() -> pl.Expr:
    minutes = _number("hours") * 60 + _number("minutes").fill_null(0)
    signed = pl.when(pl.col("sign") == "-").then(-minutes).otherwise(minutes)
    return pl.coalesce(signed, pl.when(pl.col("utc").is_not_null()).then(0))


def offset_minutes(values: pl.Series) -> pl.Series:
    """The UTC offset that each time is written with, if any."""
    pieces = values.cast(pl.String).str.extract_groups(SPELLED_OUT).struct.unnest()
    return pieces.select(_offset_minutes()).to_series()


def _from_words(values: pl.Series, reader: Reader, zone: str) -> pl.Series:
    def month(name: str) -> pl.Expr:
        word = pl.col(name).str.head(3).str.to_lowercase()
        return pl.coalesce(_number(name), word.replace_strict(MONTHS, range(1, 13), default=None))

    a, b, c = map(_number, "abc")
    has_year_first = pl.col("a").str.contains("^[0-9]{4}$")
    if reader.date_order:
        is_day_first = pl.lit(reader.date_order == "dmy")
    else:
        is_day_first = pl.when((pl.col("mark") == ".") | (a > 12) | (a == b)).then(True)
        is_day_first = is_day_first.when(b > 12).then(False)
    is_day_first = pl.when(a.is_null() | b.is_null()).then(b.is_null()).otherwise(is_day_first)
    hour, half = _number("hour"), pl.col("half").str.to_lowercase()
    spelled = pl.format(
        "{}-{}-{} {}:{}:{}.{}",
        pl.when(has_year_first).then(a).when(c < 100).then(c + 2000).otherwise(c),
        pl.when(has_year_first | is_day_first)
        .then(month("b"))
        .when(~is_day_first)
        .then(month("a")),
        pl.when(has_year_first).then(c).when(is_day_first).then(a).otherwise(b),
        pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p")),
        "minute",
        pl.col("second").fill_null("00"),
        pl.col("part").fill_null("0").str.head(6),
    )
    clock = spelled.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)
    pieces = values.str.extract_groups(SPELLED_OUT).struct.unnest()
    local, offset = pieces.select(local=clock, offset=_offset_minutes())
    return (local.dt.epoch("us") - offset * 60_000_000).fill_null(_from_datetimes(local, zone))


def numeric_dates(lines: Lines) -> list[str]:
    """The distinct dates that are written like 03/04/2026."""
    dates = spelled_times(lines).values.str.extract(f"^\\[?({NUMERIC_DATE})")
    return dates.drop_nulls().unique().sort().to_list()


def order_of(date: str) -> str | None:
    """'dmy' or 'mdy' if the date shows it, and 'either' if that makes no difference."""
    first, second, _ = map(int, re.split("[/-]", date))
    if first == second or min(first, second) > 12:
        return "either"
    return "dmy" if first > 12 else "mdy" if second > 12 else None
