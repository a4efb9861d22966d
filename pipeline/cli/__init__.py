"""The `clicksift` command. A command imports heavy libraries only once it runs."""

import io
import sys
from importlib import import_module

import click

from pipeline.cli.output import say
from pipeline.errors import explanation
from pipeline.tuning import tune_process

COMMANDS = {
    "init": "first_steps:init",
    "check": "first_steps:check",
    "run": "building:run",
    "ingest": "building:ingest",
    "status": "building:status",
    "sql": "querying:sql",
    "compare": "comparing:compare",
    "score": "scoring:score",
    "serve": "scoring:serve",
    "audience": "scoring:audience",
    "experiment": "clicks:experiment",
    "sample": "patterns:sample",
    "mine": "patterns:mine",
    "next-page": "next_page:next_page",
    "forget": "forgetting:forget",
    "erase": "erasing:erase",
    "demo": "demo:demo",
    "airflow": "airflow:airflow",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, name = COMMANDS[cmd_name].split(":")
        return getattr(import_module(f"pipeline.cli.{module}"), name)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except Exception as error:
            if not (message := explanation(error)):
                raise
            say(f"Error: {message}")
            sys.exit(getattr(error, "exit_status", 1))


@click.group(cls=Commands)
@click.version_option(package_name="clicksift")
@click.option("--project", metavar="DIR", help="The project folder.")
def main(project: str | None) -> None:
    """From raw web logs to readable click patterns, daily models and reports."""
    tune_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
