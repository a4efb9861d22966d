"""The days on which a report measures a goal's findings: on a busy site, its own day alone."""

from collections.abc import Collection, Sequence
from datetime import date, datetime, timedelta

import numpy as np

from pipeline.attributes.items import sql_condition
from pipeline.findings.landings import Landings, recent_days
from pipeline.models.samples import Window
from pipeline.warehouse.database import literal

MOST_ROWS = 200_000


class MeasuredDays:
    def __init__(
        self,
        goal: str,
        history: Window,
        reservoir_size: int,
        *,
        stored_days: Collection[date] = (),
        settled_before: datetime | None = None,
    ) -> None:
        """On a provisional day, only landings that began before `settled_before` are counted."""
        self._goal, self._settled_before = goal, settled_before
        window = recent_days(history, 1)
        self.days, sizes = window.days, window.populations
        self._unlabelled = sorted(set(stored_days) - set(self.days))
        is_whole = sizes.max() <= reservoir_size and sizes.sum() <= MOST_ROWS
        size = MOST_ROWS if is_whole else reservoir_size
        self.landings = Landings(window.sample(size, size))
        self._days = np.array(self.days[::-1], "datetime64[D]")[self.landings.sample.ages]
        *earlier, last = history.populations[-8:].sum(axis=1)
        part = min(1.0, last / np.mean(earlier)) if settled_before and earlier else 1.0
        self._a_week = 7 * float(sizes.sum() / (len(self.days) - 1 + part))

    def since(self, day: date) -> np.ndarray:
        return self._days >= np.datetime64(day)

    def after(self, day: date) -> np.ndarray:
        return self.since(day + timedelta(days=1))

    def weeks(self, rows: np.ndarray) -> float:
        """How long these days take to bring as many landings."""
        return self.landings.count(rows) / self._a_week

    def listing_sql(self, items: Sequence[str], first_day: date) -> str:
        """The query for exactly the landings that were counted."""
        last_day = self.days[-1]
        conditions = [
            f"goal = {literal(self._goal)} and reached is not null",
            f"day between '{first_day}' and '{last_day}'",
        ]
        if skipped := [f"'{day}'" for day in self._unlabelled if first_day < day < last_day]:
            conditions.append(f"day not in ({', '.join(skipped)})")
        if self._settled_before:
            conditions.append(f"started_at < '{self._settled_before}'")
        return (
            "select day, session_id, visitor_id, started_at, a_entry_page,\n"
            "  clicked, reached, value\n"
            "from landings join outcomes using (day, session_id, visitor_id)\n"
            "where " + "\n  and ".join([*conditions, *(sql_condition([item]) for item in items)])
        )
