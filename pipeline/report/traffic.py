"""A day's traffic, from lines to clicks, beside that of the days before."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median

from pipeline.report.movements import USUAL_DAYS, usual_count
from pipeline.report.summary import Row, Summary

MOST_SERVERS = 12


@dataclass(frozen=True)
class Count:
    name: str
    count: int
    usual: int | None


@dataclass(frozen=True)
class Traffic:
    funnel: dict[str, Count]
    requests_by_kind: dict[str, int]
    requests_by_hour: list[int]
    usual_requests_by_hour: list[float] | None
    last_hour: int
    servers: list[Count]
    bots: list[Count]
    rejected: int
    rejects: list[Row]


FUNNEL: dict[str, Callable[[Summary], int]] = {
    "lines": lambda day: day.requests + day.rejected,
    "requests": lambda day: day.requests,
    "pageviews": lambda day: day.requests_by_kind.get("pageview", 0),
    "sessions": lambda day: day.people + day.bot_sessions,
    "people": lambda day: day.people,
    "landings": lambda day: day.landings,
    "clicks": lambda day: day.clicks,
}


def traffic_of(today: Summary, comparable: Sequence[Summary]) -> Traffic:
    recent = comparable[-USUAL_DAYS:]

    def counts(read: Callable[[Summary], dict[str, int]]) -> list[Count]:
        now, past = read(today), [read(day) for day in recent]
        return [
            Count(name, now.get(name, 0), usual_count([day.get(name, 0) for day in past]))
            for name in dict.fromkeys(name for day in (now, *past) for name in day)
        ]

    def largest(rows: list[Count]) -> list[Count]:
        present = [row for row in rows if row.count or row.usual]
        return sorted(present, key=lambda row: (-max(row.count, row.usual or 0), row.name))

    stages = counts(lambda day: {name: read(day) for name, read in FUNNEL.items()})
    servers = counts(lambda day: {name: sum(n) for name, n in day.requests_by_server.items()})
    hours = zip(*(day.requests_by_hour for day in recent), strict=True)
    return Traffic(
        funnel={stage.name: stage for stage in stages},
        requests_by_kind=today.requests_by_kind,
        requests_by_hour=today.requests_by_hour,
        usual_requests_by_hour=[median(hour) for hour in hours] or None,
        last_hour=today.last_hour,
        servers=largest(servers)[:MOST_SERVERS],
        bots=largest(counts(lambda day: day.bots)),
        rejected=today.rejected,
        rejects=today.rejects,
    )
