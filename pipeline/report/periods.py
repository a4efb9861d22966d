"""The stretch of days that a page is about."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from pipeline.report.wording import long_day, short_day, span

Kind = Literal["day", "week", "month", "range"]
PAGE_NAMES: dict[Kind, str] = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}
ONE_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Period:
    kind: Kind
    first: date
    last: date

    @classmethod
    def around(cls, day: date, kind: Kind) -> "Period":
        """The day itself, its ISO week or its month."""
        if kind == "week":
            monday = day - day.weekday() * ONE_DAY
            return cls(kind, monday, monday + 6 * ONE_DAY)
        if kind == "month":
            first = day.replace(day=1)
            return cls(kind, first, (first + 31 * ONE_DAY).replace(day=1) - ONE_DAY)
        return cls(kind, day, day)

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last

    @property
    def days(self) -> list[date]:
        return [self.first + n * ONE_DAY for n in range((self.last - self.first).days + 1)]

    @property
    def name(self) -> str:
        """Of its page, without the suffix."""
        if self.kind == "range":
            return f"{self.first}..{self.last}"
        return self.first.strftime(PAGE_NAMES[self.kind])

    @property
    def short_title(self) -> str:
        if self.kind == "week":
            return f"Week {self.first.isocalendar().week}"
        return f"{self.first:%b}" if self.kind == "month" else short_day(self.first)

    @property
    def title(self) -> str:
        dates = f"{span(self.first, self.last)} {self.last.year}"
        return {
            "day": long_day(self.first),
            "week": f"{self.short_title}: {dates}",
            "month": f"{self.first:%B %Y}",
            "range": dates,
        }[self.kind]
