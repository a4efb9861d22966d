"""Options that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

DAY = click.DateTime(["%Y-%m-%d"])

logs_argument = click.argument("logs", nargs=-1, metavar="[LOG]...")


def folder_option(command: Callable[..., None]) -> Callable[..., None]:
    """Pass `folder`: --project after or before the command, CLICKSIFT_PROJECT, or here."""

    @click.option(
        "--project",
        metavar="DIR",
        help="The project folder.  [default: $CLICKSIFT_PROJECT, or the current folder]",
    )
    @functools.wraps(command)
    def wrapper(project: str | None, **arguments: Any) -> None:
        from pipeline.settings import project_folder

        chosen = project or click.get_current_context().find_root().params.get("project")
        command(folder=project_folder(chosen), **arguments)

    return wrapper


def project_option(command: Callable[..., None]) -> Callable[..., None]:
    """Pass `project`, opened with its settings."""

    @folder_option
    @functools.wraps(command)
    def wrapper(folder: Path, **arguments: Any) -> None:
        from pipeline.runs.opening import open_project

        command(project=open_project(folder), **arguments)

    return wrapper
