"""A project's stored next-page models, taking URLs or paths as a log has them."""

import os
from collections.abc import Sequence
from datetime import date

import duckdb
import numpy as np
import polars as pl

from pipeline.errors import DataError, UsageError
from pipeline.next_page.storage import Record, model_from, read_records
from pipeline.next_page.views import cut
from pipeline.next_page.visits import FIRST_PAGE, Visits, as_visit, encode
from pipeline.runs.opening import open_project
from pipeline.serving.next_page_links import Links
from pipeline.steps.next_page_links import cleaner_of, name_of
from pipeline.steps.next_page_names import visits_by_view
from pipeline.steps.next_pages import kept_parameters
from pipeline.steps.registry import plan
from pipeline.warehouse.macros import define_macros
from pipeline.warehouse.project import Project


class ProjectModel:
    """The models of the window that ends on `day`. `models` takes the view's own names."""

    def __init__(self, project: Project, day: date, view: str, record: Record) -> None:
        settings = project.settings
        self._cleaner = cleaner_of(project, kept_parameters(settings))
        self.day, self.view, self.models = day, view, model_from(record)
        self._settings, self._depth = settings, record["depth"]
        self._known = set(self.models.counts.pages)
        self._database = duckdb.connect()
        define_macros(self._database, settings)

    def names(self, pages: Sequence[str]) -> list[str]:
        """The visit as this view sees it. Products and categories may also be given by name."""
        pages = as_visit(pages)
        if self.view != "types" and self._known.issuperset(pages):
            return list(pages)
        spelled = [page if page in self._known else name_of(page, self._cleaner) for page in pages]
        distinct, codes = encode(pl.Series(spelled, dtype=pl.String))
        given = Visits.from_codes(distinct.to_list(), codes, np.array([len(codes)]))
        with self._database.cursor() as connection:
            visit = cut(visits_by_view(connection, self._settings, given)[self.view], self._depth)
        return [visit.pages[symbol - FIRST_PAGE] for symbol in visit.symbols[:-1]]

    def unknown(self, pages: Sequence[str]) -> list[str]:
        """The pages that tell the model nothing."""
        return [page for page in dict.fromkeys(pages) if not self._known & {*self.names([page])}]

    def predict(
        self, pages: Sequence[str], top: int = 5, model: str = "champion"
    ) -> list[tuple[str, float]]:
        """The likeliest next pages, or `end`, after a visit that began with `pages`."""
        return self.models.predict(self.names(pages), top, model)


def load_next_page_model(
    project: str | os.PathLike[str] | None = None, day: date | None = None, view: str = "types"
) -> ProjectModel:
    """The project's latest next-page model of this view, or its latest up to `day`."""
    return latest_model(open_project(project), day, view)


def fetchable_pages(
    project: Project, last_day: date | None, urls: Sequence[str], top: int
) -> list[tuple[str, float]]:
    """As the scoring service answers. A path is on the host of the first URL."""
    if not (links := Links.load(plan(project), last_day)):
        raise DataError(
            f"there are no next pages {f'up to {last_day}' if last_day else 'yet'}. "
            "`clicksift run` learns them"
        )
    cleaner = cleaner_of(project, kept_parameters(project.settings))
    host = cleaner.target(urls[-1])["host"] or cleaner.target(urls[0])["host"]
    return links.predict([name_of(url, cleaner) for url in urls], top, host)


def latest_model(project: Project, last_day: date | None, view: str) -> ProjectModel:
    if view not in (views := project.settings.next_page.views):
        raise UsageError(
            f"this project has no view {view!r}, only {', '.join(views)}. "
            "Products need next_page.product in the settings, and categories next_page.categories"
        )
    planner = plan(project)
    for day in reversed(planner.calendar.days):
        files = planner.stored_files("next_page_models", day) if day <= (last_day or day) else ()
        for file in files:
            if record := read_records(file).get(view):
                return ProjectModel(project, day, view, record)
    steps = "pages" if view == "types" else "products (an id in the query needs keep_parameters)"
    raise DataError(
        f"there is no next-page model of {view} {f'up to {last_day}' if last_day else 'yet'}. "
        f"`clicksift run` makes one from visits of two or more {steps}"
    )
