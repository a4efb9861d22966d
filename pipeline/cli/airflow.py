"""`airflow`."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import click

from pipeline.cli.options import project_option
from pipeline.cli.output import say
from pipeline.errors import UsageError

if TYPE_CHECKING:
    from pipeline.warehouse.project import Project


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8080, show_default=True)
@project_option
def airflow(project: "Project", port: int) -> None:
    """Start Airflow and its UI for this project, on loopback. Ctrl-C stops it."""
    from pipeline.orchestration.client import USER
    from pipeline.orchestration.launcher import local_airflow

    if not any(source.paths for source in project.settings.sources):
        raise UsageError(
            f"The settings of {project.folder} name no logs for Airflow to read. "
            "Start with `clicksift init LOG`."
        )
    project.prepare()
    say("Starting Airflow...")
    with suppress(KeyboardInterrupt), interruptible(), local_airflow(project, port) as running:
        click.echo(f"Airflow is at {running.client.url}")
        say(f"Log in as {USER}, with the password in {running.password_file}")
        say("Ctrl-C stops it.")
        running.services.wait_for(lambda: None, pause=1)
    say("Airflow has stopped.")


@contextmanager
def interruptible() -> Iterator[None]:
    """Treat `kill` and a closed terminal like Ctrl-C, so that no server is left behind."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As under nohup.
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, signal.default_int_handler) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
