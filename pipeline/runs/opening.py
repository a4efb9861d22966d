"""Opening a project, as each command and Python entry point does."""

import os
import sys
from typing import TYPE_CHECKING

from pipeline.warehouse.catalog import open_catalog
from pipeline.warehouse.project import Project

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def open_project(folder: str | os.PathLike[str] | None = None) -> Project:
    """A warehouse of an earlier format is migrated first."""
    if (project := Project(folder)).is_outdated:
        from pipeline.migration.format_1 import migrate

        print(f"Upgrading {project.store.url('')} to this release's format.", file=sys.stderr)
        migrate(project)
        project = Project(folder)
    return project


def connect(project: str | os.PathLike[str] | Project | None = None) -> "DuckDBPyConnection":
    """An in-memory DuckDB connection that sees the project's tables, and days added later."""
    return open_catalog(project if isinstance(project, Project) else open_project(project))
