"""Numbers, days and lists as a reader expects them. An unknown figure is a dash."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby

UNKNOWN = "–"
LONGEST_TEXT = 70
RIGHT_TO_LEFT = {"R", "AL", "AN", "RLE", "RLO", "RLI"}
VERBS = {
    "click": "click",
    "download": "download",
    "subscribe": "subscribe",
    "contact": "get in touch",
    "checkout": "check out",
    "signup": "sign up",
    "basket": "add to the basket",
    "cart": "add to the cart",
    "purchase": "buy",
    "order": "order",
}


@dataclass(frozen=True)
class Remark:
    """A fault in the data, or a cause of a change."""

    kind: str
    title: str
    detail: str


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


def rate(share: float | None) -> str:
    """A rare goal's needs a further digit."""
    return percent(share, 2 if share and share < 0.03 else 1)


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


def spans(days: Sequence[date]) -> str:
    """Runs of consecutive days, as in "3 Nov and 21 to 23 Nov"."""
    runs = groupby(enumerate(days), lambda one: one[1].toordinal() - one[0])
    return listed([span(run[0][1], run[-1][1]) for run in (list(run) for _, run in runs)])


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def money(value: float | None) -> str:
    """Without a currency, which the logs do not state."""
    return UNKNOWN if value is None else f"{value:,.{0 if abs(value) >= 100 or not value else 2}f}"


def goal_noun(goal: str) -> str:
    """As in "the purchase rate"."""
    return goal.replace("_", " ")


def goal_verb(goal: str) -> str:
    """As in "more likely to buy"."""
    known = VERBS.get(goal.replace("_", "").replace("-", "").removeprefix("addto"))
    return known or f"reach “{goal_noun(goal)}”"


def log_text(text: str, longest: int = LONGEST_TEXT) -> str:
    """Text from a log, fit to stand in a sentence: short, and with a direction of its own."""
    text = text if len(text) <= longest else f"{text[: longest - 21]}…{text[-20:]}"
    is_right_to_left = not RIGHT_TO_LEFT.isdisjoint(map(unicodedata.bidirectional, text))
    return (
        f"\N{LEFT-TO-RIGHT ISOLATE}{text}\N{POP DIRECTIONAL ISOLATE}" if is_right_to_left else text
    )
