"""`clicksift score`, `serve` and `audience`: put the models to work."""

import os
from datetime import datetime
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from pipeline.cli.options import DAY, folder_option, project_option
from pipeline.cli.output import format_option, print_rows, say
from pipeline.errors import UsageError
from pipeline.report.wording import counted

if TYPE_CHECKING:
    from pipeline.warehouse.project import Project

SHORTEST_TOKEN = 16

goal_option = click.option("--goal", default="click", show_default=True, metavar="NAME")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--day", type=DAY, help="Use this day's model.  [default: the latest before each landing]"
)
@goal_option
@format_option
@project_option
def score(
    project: "Project", file: Path, day: datetime | None, goal: str, output_format: str
) -> None:
    """The probability of a goal for each landing in a log or table. Nothing is stored."""
    import polars as pl

    from pipeline.serving.batches import score_file

    scored, notes = score_file(project, file, goal, day.date() if day else None)
    # Polars makes Python's values several times as fast as Arrow.
    print_rows(scored.column_names, pl.DataFrame(scored).iter_rows(), output_format)
    for note in (*notes, f"Found {counted(len(scored), 'landing')} of people."):
        say(note)


@click.command()
@click.option(
    "--ids",
    type=click.File("rb"),
    required=True,
    help="Your own visitor ids or cookie values, one a line; - reads standard input.",
)
@click.option("--top", type=click.IntRange(min=1), help="Print only so many.")
@goal_option
@format_option
@project_option
def audience(
    project: "Project", ids: BinaryIO, top: int | None, goal: str, output_format: str
) -> None:
    """Your visitors, ranked by the probability of a goal on a visit now. No id is stored."""
    from pipeline.serving.audience import ids_in, ranked
    from pipeline.steps.registry import plan

    given = ids_in(ids.read(), ids.name)
    known = ranked(plan(project), goal, given)
    print_rows(("id", "probability"), known[:top], output_format)
    say(f"Of {counted(len(given), 'id')}, the warehouse knows {len(known):,}.")


@click.command()
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. Any but loopback needs a token in CLICKSIFT_TOKEN.",
)
@click.option("--port", type=click.IntRange(1, 65535), default=8090, show_default=True)
@click.option("--workers", type=click.IntRange(min=1), default=1, show_default=True)
@folder_option
def serve(folder: Path, host: str, port: int, workers: int) -> None:
    """Score visits over HTTP while they happen."""
    import uvicorn

    from pipeline.settings import load_settings

    token = os.environ.get("CLICKSIFT_TOKEN")
    if (token or not _is_loopback(host)) and len(token or "") < SHORTEST_TOKEN:
        raise UsageError(
            f"Set CLICKSIFT_TOKEN to a secret of at least {SHORTEST_TOKEN} characters. Without "
            "one, the service listens on loopback only."
        )
    load_settings(folder)
    os.environ["CLICKSIFT_PROJECT"] = str(folder)
    say(f"Scoring at http://{f'[{host}]' if ':' in host else host}:{port}/score")
    uvicorn.run(
        "pipeline.serving.service:application",
        factory=True,
        host=host,
        port=port,
        workers=workers,
        lifespan="on",
        ws="none",
        log_level="warning",
        # An access log would name the callers.
        access_log=False,
        proxy_headers=False,
        server_header=False,
    )


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
