"""What changed by more than noise, and who is behind it."""

from collections.abc import Callable, Iterator

from markupsafe import Markup

from pipeline.report.causes import Cause
from pipeline.report.charts import bar_chart
from pipeline.report.comparison import Change
from pipeline.report.evidence import Evidence, Row
from pipeline.report.faults import LOG_HOLES
from pipeline.report.pages import group_words
from pipeline.report.totals import GoalTotals
from pipeline.report.wording import (
    Remark,
    capitalised,
    compact,
    count,
    goal_noun,
    goal_verb,
    listed,
    money,
    percent,
    rate,
    short_day,
)

FIGURES: dict[str, Callable[[float | None], str]] = {
    "landings": count,
    "rate": rate,
    "value": money,
}
LARGE_PART = 0.3


def build(evidence: Evidence) -> Row:
    changes = {
        goal: {figure: getattr(comparison, figure) for figure in FIGURES}
        for goal, comparison in evidence.comparisons.items()
    }
    first = changes[evidence.goals[0]]
    # Goals mostly share their landings, so those are told once.
    told = [(evidence.goals[0], "landings", first["landings"])] + [
        (goal, figure, changes[goal][figure]) for goal in changes for figure in ("rate", "value")
    ]
    told.sort(key=lambda one: not one[2].moved)
    causes = [_causes(*one) for one in told]
    return {
        "baseline": evidence.baseline,
        "days_compared": [day.day for day in evidence.sides.after],
        "hours_compared": evidence.hours_compared,
        "changes": changes,
        "landings": first["landings"],
        "click_rate": first["rate"],
        "causes": [cause for found in causes for cause in found],
        "mix": [_mix_shift(cause) for cause in first["rate"].causes if cause.kind == "mix"],
        "answers": {"change": list(_answer(evidence, told, causes))},
        "charts": _charts(evidence),
    }


def _answer(
    evidence: Evidence, told: list[tuple[str, str, Change]], causes: list[list[Remark]]
) -> Iterator[str]:
    outages = [(d, f) for d, found in evidence.faults.items() for f in found if f.kind == "outage"]
    for day, fault in outages:
        yield fault.title if evidence.period.kind == "day" else f"{short_day(day)}: {fault.title}"
    steady = []
    for (goal, figure, change), found in zip(told, causes, strict=True):
        name = _name(goal, figure, evidence.hours_compared)
        titles = [cause.title for cause in found]
        if change.moved:
            yield " ".join([_move(evidence, name, change, FIGURES[figure]), *titles])
        elif titles:
            yield " ".join(titles)
        elif change.verdict == "noise":
            steady.append(name)
    has_moved = any(change.moved for *_, change in told)
    compared = (fault for day in evidence.sides.after for fault in evidence.faults[day.day])
    if has_moved and any(fault.kind in LOG_HOLES for fault in compared):
        yield "Look at the data first: its holes can move these figures."
    if has_moved or outages or any(causes):
        return
    if steady:
        yield f"Nothing beyond noise. {capitalised(listed(steady))} stayed within the usual range."
    elif evidence.baseline:
        yield "It is too early to tell."
    else:
        yield f"There is no earlier {evidence.period.kind} yet."


def _name(goal: str, figure: str, hours: int) -> str:
    if figure == "landings":
        return "the number of landings" + (f" before {hours:02}:00" if hours < 24 else "")
    return f"the {goal_noun(goal)} {figure}"


def _move(
    evidence: Evidence, name: str, change: Change, show: Callable[[float | None], str]
) -> str:
    by = "" if change.change is None else f" by {percent(abs(change.change), 0)}"
    verb = "rose" if change.verdict == "up" else "fell"
    usual = "a usual " if evidence.period.kind == "day" else ""
    return (
        f"{capitalised(name)} {verb}{by}, to {show(change.value)} from {usual}{show(change.usual)}."
    )


def _causes(goal: str, figure: str, change: Change) -> list[Remark]:
    """The named groups that matter, in words. A value has the groups of its rate."""
    if figure == "value":
        return [_value_cause(change)] if change.causes else []
    large = [c for c in change.causes if c.items and (c.share >= LARGE_PART or not change.moved)]
    if change.causes and not large and figure == "rate":
        detail = "Look for something that touches everyone: the site, the logging or the calendar."
        return [Remark("general", "No one group of visitors accounts for it.", detail)]
    return [_in_words(goal, cause, change) for cause in large]


def _in_words(goal: str, cause: Cause, change: Change) -> Remark:
    who = f"{'other ' * cause.is_remainder}visitors {group_words(cause.items)}"
    part = "all" if cause.share > 0.9 else percent(cause.share, 0)
    detail = f"That accounts for {part} of the change." if change.moved else ""
    if cause.kind == "volume":
        title = (
            f"{capitalised(who)} landed {count(cause.after)} times, against {count(cause.before)}."
        )
        return Remark("volume", title, detail)
    if cause.kind == "mix":
        shares = f"{percent(cause.after, 0)} of the landings, against {percent(cause.before, 0)}"
        return Remark("mix", f"The mix changed: {who} made {shares}.", detail)
    return Remark(
        "behaviour",
        f"{capitalised(who)} became {'more' if cause.effect > 0 else 'less'} likely to "
        f"{goal_verb(goal)}: {rate(cause.after)}, against {rate(cause.before)}.",
        f"They made {percent(cause.landings_share, 0)} of the landings. {detail}".strip(),
    )


def _value_cause(change: Change) -> Remark:
    words = {
        "volume": "the number of landings",
        "mix": "who came",
        "rate": "the value of a landing",
    }
    shares = {kind: sum(c.share for c in change.causes if c.kind == kind) for kind in words}
    kind = max(shares, key=lambda kind: shares[kind])
    parts = ", ".join(f"{name} {percent(share, 0)}" for name, share in shares.items())
    title = f"That is mostly a change in {words[kind]}."
    return Remark({"rate": "general"}.get(kind, kind), title, f"Shares of the change: {parts}.")


def _mix_shift(cause: Cause) -> Row:
    item = " and ".join(cause.items)
    return {"item": item, "usual_share": cause.before, "share": cause.after, "effect": cause.effect}


def _charts(evidence: Evidence) -> dict[str, Markup]:
    """A period's landings and each goal's rate, day by day."""
    if len(evidence.days) < 2:
        return {}
    days, first = evidence.period.days, evidence.goals[0]
    labels = [f"{day:%a}" if evidence.period.kind == "week" else short_day(day) for day in days]
    landings = {day.day: day.goal(first).landings for day in evidence.days}
    heights = list(map(landings.get, days))
    charts = {"Landings": bar_chart("Landings", labels, heights, y_format=compact)}
    for goal in evidence.goals:
        title = f"{capitalised(goal_noun(goal))} rate"
        rates = {day.day: GoalTotals.added([day.goal(goal)]).rate for day in evidence.days}
        charts[title] = bar_chart(title, labels, list(map(rates.get, days)), y_format=percent)
    return charts
