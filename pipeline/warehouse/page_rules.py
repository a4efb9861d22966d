"""The project's page patterns, as SQL conditions and as tests of a single request."""

import fnmatch
import re
from collections.abc import Callable, Iterator, Sequence
from urllib.parse import unquote

from pipeline.settings import Settings
from pipeline.settings.goals import CLICK, ClickGoal, Goal, method_and_pattern

INDEX_FILE = r"(?i)/(index\.(s?html?|php)|default\.(aspx?|html?))$"
"""What a server shows for a folder."""
ANY_ROUTE = "#" + "[0-9a-f]" * 8

PageTest = Callable[[str, str | None], bool]


def globs(patterns: Sequence[str]) -> Iterator[tuple[str, bool]]:
    """Each spelling of each pattern, and whether it is matched against host and page."""
    for pattern in patterns:
        start, slash, path = unquote(pattern).partition("/")
        names_host = bool(slash) and "." in start
        root = f"{start.lower() if names_host else start}{slash}"
        # Pages are decoded and have no trailing slash, so `/cart/*` must match `/cart` too.
        paths = [path.rstrip("/"), path.removesuffix("/*").rstrip("/"), _folder_page(path)]
        for spelling in dict.fromkeys(root + each for each in paths):
            yield spelling, names_host
            if not spelling.endswith("*"):
                yield spelling + ANY_ROUTE, names_host


def _folder_page(path: str) -> str:
    path, mark, query = path.partition("?")
    return re.sub(INDEX_FILE, "", f"/{path}").strip("/") + mark + query


class PageRules:
    """What the macros say of a page, without DuckDB."""

    def __init__(self, settings: Settings) -> None:
        self._groups = [(group, _test([group])) for group in settings.pages.groups]
        goals: dict[str, ClickGoal | Goal] = {CLICK: settings.goal, **settings.goals}
        self._pages = {
            name: (_test(goal.reach), _test(goal.ignore)) for name, goal in goals.items()
        }
        self._events = {name: goal.event for name, goal in settings.goals.items()}
        self._requests = {
            name: _test([p for m, p in map(method_and_pattern, goal.request) if m in (None, "GET")])
            for name, goal in settings.goals.items()
        }

    @staticmethod
    def name(page: str, query: str | None = None, route_id: int | None = None) -> str:
        name = re.sub(INDEX_FILE, "", page) or "/"
        name += "" if query is None else f"?{query}"
        return name if route_id is None else f"{name}#{route_id & 0xFFFFFFFF:08x}"

    def group(self, page: str, host: str | None = None) -> str:
        return next((group for group, matches in self._groups if matches(page, host)), page)

    def meets(
        self, goal: str, page: str | None = None, host: str | None = None, event: str | None = None
    ) -> bool:
        """Whether this event, or a view of this page after another, meets the goal."""
        if event is not None or page is None:
            return event in self._events.get(goal, ())
        is_reached, is_ignored = self._pages[goal]
        is_requested = goal in self._requests and self._requests[goal](page, host)
        return is_requested or (is_reached(page, host) and not is_ignored(page, host))


def _test(patterns: Sequence[str]) -> PageTest:
    tests = [(re.compile(fnmatch.translate(glob)).match, whole) for glob, whole in globs(patterns)]
    return lambda page, host: any(
        match((host or "") + page if whole else page) for match, whole in tests
    )
