"""Opening a project, as each command and Python entry point does."""

import os
from typing import TYPE_CHECKING

from pipeline.warehouse.catalog import open_catalog
from pipeline.warehouse.project import Project

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def open_project(folder: str | os.PathLike[str] | None = None) -> Project:
    return Project(folder)


def connect(project: str | os.PathLike[str] | Project | None = None) -> "DuckDBPyConnection":
    """An in-memory DuckDB connection that sees the project's tables, and days added later."""
    return open_catalog(project if isinstance(project, Project) else open_project(project))
