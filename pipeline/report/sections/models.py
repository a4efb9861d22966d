"""How well the models of earlier days foretold this one, for each goal."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any

import numpy as np
from markupsafe import Markup

from pipeline.attributes.items import attribute_of
from pipeline.patterns.statistics import Z_95
from pipeline.report.causes import LEAST_STATISTIC, STATISTIC_PER_ITEM, deviance
from pipeline.report.charts import Series, bar_chart, line_chart
from pipeline.report.evidence import Evidence, Row
from pipeline.report.noise import Movement, Reading
from pipeline.report.pages import group_words
from pipeline.report.ranking import (
    FEWEST_OF_AN_OUTCOME,
    Curves,
    Ranking,
    curves_from,
    judged,
    stated_ranking,
)
from pipeline.report.totals import DayTotals
from pipeline.report.wording import (
    Remark,
    capitalised,
    counted,
    decimal,
    goal_noun,
    goal_verb,
    percent,
    short_day,
)

CHARTED = {"champion": "Champion", "nb_augmented": "Naive Bayes with patterns"}
AUC_SCATTER = 0.003
THIN_BELOW, POOLED_OUTCOMES, MOST_POOLED_LANDINGS = 100, 300, 200_000
"""With fewer of either outcome a day is pooled with earlier ones, until there are so many."""
FEWEST_LANDINGS, SMALLEST_LOSS, MOST_MISSES = 20, 0.0005, 4


@dataclass(frozen=True)
class Miss:
    item: str
    landings: int
    expected_rate: float
    click_rate: float
    excess_log_loss: float
    """What the gap adds to the day's mean log loss, at least."""


@dataclass(frozen=True)
class Judgement:
    champion: Row | None
    auc: Movement
    pooled_since: date | None
    pooled_ranking: Ranking | None
    curves: dict[str, Curves]
    """Over the pooled days, if there is a pooled ranking."""
    misses: list[Miss]


def build(evidence: Evidence) -> Row:
    metrics, curves = evidence.rows("metrics"), evidence.rows("curves")
    models = {
        goal: _judgement(evidence, goal, _of(goal, metrics), _of(goal, curves))
        for goal in evidence.goals
    }
    answers = {goal: list(_answer(evidence, goal, model)) for goal, model in models.items()}
    goal, click = next(iter(models.items()))
    rate = evidence.comparisons[goal].rate
    is_blamed = click.misses and (click.auc.verdict == "down" or rate.moved or rate.causes)
    return {
        **{key: getattr(click, key) for key in ("auc", "pooled_ranking", "curves", "misses")},
        "metrics": metrics,
        "comparisons": evidence.rows("comparisons"),
        "visit_metrics": evidence.rows("visit_metrics"),
        "models": {
            goal: vars(models[goal]) | {"answer": " ".join(answers[goal])} for goal in models
        },
        "causes": [_miss_cause(click.misses[0])] if is_blamed else [],
        "answers": {"model": answers[goal]},
        "charts": {goal: _charts(model.curves) for goal, model in models.items()},
    }


def _of(goal: str, rows: list[Row]) -> list[Row]:
    return [row for row in rows if row["goal"] == goal]


def _judgement(evidence: Evidence, goal: str, metrics: list[Row], points: list[Row]) -> Judgement:
    champion = next((row for row in metrics if row["model"] == "champion"), None)
    curves = {name: curves_from(p for p in points if p["model"] == name) for name in CHARTED}
    curves = {name: one for name, one in curves.items() if one and stated_ranking(champion)}
    days, pooled = _pooled_days(evidence, goal), None
    if days and evidence.select:
        scores = evidence.select("report/scores", goal=goal, days=days)
        pooled, pooled_curves = judged(
            *(scores[name].to_numpy() for name in ("probability", "reached", "visitor_id"))
        )
        curves = {"champion": pooled_curves} if pooled else curves
    is_scored = champion and champion["landings"] >= FEWEST_LANDINGS and champion["model_day"]
    misses = _misses(evidence, goal) if is_scored and evidence.hours_compared == 24 else []
    since = min(days) if pooled else None
    return Judgement(champion, _auc_movement(evidence, goal), since, pooled, curves, misses)


def _pooled_days(evidence: Evidence, goal: str) -> list[date]:
    """None unless the day is thin, and the days before it make up for that."""
    days, reached, labelled = list[date](), 0, 0
    for day in reversed(evidence.all_days):
        totals, enough = day.goal(goal), THIN_BELOW if len(days) == 1 else POOLED_OUTCOMES
        if min(reached, labelled - reached) >= enough or labelled > MOST_POOLED_LANDINGS:
            break
        if day.day in evidence.stored("outcomes") and not totals.untracked:
            days.append(day.day)
            reached, labelled = reached + totals.reached, labelled + totals.labelled
    is_enough = min(reached, labelled - reached) >= FEWEST_OF_AN_OUTCOME
    return days if len(days) > 1 and days[0] in evidence.period and is_enough else []


def _auc_movement(evidence: Evidence, goal: str) -> Movement:
    def read(day: DayTotals) -> Reading:
        ranking = Ranking(**day.goal(goal).ranking or {})
        return Reading(day.day, ranking.auc, ((ranking.auc_high - ranking.auc_low) / 2 / Z_95) ** 2)

    sides = evidence.sides.where(lambda day: day.goal(goal).ranking)
    if not sides.after:
        return Movement(None)
    auc = read(sides.after[0]).value
    return (
        Movement.of(auc, *sides.difference(read, AUC_SCATTER), 1) if sides.before else Movement(auc)
    )


def _misses(evidence: Evidence, goal: str) -> list[Miss]:
    """The items for which the champion's expectation cost the most, where chance is no excuse."""
    [day], cells = evidence.days, evidence.cells(goal, [evidence.period.first])
    if cells is None:
        return []
    totals, misses = day.goal(goal), []
    sums = np.column_stack(
        [cells.by_item(n) for n in (cells.labelled, cells.reached, cells.expected)]
    )
    for item, (landings, reached, expected) in zip(cells.names, sums.tolist(), strict=True):
        if landings < FEWEST_LANDINGS or not 0 < expected < landings:
            continue
        statistic = deviance(reached, landings, expected / landings)
        bar = (LEAST_STATISTIC + STATISTIC_PER_ITEM) * totals.design_effect / day.sampled_share
        if statistic > bar and (loss := statistic / 2 / totals.labelled) >= SMALLEST_LOSS:
            misses.append(
                Miss(item, round(landings), expected / landings, reached / landings, loss)
            )
    # The first of each attribute. Two names for the same landings have the same figures.
    kept: dict[str, Miss] = {}
    for miss in sorted(misses, key=lambda miss: -miss.excess_log_loss):
        if all(miss.landings != other.landings for other in kept.values()):
            kept.setdefault(attribute_of(miss.item), miss)
    return list(kept.values())[:MOST_MISSES]


def _miss_cause(miss: Miss) -> Remark:
    return Remark(
        "model",
        f"The model lost most among visitors {group_words([miss.item])}.",
        f"It expected {percent(miss.expected_rate)} of them to click, and "
        f"{percent(miss.click_rate)} did. Daily retraining will follow a lasting change.",
    )


def _answer(evidence: Evidence, goal: str, model: Judgement) -> Iterator[str]:
    row = model.champion
    if row is None or not row["landings"]:
        if evidence.previous_day is None:
            yield "There is none to judge yet: a day is scored only by a model of an earlier day."
        else:
            yield "It could not be judged: no landing has both a score and a known outcome."
        return
    if ranking := stated_ranking(row):
        yield _ranked(f"the model of {short_day(row['model_day'])}", ranking, goal)
    elif row["status"] == "base_rate":
        yield "There is too little data for a model so far, so every landing got the same score."
    else:
        yield (
            f"With {row['clicks']:,} of {counted(row['landings'], 'landing')} reaching the goal, "
            "this day alone cannot show how well it ranks visitors."
        )
    if model.pooled_ranking and model.pooled_since:
        since = short_day(model.pooled_since)
        if ranking:
            yield f"Over the days since {since} it had {_figures(model.pooled_ranking)}."
        else:
            yield _ranked(f"the daily models since {since}", model.pooled_ranking, goal)
    if model.auc.moved:
        yield f"The day's AUC is unlike the usual {decimal(model.auc.usual)}, by more than noise."
    yield (
        f"It expected a {goal_noun(goal)} rate of {percent(row['mean_probability'])}, and the day "
        f"had {percent(row['click_rate'])}."
    )
    if row["status"] == "last_good":
        yield row["note"]


def _figures(ranking: Ranking) -> str:
    return "AUC {}, likely {} to {}".format(*map(decimal, vars(ranking).values()))


def _ranked(subject: str, ranking: Ranking, goal: str) -> str:
    if ranking.auc_high < 0.5:
        return f"{capitalised(subject)} ranked visitors worse than chance ({_figures(ranking)})."
    if ranking.auc_low <= 0.5:
        return f"{capitalised(subject)} did not clearly beat chance ({_figures(ranking)})."
    return (
        f"Given one visitor who went on to {goal_verb(goal)} and one who did not, {subject} picked "
        f"the right one {percent(ranking.auc, 0)} of the time, where chance gives 50% "
        f"({_figures(ranking)})."
    )


def _charts(curves: dict[str, Curves]) -> dict[str, Markup]:
    if not (champion := curves.get("champion")):
        return {}
    whole = partial(percent, digits=0)
    shares: dict[str, Any] = {"x_format": whole, "y_format": whole, "x_range": (0, 1)}

    def lines(curve: str) -> list[Series]:
        return [Series(CHARTED[model], points[curve]) for model, points in curves.items()]

    _, rate = champion["precision_recall"][-1]
    top = min(1.0, 1.05 * max(max(point) for point in champion["calibration"]))
    fine = partial(percent, digits=0 if top > 0.05 else 2)
    return {
        "roc": line_chart(
            "ROC curve",
            [Series("Chance", [(0, 0), (1, 1)], "reference"), *lines("roc")],
            x_title="Share of the other landings flagged",
            y_title="Share of goals found",
            y_range=(0, 1),
            **shares,
        ),
        "precision_recall": line_chart(
            "Precision against recall",
            [Series("Chance", [(0, rate), (1, rate)], "reference"), *lines("precision_recall")],
            x_title="Recall: share of goals found",
            y_title="Precision",
            from_zero=True,
            **shares,
        ),
        "calibration": line_chart(
            "Actual against expected rate",
            [
                Series("Perfect", [(0, 0), (top, top)], "reference"),
                Series("Champion", champion["calibration"], "dotted_line"),
            ],
            x_title="Expected rate",
            y_title="Actual rate",
            x_format=fine,
            y_format=fine,
        ),
        "lift": bar_chart(
            "Lift in each tenth of the landings, by score",
            [f"{decile:g}" for decile, _ in champion["lift"]],
            [lift for _, lift in champion["lift"]],
            x_title="Tenth, highest scores first",
            y_title="Lift",
            y_format="{:.1f}×".format,
        ),
    }
