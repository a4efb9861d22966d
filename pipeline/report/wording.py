"""Numbers, days and lists as a reader expects them. An unknown figure is a dash."""

from collections.abc import Sequence
from datetime import date

UNKNOWN = "–"


def count(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:,.0f}"


def counted(value: float, noun: str, plural: str | None = None) -> str:
    return f"{count(value)} {noun if round(value) == 1 else plural or noun + 's'}"


def compact(value: float) -> str:
    """Short enough for an axis: 950, 12k, 1.8M."""
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if value >= size:
            return f"{value / size:.3g}{suffix}"
    return f"{value:g}"


def percent(share: float | None, digits: int = 1) -> str:
    if share is None:
        return UNKNOWN
    # A rare goal must not read as 0%.
    return f"{100 * share:.1g}%" if 1e-6 < share < 0.01 / 10**digits else f"{share:.{digits}%}"


def decimal(value: float | None, digits: int = 3) -> str:
    return UNKNOWN if value is None else f"{value:.{digits}f}"


def signed(value: float | None, digits: int = 3) -> str:
    return UNKNOWN if value is None else f"{value:+z.{digits}f}".replace("-", "−")


def times(ratio: float | None) -> str:
    return UNKNOWN if ratio is None else f"{ratio:.2f}×"


def short_day(day: date) -> str:
    return f"{day.day} {day:%b}"


def long_day(day: date) -> str:
    return f"{day:%A} {day.day} {day:%B %Y}"


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def span(first: date, last: date) -> str:
    if first == last:
        return short_day(first)
    is_one_month = first.replace(day=1) == last.replace(day=1)
    return f"{first.day if is_one_month else short_day(first)} to {short_day(last)}"
