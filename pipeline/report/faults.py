"""What is wrong with a day's data, or unusual about it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time, tzinfo
from itertools import groupby
from statistics import median

from pipeline.report.movements import USUAL_DAYS, count_movement
from pipeline.report.summary import Row, Summary
from pipeline.report.wording import count, counted, listed, percent, short_day

# Silence is a hole only where at least so many requests were to be expected.
SMALLEST_HOLE = 50
SMALLEST_SERVER_SHARE = 0.02
REJECTED_SHARE = 0.01
OPEN_SHARE = 0.02
SMALLEST_WAVE = 30
CROWDING_SHARE = 0.2


@dataclass(frozen=True)
class Cause:
    kind: str
    title: str
    detail: str


def data_faults(
    today: Summary,
    earlier: Sequence[Summary],
    checks: Sequence[Row],
    hours: Sequence[int],
) -> list[Cause]:
    """`hours` are those of the day that the logs should cover by now."""
    recent = earlier[-USUAL_DAYS:]
    holes = _holes(today.requests_by_hour, [day.requests_by_hour for day in recent], hours)
    logged_hours = [hour for hour in hours if today.requests_by_hour[hour]]
    return [
        *_missing_servers(today, recent, logged_hours),
        *_missing_hours(holes),
        *_rejects(today),
        *_bot_wave(today, earlier),
        *_crowding(today),
        *_open_labels(today),
        *_failed_checks(checks),
    ]


def hours_due(today: Summary, is_provisional: bool, zone: tzinfo) -> list[int]:
    """The hours that are over, without the one that a change of the clocks skips."""
    starts = (datetime.combine(today.day, time(hour), zone) for hour in range(24))
    real = [start.hour for start in starts if start.astimezone(UTC).astimezone(zone) == start]
    return [hour for hour in real if not is_provisional or hour < today.last_hour]


def _holes(
    requests: Sequence[int], earlier: Sequence[Sequence[int]], hours: Sequence[int]
) -> list[str]:
    """Runs of silent hours that were busy on most recent days, or else are between busy hours."""
    holes = []
    for is_silent, group in groupby(hours, lambda hour: not requests[hour]):
        run = list(group)
        first, end = run[0], run[-1] + 1
        if earlier:
            # The lower quartile, so that a site whose nights are often silent is not alarmed.
            expected = sorted(sum(day[first:end]) for day in earlier)[(len(earlier) + 1) // 4]
        else:
            expected = min(requests[first - 1], requests[end]) if first > 0 and end < 24 else 0
        if is_silent and expected >= SMALLEST_HOLE:
            holes.append(f"from {first:02}:00 to {end:02}:00")
    return holes


def _missing_hours(holes: Sequence[str]) -> Iterator[Cause]:
    if holes:
        yield Cause(
            "missing_hours",
            f"Nothing was logged {listed(holes)}.",
            "The site is normally busy then, so it was down or a part of the log is missing.",
        )


def _missing_servers(
    today: Summary, recent: Sequence[Summary], hours: Sequence[int]
) -> Iterator[Cause]:
    known = {server for day in recent for server in day.requests_by_server}
    # If no name is familiar, the logs were renamed.
    if known.isdisjoint(today.requests_by_server):
        return
    for server in sorted(known):
        past = [day.requests_by_server.get(server, [0] * 24) for day in recent]
        share = median(sum(counts) / day.requests for counts, day in zip(past, recent, strict=True))
        holes = _holes(today.requests_by_server.get(server, [0] * 24), past, hours)
        if not holes or share < SMALLEST_SERVER_SHARE:
            continue
        last_seen = max(day.day for day in recent if server in day.requests_by_server)
        title, seen = (
            f"The log “{server}” is missing.",
            f" and was last seen on {short_day(last_seen)}",
        )
        if server in today.requests_by_server:
            title, seen = f"The log “{server}” is silent {listed(holes)}.", ""
        yield Cause(
            "missing_server",
            title,
            f"It usually holds {percent(share, 0)} of the requests{seen}. Without it counts are "
            "too low, and visits that it served in part lose their clicks. Add it and run again.",
        )


def _rejects(today: Summary) -> Iterator[Cause]:
    share = today.rejected / (today.rejected + today.requests)
    if share >= REJECTED_SHARE:
        worst = today.rejects[0]
        yield Cause(
            "rejects",
            f"{counted(today.rejected, 'line')} ({percent(share)}) could not be read.",
            f"See {worst['file']}, from line {count(worst['first_line'])}: {worst['reason']}.",
        )


def _bot_wave(today: Summary, earlier: Sequence[Summary]) -> Iterator[Cause]:
    bots = count_movement(lambda day: day.bot_sessions, today, earlier)
    usual = bots.usual or 0
    if bots.verdict != "up" or today.bot_sessions < max(2 * usual, usual + SMALLEST_WAVE):
        return
    recent = earlier[-USUAL_DAYS:]
    reason = max(today.bots, key=lambda r: today.bots[r] - median(d.bots.get(r, 0) for d in recent))
    yield Cause(
        "bot_wave",
        f"A wave of bots made {count(today.bot_sessions)} sessions, "
        f"against a usual {count(usual)}.",
        f"The rule “{reason}” caught most of the rise. These sessions count in no landing, pattern "
        "or model, but any of the wave that passed for people do.",
    )


def _crowding(today: Summary) -> Iterator[Cause]:
    share = today.busiest_address_share
    if share >= CROWDING_SHARE and share * today.sampled >= SMALLEST_WAVE:
        yield Cause(
            "crowded_address",
            f"One address made {percent(share, 0)} of the landings.",
            "If it is a proxy, name it in trusted_proxies; if it is a bot, in bots.networks.",
        )


def _open_labels(today: Summary) -> Iterator[Cause]:
    waiting = today.landings - today.labelled
    if waiting > OPEN_SHARE * today.landings:
        yield Cause(
            "open_labels",
            f"{count(waiting)} of {counted(today.landings, 'landing')} may still get a click.",
            "They are left out until later logs settle them. A click is known at once and a leave "
            "only after the session gap, so the click rate reads too high until then.",
        )


def _failed_checks(checks: Sequence[Row]) -> Iterator[Cause]:
    for check in checks:
        if not check["passed"]:
            yield Cause(
                "failed_check",
                f"The check “{check['expectation']}” failed.",
                f"In the table {check['table_name']}: {check['detail']}.",
            )
