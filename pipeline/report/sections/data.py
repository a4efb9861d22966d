"""Is the data whole? The faults found, and the traffic from lines to clicks."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from statistics import median

from markupsafe import Markup

from pipeline.report.charts import Series, line_chart
from pipeline.report.evidence import Evidence, Row
from pipeline.report.faults import HOLES, is_too_quiet
from pipeline.report.periods import ONE_DAY
from pipeline.report.totals import DayTotals, added
from pipeline.report.wording import Remark, compact, count, counted, listed, short_day, spans
from pipeline.settings.goals import CLICK

MOST_SERVERS = 12
MOST_TITLES = 4
STAGES: dict[str, Callable[[DayTotals], int]] = {
    "lines": lambda day: day.lines,
    "requests": lambda day: day.requests,
    "pageviews": lambda day: day.requests_by_kind.get("pageview", 0),
    "sessions": lambda day: day.visits + day.bot_sessions,
    "people": lambda day: day.visits,
    "landings": lambda day: day.goal(CLICK).landings,
    "clicks": lambda day: day.goal(CLICK).reached,
}


@dataclass(frozen=True)
class Count:
    name: str
    count: int
    usual: int | None


def build(evidence: Evidence) -> Row:
    faults, traffic = _faults(evidence), _traffic(evidence)
    is_day = evidence.period.kind == "day"
    return {
        "faults": faults,
        "has_holes": evidence.has_holes,
        "traffic": traffic,
        "answers": {"data": [" ".join(_answer(evidence, faults))]},
        "charts": {"hours": _hours_chart(evidence, traffic)} if is_day else {},
    }


def _faults(evidence: Evidence) -> list[Remark]:
    """In a longer period, a fault of several days is told once, with its days."""
    if evidence.period.kind == "day":
        return evidence.faults[evidence.period.first]
    alike: dict[str, tuple[Remark, list[date]]] = {}
    for day, faults in evidence.faults.items():
        for fault in faults:
            alike.setdefault(fault.title, (fault, []))[1].append(day)
    holes_first = sorted(alike.values(), key=lambda pair: pair[0].kind not in HOLES)
    return [replace(one, title=f"{spans(days)}: {one.title}") for one, days in holes_first]


def _answer(evidence: Evidence, faults: Sequence[Remark]) -> Iterator[str]:
    first, last, period = evidence.days[0], evidence.days[-1], evidence.period
    first_hour = next((hour for hour, n in enumerate(first.requests_by_hour) if n), 0)
    if evidence.has_holes:
        yield "No."
    elif evidence.is_provisional or (last.day < period.last and not evidence.next_day):
        yield "Not yet."
    elif not evidence.previous_day and (first_hour or first.day > period.first):
        late = f", after {first_hour:02}:00" if first_hour else ""
        yield f"The logs begin on {short_day(first.day)}{late}."
    elif all(map(is_too_quiet, evidence.days)):
        yield "Probably, but the site is too quiet to tell missing hours from quiet ones."
    else:
        yield "No log or hour is missing." if faults else "Yes."
    if evidence.missing_days:
        yield f"There is no data for {spans(evidence.missing_days)}."
    if evidence.is_provisional and last.last_hour < 23:
        when = "" if period.kind == "day" else f" on {short_day(last.day)}"
        yield f"The logs stop before {last.last_hour + 1:02}:00{when}; more will rewrite this page."
    elif last.day < period.last and not evidence.next_day:
        yield f"The logs end on {short_day(last.day)}."
    elif evidence.is_provisional:
        yield "The last visits may go on, so the next logs can still change figures a little."
    yield from (fault.title for fault in faults[:MOST_TITLES])
    if len(faults) > MOST_TITLES:
        yield f"{counted(len(faults) - MOST_TITLES, 'more is', 'more are')} listed below."
    yield from _lines(evidence.days, {fault.kind for fault in faults})
    if period.kind == "day" and (day := evidence.previous_day) and day < period.first - ONE_DAY:
        yield f"The last earlier day with data is {short_day(day)}."


def _lines(days: Sequence[DayTotals], faults: Collection[str]) -> Iterator[str]:
    def total(name: str) -> int:
        return sum(getattr(day, name) for day in days)

    fates = {
        "requests": "were kept",
        "repeated": "repeated others",
        "filtered": "were filtered out",
        "rejected": "could not be read",
    }
    told = [f"{count(total(name))} {fate}" for name, fate in fates.items() if total(name)]
    if len(told) > 1:
        yield f"Of {count(total('lines'))} lines, {listed(told)}."
    elif "refused_log" not in faults:
        yield f"Every line was kept ({count(total('lines'))})."
    if nearby := total("rejected_nearby"):
        yield f"Next to these, {counted(nearby, 'line')} of another day could not be read."
    if "failed_check" not in faults and "untracked_goal" not in faults:
        yield "Every check passed."


def _traffic(evidence: Evidence) -> Row:
    days, recent = evidence.days, evidence.sides.before if evidence.period.kind == "day" else []

    def counts(read: Callable[[DayTotals], Mapping[str, int]]) -> list[Count]:
        now, past = added(map(read, days)), list(map(read, recent))
        return [
            Count(name, now[name], round(median(d.get(name, 0) for d in past)) if past else None)
            for name in dict.fromkeys(name for day in (now, *past) for name in day)
        ]

    def largest(rows: list[Count]) -> list[Count]:
        present = [row for row in rows if row.count or row.usual]
        return sorted(present, key=lambda row: (-max(row.count, row.usual or 0), row.name))

    def by_hour(chosen: Sequence[DayTotals]) -> Iterator[tuple[int, ...]]:
        return zip(*(day.requests_by_hour for day in chosen), strict=True)

    stages = counts(lambda day: {name: read(day) for name, read in STAGES.items()})
    servers = counts(lambda day: {name: sum(n) for name, n in day.requests_by_server.items()})
    rejects = sorted((row for day in days for row in day.rejects), key=lambda r: -r["line_count"])
    return {
        "funnel": {stage.name: stage for stage in stages},
        "requests_by_kind": dict(added(day.requests_by_kind for day in days).most_common()),
        "requests_by_hour": list(map(sum, by_hour(days))),
        "usual_requests_by_hour": [median(hour) for hour in by_hour(recent)] or None,
        "last_hour": days[-1].last_hour,
        "servers": largest(servers)[:MOST_SERVERS],
        "bots": largest(counts(lambda day: day.bots)),
        "rejected": sum(day.rejected for day in days),
        "rejects": rejects[:MOST_SERVERS],
    }


def _hours_chart(evidence: Evidence, traffic: Row) -> Markup:
    hours = traffic["last_hour"] + 1 if evidence.is_provisional else 24
    return line_chart(
        "Requests in each hour of the day",
        [
            Series("Usual", list(enumerate(traffic["usual_requests_by_hour"] or ())), "reference"),
            Series("This day", list(enumerate(traffic["requests_by_hour"][:hours]))),
        ],
        x_range=(0, 23),
        from_zero=True,
        x_ticks={hour: f"{hour:02}:00" for hour in range(0, 24, 4)},
        x_format="{:02.0f}:00".format,
        y_format=compact,
    )
