"""The index: the latest week, trends over all days, and each day's state."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import groupby

from markupsafe import Markup

from pipeline.report.charts import Series, band, line_chart
from pipeline.report.faults import noted_fault
from pipeline.report.pages import render_page
from pipeline.report.periods import Period
from pipeline.report.totals import Row
from pipeline.report.wording import capitalised, compact, goal_noun, percent, short_day
from pipeline.settings.goals import CLICK

MOST_DOTS = 120
TICKS = 5
OPEN_MONTHS = 2
OPEN_WEEKS = 6
FEWEST_LEADING_DAYS = 4


@dataclass(frozen=True)
class IndexDay:
    day: date
    state: str
    reason: str | None
    headline: Row | None
    """None if the day has no report."""

    @property
    def figures(self) -> Row:
        """The report of a day that has failed since is no longer true."""
        return {} if self.state == "failed" else self.headline or {}


def index_html(
    days: Sequence[IndexDay],
    signature: str = "",
    periods: Mapping[Period, Row] = {},
    other_pages: Sequence[str] = (),
    notes: Sequence[Row] = (),
) -> str:
    """`periods` has the headlines of weeks and months, oldest first; `notes` are the ingest's."""
    months = [
        (month, _with_gaps_folded(list(members)))
        for month, members in groupby(reversed(days), lambda one: Period.around(one.day, "month"))
    ]
    weeks = [period for period in reversed(list(periods)) if period.kind == "week"]
    # A week that has only begun says little.
    telling = [week for week in weeks[:2] if periods[week]["days"] >= FEWEST_LEADING_DAYS]
    reported = [one for one in days if one.figures]
    complete = [one for one in reported if one.state == "complete"]
    goals = list(reported[-1].figures.get("goals", [CLICK])) if reported else [CLICK]
    return render_page(
        "index.html",
        signature=signature,
        days=days,
        months=months,
        periods=periods,
        weeks=weeks,
        goals=goals,
        open_months=OPEN_MONTHS,
        open_weeks=OPEN_WEEKS,
        has_pooled_auc=any(one.figures.get("is_auc_pooled") for one in days),
        leading_week=next(iter(telling or weeks), None),
        latest=next(reversed(complete or reported), None),
        charts=_charts(days, goals) if len(reported) > 1 else None,
        other_pages=other_pages,
        faults=list(map(noted_fault, notes)),
    )


def _with_gaps_folded(days: Sequence[IndexDay]) -> list[list[IndexDay]]:
    """A run of missing days is one row."""
    return [list(run) for _, run in groupby(days, lambda one: one.state == "missing" or one.day)]


def _charts(days: Sequence[IndexDay], goals: Sequence[str]) -> dict[str, Markup]:
    places = [one.day.toordinal() for one in days]
    first, last = places[0], places[-1]

    def day_name(place: float) -> str:
        day = date.fromordinal(round(place))
        return f"{day:%b %Y}" if last - first > 300 else short_day(day)

    def figures(name: str) -> list[float | None]:
        # A day that has only begun would look like a collapse in counts and a leap in clicks.
        return [None if one.figures.get("is_cut_short") else one.figures.get(name) for one in days]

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

    chart: Callable[..., Markup] = partial(
        line_chart,
        x_range=(first, last),
        x_ticks={n: day_name(n) for n in range(first, last + 1, (last - first) // TICKS + 1)},
        x_format=day_name,
    )

    def counts(label: str, name: str) -> dict[str, Markup]:
        top = max(TICKS, *filter(None, figures(name)), 0)
        drawn = chart(f"{label} by day", trend(label, name), y_range=(0, top), y_format=compact)
        return {label: drawn}

    charts = counts("Landings", "landings")
    for goal in goals:
        noun, rate = capitalised(goal_noun(goal)), f"{goal}_rate"
        is_rare = max(filter(None, figures(f"{rate}_high")), default=1) <= 0.05
        charts[f"{noun} rate"] = chart(
            f"{noun} rate by day",
            [spread(rate), *trend(f"{noun} rate", rate)],
            from_zero=True,
            y_format=partial(percent, digits=2 * is_rare),
        )
        if any(figures(f"{goal}_value")):
            charts |= counts(f"{noun} value", f"{goal}_value")
    chance = Series("Chance", [(first, 0.5), (last, 0.5)], "reference")
    aucs = [spread("auc"), chance, *trend("AUC", "auc")] if any(figures("auc")) else []
    charts["AUC of the click model"] = chart("AUC by day", aucs, y_format="{:.2f}".format)
    return charts | counts("Sessions of bots", "bot_sessions")
