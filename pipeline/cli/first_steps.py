"""`init` and `check`."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from pipeline.cli.options import logs_argument, project_option
from pipeline.cli.output import print_records, printable, say
from pipeline.errors import DataError, UsageError

if TYPE_CHECKING:
    from pipeline.ingest.discovery import LogFile
    from pipeline.ingest.formats.description import Description
    from pipeline.warehouse.project import Project

MOST_FILES_DESCRIBED = 8


@click.command()
@click.argument("logs", nargs=-1, required=True, metavar="LOG...")
@project_option
def init(project: "Project", logs: tuple[str, ...]) -> None:
    """Write a commented clicksift.toml that fits these logs, and try it."""
    from pipeline.runs.proposals import page_parameters, proxy_networks
    from pipeline.settings import SETTINGS_FILE
    from pipeline.settings.log_paths import lasting_patterns
    from pipeline.settings.proposal import settings_text, zone_for
    from pipeline.warehouse.project import FORMAT_KEY, Project

    path = project.folder / SETTINGS_FILE
    if path.exists():
        raise UsageError(f"{path} exists. Edit it, or move it away to start again.")
    files = _find(project, logs)
    described = _describe(project, files).values()
    offsets = _offsets(described)
    if project.store.stamp(FORMAT_KEY):
        zone, reason = project.settings.timezone, "as in the warehouse"
    elif any(offsets) and (fitting := zone_for(offsets)):
        zone, reason = fitting, "a guess that fits the logs' offsets"
    else:
        zone, reason = "UTC", "the logs do not tell where the site's visitors live"
    paths, samples = (
        lasting_patterns(logs, project.folder),
        [each.first_lines for each in described],
    )
    text = settings_text(
        paths=paths,
        formats=sorted({description.format for description in described}) or ["none yet"],
        table_columns=next((found.columns for found in described if found.is_table), None),
        timezone=zone,
        timezone_reason=reason,
        proxies=proxy_networks(samples),
        parameters=page_parameters(samples),
    )
    project.folder.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    say(f"Wrote {path}, with the time zone {zone}: {reason}.")
    say(f"Each run reads what is new in {', '.join(paths)}.")
    if goals := _show_trial(Project(project.folder), files):
        commented = ("# " + goal.replace("\n", "\n# ") for goal in goals)
        with path.open("a", encoding="utf-8") as file:
            print("\n# Goals that these logs could have:", *commented, sep="\n\n", file=file)
    say("\nNext: edit the settings if need be, then `clicksift run`.")


@click.command()
@logs_argument
@project_option
def check(project: "Project", logs: tuple[str, ...]) -> None:
    """Show what a run would make of the logs, and store nothing."""
    _show_trial(project, _find(project, logs))


def _show_trial(project: "Project", files: Sequence["LogFile"]) -> list[str]:
    """Returns the settings of the goals that it proposed."""
    from pipeline.runs.trial import try_logs
    from pipeline.settings.proposal import goal_texts

    described = _describe(project, files)
    formats = [
        {
            "file": file.name,
            "format": found.format,
            "fields": list(found.columns) + found.attributes,
        }
        for file, found in described.items()
    ]
    _section("Formats", formats)
    trial = try_logs(project, files)
    _section("Sample", trial.sample)
    _section(f"Dates, in {project.settings.timezone}", trial.dates if trial.sample else [])
    _section("Rejected lines", trial.rejects)
    _section("Left out", trial.left_out)
    _section("Funnel", [{"stage": stage, "count": n} for stage, n in trial.funnel.items()])
    _section("Possible goals", trial.goals)
    ways = [(row["way"], row["what"]) for row in trial.goals]
    if goals := goal_texts(ways, taken=list(project.settings.goals)):
        click.echo("\nTo predict one, add it to clicksift.toml, like this:")
        for line in goals[0].split("\n"):
            click.echo(printable(line))
    zone_advice = _on_time_zone(project, _offsets(described.values()))
    for advice in (*zone_advice, *_on_sources(project, described), *trial.advice):
        click.echo(printable(f"\nNote: {advice}"))
    for error in trial.errors:
        say(f"Error: {error}")
    if trial.errors:
        sys.exit(1)
    return goals


def _find(project: "Project", logs: Sequence[str]) -> list["LogFile"]:
    from pipeline.ingest.discovery import find_logs

    files, unmatched = find_logs(project, logs)
    if not files:
        hint = "Name a log, or list it under [[sources]] in clicksift.toml."
        raise UsageError(f"No file matches {', '.join(unmatched)}." if unmatched else hint)
    return files


def _describe(project: "Project", files: Sequence["LogFile"]) -> dict["LogFile", "Description"]:
    """Files spread over the list, so that a change of format or of summer time shows."""
    from pipeline.ingest.discovery import sources_of
    from pipeline.ingest.formats.description import describe_file

    described = {}
    for file in files[:: -(-len(files) // MOST_FILES_DESCRIBED)]:
        with suppress(DataError):  # The trial names the file and the cause.
            described[file] = describe_file(file, sources_of(project)[file.source_number])
    return described


def _offsets(described: Iterable["Description"]) -> dict[int, datetime]:
    return {minutes: at for found in described for minutes, at in found.offsets.items()}


def _on_time_zone(project: "Project", offsets: Mapping[int, datetime]) -> list[str]:
    from pipeline.settings.proposal import zone_for

    if project.settings.timezone == "UTC" and any(offsets) and (zone := zone_for(offsets)):
        return [
            f'The logs keep local time. To cut days by it, set timezone = "{zone}" or its like.'
        ]
    return []


def _on_sources(project: "Project", described: Mapping["LogFile", "Description"]) -> list[str]:
    from pipeline.ingest.discovery import sources_of
    from pipeline.runs.proposals import page_parameters, proxy_networks
    from pipeline.settings.proposal import advice_on_source

    advice = []
    for number, source in enumerate(sources_of(project)):
        samples = [each.first_lines for f, each in described.items() if f.source_number == number]
        advice += advice_on_source(
            proxies=[] if source.trusted_proxies else proxy_networks(samples),
            parameters=[] if source.keep_parameters else page_parameters(samples),
        )
    return advice


def _section(title: str, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        click.secho(f"\n{title}", bold=True)
        print_records(rows, "table")
