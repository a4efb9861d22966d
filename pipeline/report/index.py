"""The index: trends over all days, and each day's state."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import groupby
from typing import Any

from markupsafe import Markup

from pipeline.report.charts import Series, band, line_chart
from pipeline.report.pages import render_page
from pipeline.report.wording import compact, percent, short_day

MOST_DOTS = 120
TICKS = 5
OPEN_MONTHS = 2
COUNTS = {"landings": "Landings", "bot_sessions": "Sessions of bots"}


@dataclass(frozen=True)
class IndexDay:
    day: date
    state: str
    reason: str | None
    headline: dict[str, Any] | None
    """None if the day has no report."""


def index_html(days: Sequence[IndexDay], signature: str) -> str:
    months = [
        (month, _with_gaps_folded(list(members)))
        for month, members in groupby(reversed(days), lambda one: one.day.replace(day=1))
    ]
    reported = [one for one in days if one.headline]
    complete = [one for one in reported if one.state == "complete"]
    return render_page(
        "index.html",
        signature=signature,
        days=days,
        months=months,
        open_months=OPEN_MONTHS,
        has_pooled_auc=any(one.headline and one.headline["is_auc_pooled"] for one in days),
        latest=next(reversed(complete or reported), None),
        charts=_charts(days) if len(reported) > 1 else None,
    )


def _with_gaps_folded(days: Sequence[IndexDay]) -> list[list[IndexDay]]:
    """A run of missing days is one row."""
    return [list(run) for _, run in groupby(days, lambda one: one.state == "missing" or one.day)]


def _charts(days: Sequence[IndexDay]) -> dict[str, Markup]:
    places = [one.day.toordinal() for one in days]
    first, last = places[0], places[-1]

    def day_name(place: float) -> str:
        day = date.fromordinal(round(place))
        return f"{day:%b %Y}" if len(days) > 300 else short_day(day)

    def figures(name: str) -> list[float | None]:
        headlines = (one.headline or {} for one in days)
        # A day that has only begun would look like a collapse in counts and a leap in clicks.
        return [None if one.get("is_cut_short") else one.get(name) for one in headlines]

    def trend(label: str, name: str) -> list[Series]:
        values = figures(name)
        points = list(zip(places, values, strict=True))
        # A line cannot show a day between two gaps, so such days always get a dot.
        beside = [None, *values, None]
        alone = [p for n, p in enumerate(points) if beside[n] is None and beside[n + 2] is None]
        marked = points if len(days) <= MOST_DOTS else alone
        return [Series(label, points), Series("", marked, "dots")]

    def spread(name: str) -> Series:
        ends = figures(f"{name}_low"), figures(f"{name}_high")
        return band("95% interval", list(zip(places, *ends, strict=True)))

    step = -(-len(days) // TICKS)
    chart: Callable[..., Markup] = partial(
        line_chart,
        x_range=(first, last),
        x_ticks={place: day_name(place) for place in range(first, last + 1, step)},
        x_format=day_name,
    )
    chance = Series("Chance", [(first, 0.5), (last, 0.5)], "reference")
    highest_rate = max(filter(None, figures("click_rate_high")), default=1)
    return {
        "click_rate": chart(
            "Click rate by day",
            [spread("click_rate"), *trend("Click rate", "click_rate")],
            from_zero=True,
            y_format=partial(percent, digits=0 if highest_rate > 0.05 else 2),
        ),
        "auc": chart(
            "The champion's AUC by day",
            [spread("auc"), chance, *trend("AUC", "auc")] if any(figures("auc")) else [],
            y_format="{:.2f}".format,
        ),
        **{
            name: chart(
                f"{label} by day",
                trend(label, name),
                y_range=(0, max(TICKS, *filter(None, figures(name)), 0)),
                y_format=compact,
            )
            for name, label in COUNTS.items()
        },
    }
