"""Links: next pages that a browser may fetch ahead, with the chance that it will need them."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from urllib.parse import quote

import pyarrow as pa

from pipeline.engine.job import Job
from pipeline.ingest.cleaning.secrets import ADDRESS_MARK, EMAIL_MARK
from pipeline.ingest.cleaning.single import RequestCleaner
from pipeline.ingest.cleaning.texts import LONGEST_TEXT
from pipeline.next_page.side_effects import may_change_state
from pipeline.settings.privacy import FEWEST_VISITORS
from pipeline.settings.sources import Source
from pipeline.warehouse.file_types import file_extensions
from pipeline.warehouse.page_rules import ANY_ROUTE, PageRules, globs
from pipeline.warehouse.project import Project

SAMPLED_ACTIONS = 50_000
MOST_CONTEXTS = 10_000
MOST_LINKS = 20
STRENGTH, DISCOUNT = 4.5, 0.6
"""Of the Pitman-Yor smoothing, about where the champion's fitting starts."""

MARKS = (EMAIL_MARK, ADDRESS_MARK, "(token-")
# A browser would take these to another host, or to another path.
MISLEADING = re.compile(r"^(?!/)|^//|/\.\.?(/|$)")
OFFERED = pa.schema(dict.fromkeys(["host", "page", "url"], pa.string()))


def count_moves(job: Job) -> None:
    actions = job.row_count("actions")
    last_visitor = (2**63 - 1) * SAMPLED_ACTIONS // max(actions, SAMPLED_ACTIONS)
    job.write("next_page_moves", job.select("next_page/moves", last_visitor=last_visitor))
    uses = job.select(
        "next_page/page_uses", last_visitor=last_visitor, fewest_visitors=FEWEST_VISITORS
    )
    job.write("next_page_uses", uses)


def choose_links(job: Job) -> None:
    settings = job.settings.next_page
    cleaner = cleaner_of(job.project, job.facts["kept_parameters"])
    barred = list(globs(settings.never_fetch))
    viewed = job.select(
        "next_page/viewed_pages", fewest_visitors=FEWEST_VISITORS, most_pages=settings.max_pages
    )
    offered = [
        {"host": host, "page": page, "url": url}
        for host, page, spelling in zip(*viewed.to_pydict().values(), strict=True)
        if not any(fnmatchcase((host or "") * whole + page, glob) for glob, whole in barred)
        if (url := url_of(page, spelling, cleaner))
    ]
    with job.lending(offered=pa.Table.from_pylist(offered, OFFERED)):
        links = job.select(
            "next_page/links",
            strength=STRENGTH,
            discount=DISCOUNT,
            most_contexts=MOST_CONTEXTS,
            most_links=MOST_LINKS,
        )
    job.write("next_page_links", links)


def url_of(page: str, spelling: str | None, cleaner: RequestCleaner) -> str | None:
    """The URL that shows the page, if one is known and harmless. `spelling` is that of its path."""
    shown = re.sub(f"{ANY_ROUTE}$", "", page)
    if any(mark in shown for mark in MARKS) or len(shown) >= LONGEST_TEXT:
        return None
    path, mark, query = shown.partition("?")
    url = quote(spelling or path, "/%:@!$&'()*+,;=") + mark + quote(query, "=&")
    # The name of a page with a query or a route that was not kept cannot be made again.
    if "#" in shown or MISLEADING.search(url) or name_of(url, cleaner) != page:
        return None
    is_download = path.rpartition(".")[2].lower() in file_extensions()
    return None if is_download or may_change_state(shown) else url


def name_of(url: str, cleaner: RequestCleaner) -> str:
    target = cleaner.target(url)
    return PageRules.name(target["page"], target["query"], target["route_id"])


def cleaner_of(project: Project, kept_parameters: Sequence[str]) -> RequestCleaner:
    source = Source(keep_parameters=tuple(kept_parameters))
    return RequestCleaner(source, project.key, project.folder)
