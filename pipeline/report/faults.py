"""What is wrong with a day's data, or unusual about it."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, time, tzinfo
from itertools import groupby
from statistics import median

from pipeline.report.comparison import Sides, count_movement
from pipeline.report.totals import DayTotals, Row
from pipeline.report.wording import Remark, count, counted, listed, log_text, percent, short_day
from pipeline.settings.goals import CLICK

USUAL_DAYS = 7
# Silence is a hole only where at least so many requests were to be expected.
SMALLEST_HOLE = 50
SMALLEST_OUTAGE = 10
SMALLEST_SERVER_SHARE = 0.02
REJECTED_SHARE = 0.01
OPEN_SHARE = 0.02
SMALLEST_WAVE = 30
CROWDING_SHARE = 0.2
LOG_HOLES = ("missing_server", "missing_hours", "rejects", "refused_log", "masked_copy")
HOLES = (*LOG_HOLES, "outage", "untracked_goal")
"""The kinds of fault that make a day's counts wrong."""


def data_faults(
    today: DayTotals,
    earlier: Sequence[DayTotals],
    hours: Sequence[int],
    is_provisional: bool = False,
    notes: Sequence[Row] = (),
) -> list[Remark]:
    """`hours` are those of the day that the logs should cover by now."""
    return [
        *map(noted_fault, notes),
        *gaps(today, earlier, hours),
        *_untracked_goals(today),
        *_bot_wave(today, earlier[-USUAL_DAYS:]),
        *_crowding(today),
        *(_open_labels(today) if is_provisional else ()),
        *_failed_checks(today),
    ]


def gaps(today: DayTotals, earlier: Sequence[DayTotals], hours: Sequence[int]) -> list[Remark]:
    """The faults that make a day unfit to compare."""
    recent = earlier[-USUAL_DAYS:]
    holes = _holes(today.requests_by_hour, [day.requests_by_hour for day in recent], hours)
    logged_hours = [hour for hour in hours if today.requests_by_hour[hour]]
    return [
        *_missing_servers(today, recent, logged_hours),
        *_missing_hours(holes),
        *_outage(today),
        *_rejects(today),
    ]


def is_too_quiet(day: DayTotals) -> bool:
    """Whether four silent hours would pass unnoticed."""
    return day.requests * 4 / 24 < SMALLEST_HOLE


def noted_fault(note: Row) -> Remark:
    file, detail = log_text(note["file"]), f"{note['file']} {note['reason']}"
    if note["kind"] == "masked_copy":
        title = f"The log “{file}” looks like a copy with masked addresses, so visits count twice."
        return Remark("masked_copy", title, detail)
    return Remark("refused_log", f"The log “{file}” could not be read.", detail)


def hours_due(today: DayTotals, is_provisional: bool, zone: tzinfo) -> list[int]:
    """The hours that are over, without the one that a change of the clocks skips."""
    starts = (datetime.combine(today.day, time(hour), zone) for hour in range(24))
    real = [start.hour for start in starts if start.astimezone(UTC).astimezone(zone) == start]
    return [hour for hour in real if not is_provisional or hour < today.last_hour]


def _runs(hours: Sequence[int], is_in: Sequence[object]) -> Iterator[slice]:
    for is_inside, group in groupby(hours, lambda hour: bool(is_in[hour])):
        if is_inside:
            run = list(group)
            yield slice(run[0], run[-1] + 1)


def _in_words(runs: Sequence[slice]) -> str:
    return listed([f"from {run.start:02}:00 to {run.stop:02}:00" for run in runs])


def _expected(earlier: Sequence[Sequence[int]], run: slice) -> int:
    """The lower quartile, so that a site whose nights are often silent is not alarmed."""
    return sorted(sum(day[run]) for day in earlier)[(len(earlier) + 1) // 4]


def _holes(
    requests: Sequence[int], earlier: Sequence[Sequence[int]], hours: Sequence[int]
) -> list[slice]:
    """Runs of silent hours that were busy on most recent days, or else are between busy hours."""

    def expected(run: slice) -> int:
        if earlier:
            return _expected(earlier, run)
        return (
            min(requests[run.start - 1], requests[run.stop]) if run.start and run.stop < 24 else 0
        )

    silent = _runs(hours, [not count for count in requests])
    return [run for run in silent if expected(run) >= SMALLEST_HOLE]


def _missing_hours(holes: Sequence[slice]) -> Iterator[Remark]:
    if holes:
        yield Remark(
            "missing_hours",
            f"Nothing was logged {_in_words(holes)}.",
            "The site is normally busy then, so it was down or a part of the log is missing.",
        )


def _missing_servers(
    today: DayTotals, recent: Sequence[DayTotals], hours: Sequence[int]
) -> Iterator[Remark]:
    def past(server: str) -> list[list[int]]:
        return [day.requests_by_server.get(server, [0] * 24) for day in recent]

    def is_made_up_for(server: str, run: slice) -> bool:
        """By logs that are otherwise silent then: the hours came late, or the log was renamed."""
        unusual = sum(
            counts[hour]
            for name, counts in today.requests_by_server.items()
            for hour in range(run.start, run.stop)
            if not _expected(past(name), slice(hour, hour + 1))
        )
        return unusual >= _expected(past(server), run) / 2

    for server in sorted({server for day in recent for server in day.requests_by_server}):
        silent = _holes(today.requests_by_server.get(server, [0] * 24), past(server), hours)
        if not (holes := [run for run in silent if not is_made_up_for(server, run)]):
            continue
        share = median(sum(n) / day.requests for n, day in zip(past(server), recent, strict=True))
        if share < SMALLEST_SERVER_SHARE:
            continue
        last_seen = max(day.day for day in recent if server in day.requests_by_server)
        state, seen = "missing", f" and was last seen on {short_day(last_seen)}"
        if server in today.requests_by_server:
            state, seen = f"silent {_in_words(holes)}", ""
        yield Remark(
            "missing_server",
            f"The log “{log_text(server)}” is {state}.",
            f"It usually holds {percent(share, 0)} of the requests{seen}. Without it counts are "
            "too low, and visits that it served in part lose their clicks. Add it and run again.",
        )


def _outage(today: DayTotals) -> Iterator[Remark]:
    errors, requests = today.server_errors_by_hour, today.requests_by_hour
    logged = [hour for hour in range(24) if requests[hour]]
    failing = _runs(logged, [2 * n > total for n, total in zip(errors, requests, strict=True)])
    if runs := [run for run in failing if sum(errors[run]) >= SMALLEST_OUTAGE]:
        yield Remark(
            "outage",
            f"The site answered most requests with a server error {_in_words(runs)}.",
            f"{counted(sum(sum(errors[run]) for run in runs), 'request')} got a 5xx status then. "
            "Those visitors saw no page, so they count in no visit.",
        )


def _rejects(today: DayTotals) -> Iterator[Remark]:
    share = today.rejected / (today.rejected + today.requests or 1)
    if share >= REJECTED_SHARE:
        worst = today.rejects[0]
        yield Remark(
            "rejects",
            f"{counted(today.rejected, 'line')} ({percent(share)}) could not be read.",
            f"See {worst['file']}, from line {count(worst['first_line'])}: {worst['reason']}.",
        )


def _untracked_goals(today: DayTotals) -> Iterator[Remark]:
    for name, goal in today.goals.items():
        if goal.untracked:
            title = f"The goal “{name}” was not tracked."
            detail = f"{goal.untracked.rstrip('.')}. The day counts in none of that goal's figures."
            yield Remark("untracked_goal", title, detail[:1].upper() + detail[1:])


def _bot_wave(today: DayTotals, recent: Sequence[DayTotals]) -> Iterator[Remark]:
    usual = median([day.bot_sessions for day in recent] or [today.bot_sessions])
    if today.bot_sessions < max(2 * usual, usual + SMALLEST_WAVE):
        return
    if not count_movement(Sides(recent, [today]), lambda day: day.bot_sessions).moved:
        return
    reason = max(today.bots, key=lambda r: today.bots[r] - median(d.bots.get(r, 0) for d in recent))
    yield Remark(
        "bot_wave",
        f"A wave of bots made {count(today.bot_sessions)} sessions, "
        f"against a usual {count(usual)}.",
        f"The rule “{reason}” caught most of the rise. These sessions count in no landing, pattern "
        "or model, but any of the wave that passed for people do.",
    )


def _crowding(today: DayTotals) -> Iterator[Remark]:
    share = today.busiest_address_share
    if share >= CROWDING_SHARE and share * today.visits >= SMALLEST_WAVE:
        yield Remark(
            "crowded_address",
            f"One address made {percent(share, 0)} of the visits.",
            "If it is a proxy, name it in trusted_proxies; if it is a bot, in bots.networks.",
        )


def _open_labels(today: DayTotals) -> Iterator[Remark]:
    goal = today.goal(CLICK)
    if (waiting := goal.landings - goal.labelled) > OPEN_SHARE * goal.landings:
        yield Remark(
            "open_labels",
            f"{count(waiting)} of {counted(goal.landings, 'landing')} may still get a click.",
            "They are left out until later logs settle them. A click is known at once and a leave "
            "only after the session gap, so the click rate reads too high until then.",
        )


def _failed_checks(today: DayTotals) -> Iterator[Remark]:
    for check in today.failed_checks:
        yield Remark(
            "failed_check",
            f"The check “{check['expectation']}” failed.",
            f"In the table {check['table_name']}: {check['detail']}.",
        )
