"""Scoring one visit, at its landing or later, for each goal."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from pipeline.attributes.items import Row
from pipeline.engine.planner import Planner
from pipeline.models.names import STORED
from pipeline.models.row_scorer import RowScorer
from pipeline.models.visits import Action, visit_attributes
from pipeline.serving.arrivals import Arrivals, Landing, LaterAction, state_file
from pipeline.serving.goal_models import GoalModels, model_days, no_model, read_models, require_goal
from pipeline.serving.messages import Answer, NextPage, Reason, Request, Score
from pipeline.serving.next_page_links import Links, links_file
from pipeline.warehouse.layout import Output
from pipeline.warehouse.receipts import File

MOST_REASONS = 5
LEAST_EFFECT = 0.005


class Succession(NamedTuple):
    """As in the daily job, a landing is scored by models that did not learn from its day."""

    newest_day: date
    after: GoalModels
    until: GoalModels


def stored_versions(planner: Planner) -> list[File | None]:
    """Changes whenever a scorer made now would read other files."""
    return [state_file(planner), links_file(planner)] + [
        planner.file(Output(STORED, goal), day)
        for goal in planner.project.settings.goal_names
        for day in model_days(planner, goal)
    ]


class Scorer:
    """With `last_day`, every request gets the models of that day, or of the last before it."""

    def __init__(self, planner: Planner, last_day: date | None = None) -> None:
        self._project, self._last_day = planner.project, last_day
        self.arrivals = Arrivals(planner)
        self._links = Links.load(planner, last_day)
        self.goals: dict[str, Succession] = {}
        for goal in planner.project.settings.goal_names:
            days = model_days(planner, goal, last_day)
            if newest := read_models(planner, goal, days):
                earlier = None if last_day else read_models(planner, goal, days[1:])
                self.goals[goal] = Succession(days[0], newest, earlier or newest)

    def fall_back_on(self, former: "Scorer") -> None:
        """Keep its models for the goals whose own are being rebuilt, or were lost."""
        self._links = self._links or former._links
        known = former.goals | self.goals
        self.goals = {g: known[g] for g in self._project.settings.goal_names if g in known}

    def score(self, request: Request) -> Answer:
        landing = self.arrivals.landing(request)
        later = self.arrivals.later(landing, request) if request.then else ()
        so_far = self._so_far(landing, later) if later else None
        scores: dict[str, Score] = {}
        model_day = date.min
        for goal in request.goals or self.goals or self._project.settings.goal_names:
            models = self.models(goal, landing.day)
            row, scorer = landing.row(goal), models.at_landing
            if so_far and models.in_visit:
                row, scorer = row | so_far, models.in_visit
            is_met = bool(later) and self._is_met(goal, landing, later)
            scores[goal] = {"probability": 1.0 if is_met else scorer.probability(row)}
            if request.explain:
                scores[goal]["reasons"] = [] if is_met else _reasons(scorer, row)
                scores[goal]["patterns"] = models.matched(row)
            model_day = max(model_day, models.day)
        answer: Answer = {"model_day": model_day.isoformat(), "goals": scores}
        if request.next_pages:
            answer["next_pages"] = self._next_pages(landing, later, request.next_pages)
        return answer

    def models(self, goal: str, day: date) -> GoalModels:
        if not (found := self.goals.get(goal)):
            require_goal(self._project.settings, goal)
            raise no_model(self._project, goal, self._last_day)
        return found.after if day > found.newest_day else found.until

    def _so_far(self, landing: Landing, later: Sequence[LaterAction]) -> dict[str, str | None]:
        group = self.arrivals.rules.pages.group
        actions = (Action(at, page and group(page, host), event) for at, page, host, event in later)
        return visit_attributes([Action(0, landing.attributes["entry_page"]), *actions])

    def _is_met(self, goal: str, landing: Landing, later: Sequence[LaterAction]) -> bool:
        """A reload of the first page reaches nothing."""
        return any(
            self.arrivals.rules.pages.meets(goal, page, host, event)
            for _, page, host, event in later
            if event or (page, host) != (landing.page, landing.host)
        )

    def _next_pages(
        self, landing: Landing, later: Sequence[LaterAction], count: int
    ) -> list[NextPage]:
        views: list[Landing | LaterAction] = [landing, *(one for one in later if not one.event)]
        pages = [view.page for view in views if view.page]
        found = self._links.predict(pages, count, views[-1].host) if self._links else []
        return [{"page": url, "probability": chance} for url, chance in found]


def _reasons(scorer: RowScorer, row: Row) -> list[Reason]:
    return [
        {"items": items, "effect": round(effect, 4)}
        for items, effect in scorer.effects(row, MOST_REASONS)
        if abs(effect) >= LEAST_EFFECT
    ]
