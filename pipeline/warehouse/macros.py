"""SQL macros: those in sql/macros/, and those that carry the project's page patterns."""

from collections.abc import Sequence

from duckdb import DuckDBPyConnection

from pipeline.resources import SQL, query
from pipeline.settings import Settings
from pipeline.settings.goals import ClickGoal, Goal, method_and_pattern
from pipeline.warehouse.database import literal
from pipeline.warehouse.file_types import file_extensions
from pipeline.warehouse.page_rules import INDEX_FILE, globs


def define_macros(database: DuckDBPyConnection, settings: Settings) -> None:
    pages, goal = settings.pages, settings.goal
    groups = "".join(f"when {_matches([group])} then {literal(group)} " for group in pages.groups)
    bodies = {
        "is_included_page": _matches(pages.include),
        "is_excluded_page": _matches(pages.exclude),
        "is_landing_page": _matches(goal.landing),
        "is_goal_page": _reaches(goal),
        "page_group": f"case {groups}else page end" if groups else "page",
    }
    for name, body in bodies.items():
        database.execute(f"create macro {name}(page, host := null) as {body}")
    database.execute(f"create macro index_file() as {literal(INDEX_FILE)}")
    files = literal(rf"(?i)\.({'|'.join(file_extensions())})$")
    database.execute(f"create macro is_file(page) as regexp_extract(page, {files}) != ''")
    for path in sorted((SQL / "macros").glob("*.sql")):
        database.execute(query(f"macros/{path.stem}"))


def define_goal_macros(database: DuckDBPyConnection, goal: Goal) -> None:
    """A named goal's patterns, for this connection alone."""
    requests = [
        _matches([pattern]) + (f" and method = {literal(method)}" if method else "")
        for method, pattern in map(method_and_pattern, goal.request)
    ]
    bodies = {
        "starts_goal(page, host)": _matches(goal.landing),
        "reaches_goal(page, host)": _reaches(goal),
        "requests_goal(method, page, host)": " or ".join(requests) or "false",
    }
    for signature, body in bodies.items():
        database.execute(f"create or replace temp macro {signature} as {body}")


def _reaches(goal: ClickGoal | Goal) -> str:
    return f"{_matches(goal.reach)} and not {_matches(goal.ignore)}"


def _matches(patterns: Sequence[str]) -> str:
    if "*" in patterns:
        return "true"
    tests = [
        f"{'concat(host, page)' if names_host else 'page'} glob {literal(glob)}"
        for glob, names_host in globs(patterns)
    ]
    return f"({' or '.join(tests)})" if tests else "false"
