"""SQL macros: those in sql/macros/, and those that carry the project's page patterns."""

from collections.abc import Sequence
from urllib.parse import unquote

from duckdb import DuckDBPyConnection

from pipeline.resources import SQL, query
from pipeline.settings import Settings
from pipeline.warehouse.database import literal


def define_macros(database: DuckDBPyConnection, settings: Settings) -> None:
    pages, goal = settings.pages, settings.goal
    groups = "".join(f"when {_matches([group])} then {literal(group)} " for group in pages.groups)
    bodies = {
        "is_included_page": _matches(pages.include),
        "is_excluded_page": _matches(pages.exclude),
        "is_landing_page": _matches(goal.landing),
        "is_goal_page": f"{_matches(goal.reach)} and not {_matches(goal.ignore)}",
        "page_group": f"case {groups}else page end" if groups else "page",
    }
    for name, body in bodies.items():
        database.execute(f"create macro {name}(page, host := null) as {body}")
    for path in sorted((SQL / "macros").glob("*.sql")):
        database.execute(query(f"macros/{path.stem}"))


def _matches(patterns: Sequence[str]) -> str:
    if "*" in patterns:
        return "true"
    tests = [
        f"{_subject(pattern)} glob {literal(spelling)}"
        for pattern in patterns
        for spelling in _spellings(pattern)
    ]
    return f"({' or '.join(tests)})" if tests else "false"


def _subject(pattern: str) -> str:
    return "concat(host, page)" if _names_a_host(pattern) else "page"


def _names_a_host(pattern: str) -> bool:
    host, slash, _ = pattern.partition("/")
    return bool(slash) and "." in host


def _spellings(pattern: str) -> list[str]:
    """Stored pages are decoded and have no trailing slash, so `/cart/*` must match `/cart` too."""
    start, slash, path = unquote(pattern).partition("/")
    if not slash:
        return [start]
    root = f"{start.lower() if _names_a_host(pattern) else start}/"
    folder = [path.removesuffix("/*")] if path.endswith("/*") else []
    return [root + spelling for spelling in (path.rstrip("/"), *folder)]
