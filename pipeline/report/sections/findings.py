"""Each goal's findings as they stood on the period's last day, ranked by what is at stake."""

import json
from collections.abc import Sequence
from datetime import date

from pipeline.attributes.items import OTHER_THAN, attribute_of, in_words, other_than_item, values_in
from pipeline.report.evidence import Evidence, Row, rows_in
from pipeline.report.pages import group_words
from pipeline.report.wording import count, goal_verb, log_text, money, percent, rate
from pipeline.settings.goals import CLICK

MOST_TO_LOOK_AT = 3
LONGEST_LIST = 60
"""In characters. A longer group is named by its commonest value, and listed below."""
NOTHING: Row = {"basis": None, "groups": [], "segmentation": None}


def build(evidence: Evidence) -> Row:
    day = evidence.days[-1].day
    rows = rows_in(evidence.stored("pattern_results").get(day, ()))
    rows = [_told(row) for row in rows if row["rank"]]
    goals = {}
    for file in evidence.stored("findings.json").get(day, ()):
        stored = json.loads(file.read_bytes())
        goals[stored.pop("goal")] = stored | {"basis": stored["basis"] and _dated(stored["basis"])}
    clicks = goals.get(CLICK, NOTHING)
    if parts := clicks["segmentation"]:
        for segment in parts["segments"]:
            segment["patterns"] = [
                row
                for row in rows
                if row["goal"] == CLICK and _names(row, parts["attribute"], segment["value"])
            ]
    # What has a value matters most, and the click least.
    valued = {row["goal"] for row in rows if row["value_at_stake"] is not None}
    order = sorted(goals, key=lambda goal: (goal not in valued, goal == CLICK))
    return clicks | {
        "patterns": rows,
        "findings": {goal: goals[goal] for goal in order},
        "to_look_at": _to_look_at(rows, order),
    }


def _names(row: Row, attribute: str, value: str | None) -> bool:
    own = (item for item in row["items"] if attribute_of(item) == attribute)
    return any(item == f"{attribute}={value}" or value in values_in(item) for item in own)


def _dated(basis: Row) -> Row:
    days = ("first_day", "last_day", "found_on")
    return basis | {key: date.fromisoformat(basis[key]) for key in days}


def _told(row: Row) -> Row:
    words, listed = zip(*map(_in_words, row["items"]), strict=True)
    values = [value for values in listed for value in values]
    return row | {"who": ", ".join(words), "listed": values}


def _in_words(item: str) -> tuple[str, list[str]]:
    """A phrase, and the values that it leaves unnamed."""
    values, attribute = list(map(log_text, values_in(item))), attribute_of(item)
    if other := OTHER_THAN.fullmatch(item):
        return in_words(other_than_item(attribute, log_text(other[2]))), []
    if not values:
        return group_words([item]), []
    if values == values_in(item) and len("".join(values)) <= LONGEST_LIST:
        return in_words(item), []
    others = f"{len(values) - 1} others" if len(values) > 2 else values[1]
    return in_words(f"{attribute}={values[0]} or {others}"), values[1:] if len(values) > 2 else []


def _to_look_at(rows: Sequence[Row], goals: Sequence[str]) -> list[str]:
    """The first goal that has findings speaks; the others would mostly repeat it."""
    standing = [row for row in rows if row["status"] != "faded"]
    goal = next((goal for goal in goals if any(row["goal"] == goal for row in standing)), None)
    return [_sentence(row) for row in standing if row["goal"] == goal][:MOST_TO_LOOK_AT]


def _sentence(row: Row) -> str:
    stake, value, verb = row["at_stake"], row["value_at_stake"], goal_verb(row["goal"])
    worth = f", worth {money(abs(value))}" if value and value * stake > 0 else ""
    return (
        f"Visitors {row['who']} make {percent(row['landing_share'], 0)} of landings. "
        f"{rate(row['click_rate'])} of them {verb}, against {rate(row['like_rate'])} of like "
        f"landings: about {_amount(stake)} a week {'more' if stake > 0 else 'short'} "
        f"(±{_amount(row['at_stake_high'] - stake)}){worth}."
    )


def _amount(goals: float) -> str:
    return count(abs(goals)) if abs(goals) >= 1 else f"{abs(goals):.1g}"
