from datetime import datetime, timedelta

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from pytest import approx

from pipeline.models import visit_model
from pipeline.models.landings import among
from pipeline.models.row_scorer import RowScorer
from pipeline.models.samples import merge_shards
from pipeline.models.visit_samples import moments_of, with_marks
from pipeline.models.visits import Action, visit_attributes
from pipeline.resources import query
from pipeline.warehouse.macros import define_macros
from tests.models.simulated import SETTINGS, champion_of, landings, window_of

# From each page, the chance of going on to the next; after the last comes the goal.
FUNNEL = {"/": None, "/mugs": 0.5, "/basket": 0.6}


def action_row(session, action):
    return dict(
        zip(("session_id", "seconds", "page", "event_name"), (session, *action), strict=True)
    )


def test_the_attributes_of_a_visit():
    actions = [Action(0, "/"), Action(8, "/shop/mugs"), Action(9, None, "add"), Action(30, "/")]
    assert visit_attributes(actions) == {
        "pages so far": "3",
        "distinct pages so far": "2",
        "current page": "/",
        "current folder": None,
        "views of the current page": "2-3",
        "previous page": "/shop/mugs",
        "last action": "page view",
        "time to the current page": "20-39 s",
        "time on the previous page": "20-39 s",
        "views of /": "2-3",
        "views of /shop/mugs": "1",
        "events add": "1",
    }
    untimed = visit_attributes([Action(0, "/"), Action(None, "/shop/mugs")])
    assert (untimed["current folder"], untimed["time on the previous page"]) == ("/shop", None)


@pytest.mark.parametrize(
    ("reached_step", "is_click", "seconds"),
    [
        (None, False, [0, 1, 3, 4, 5]),
        (5, False, [0, 1, 3]),
        (0, False, [0]),
        (None, True, [0, 1, 3]),
    ],
)
def test_a_visit_is_cut_before_the_action_that_meets_its_goal(reached_step, is_click, seconds):
    steps = [
        ("event", "/", "early"),
        ("pageview", "/", None),
        ("event", "/", "play"),
        ("request", "/api", "POST"),
        ("pageview", "/", None),
        ("pageview", "/mugs", None),
        ("event", "/mugs", "add"),
    ]
    rows = [
        {"session_id": session, "step": step, "host": "a.org", "kind": kind, "page": page}
        | {"name": name, "occurred_at": datetime(2026, 3, 2, 10) + timedelta(seconds=step)}
        for session in (1, 2)
        for step, (kind, page, name) in enumerate(steps)
    ]
    database = duckdb.connect()
    define_macros(database, SETTINGS)
    database.register("actions", pa.Table.from_pylist(rows[::-1]))
    database.register(
        "drawn", pa.table({"session_id": [2], "reached_step": pa.array([reached_step], "int32")})
    )
    parameters = {"most_actions": 200, "is_click": is_click}
    found = database.execute(query("models/drawn_actions"), parameters).fetchall()
    assert [row[:2] for row in found] == [(2, second) for second in seconds]


def test_training_sees_what_serving_computes():
    random = np.random.default_rng(0)
    actions = [Action(0, "/")] + [
        Action(7 * n, f"/{random.integers(5)}/a", random.choice([None, None, "add", "play"]))
        for n in range(1, 120)
    ]
    moments = moments_of(pa.Table.from_pylist([action_row(3, a) for a in actions]))
    assert 15 < len(moments) < 40
    for row in with_marks(moments, visit_attributes(actions)).to_pylist():
        found = {name[2:]: text for name, text in row.items() if name[:2] == "a_" and text}
        served = visit_attributes(actions[: row["step"]])
        assert found == {name: text for name, text in served.items() if text}


def funnel_day(seed):
    """Phones leave the first page more often. Later, the device says nothing."""
    day, random = landings(6000, lambda **_: 0.0, seed), np.random.default_rng(seed + 100)
    rows, reached = [], []
    for session, device in zip(
        *day.select(["session_id", "a_device"]).to_pydict().values(), strict=True
    ):
        for step, (page, chance) in enumerate(FUNNEL.items()):
            rows.append(action_row(session, Action(10.0 * step, page)))
            if not (goes_on := random.random() < (chance or (0.1 if device == "phone" else 0.4))):
                break
        reached.append(goes_on)
    return day.drop_columns("reached").append_column("reached", [reached]), pa.Table.from_pylist(
        rows
    )


def test_the_visit_model_recovers_the_true_chance_at_each_depth_from_a_sample():
    days, actions = zip(*map(funnel_day, range(4)), strict=True)
    whole = window_of(*days)
    first = whole.reservoirs[whole.days[0]]["session_id"][0].as_py()
    private = pa.Table.from_pylist(
        [action_row(first, Action(30 + n, "/reset/secret")) for n in range(6)], actions[0].schema
    )
    actions = [pa.concat_tables([actions[0], private]).sort_by("session_id"), *actions[1:]]
    moments = {
        day: moments_of(among(taken, merge_shards([rows], 2000)))
        for (day, rows), taken in zip(whole.reservoirs.items(), actions, strict=True)
    }
    past, today = window_of(*days[:3]), whole.days[-1]
    champion = champion_of(past)
    model = visit_model.train(past, moments.__getitem__, champion).model
    assert "secret" in str(moments[whole.days[0]].to_pydict())
    assert "secret" not in str(model.vocabulary.to_json())
    scorer, visit = RowScorer(model), [Action(10 * n, page) for n, page in enumerate(FUNNEL)]
    for device in ("phone", "desktop"):
        chances = [
            scorer.probability({"device": device} | visit_attributes(visit[:n])) for n in (2, 3)
        ]
        assert chances == approx([0.3, 0.6], abs=0.05)
    judged = visit_model.judge(model, champion, whole.reservoirs[today], moments[today])
    assert [row["visits"] for row in judged] == approx([1500, 750], rel=0.1)
    for figure in ("rate", "mean_probability"):
        assert [row[figure] for row in judged] == approx([0.3, 0.6], abs=0.05)
