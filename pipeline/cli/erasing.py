"""`erase`."""

import sys
from typing import TYPE_CHECKING

import click

from pipeline.cli.building import build_days
from pipeline.cli.options import project_option
from pipeline.cli.output import print_records, say
from pipeline.errors import UsageError
from pipeline.report.wording import counted

if TYPE_CHECKING:
    from pipeline.privacy.subjects import Identifier
    from pipeline.warehouse.project import Project

MOST_SHOWN = 20


@click.command()
@click.option("--ip", multiple=True, metavar="IP", help="An address, or an IPv6 /64.")
@click.option("--cookie", multiple=True, metavar="VALUE", help="The value of the visitor's cookie.")
@click.option("--visitor", multiple=True, metavar="ID", help="The source's id, or a visitor_id.")
@click.option("--yes", is_flag=True, help="Do not ask.")
@project_option
def erase(
    project: "Project",
    ip: tuple[str, ...],
    cookie: tuple[str, ...],
    visitor: tuple[str, ...],
    yes: bool,
) -> None:
    """Remove a visitor for good, and rebuild what was derived.

    All requests go of each visitor who ever used the address or cookie. Options may be
    repeated. Tombstones keep the visitors out of later ingests. The source logs are untouched.
    """
    from pipeline.privacy.erasure import order_erasure
    from pipeline.privacy.subjects import find_subject
    from pipeline.steps.registry import plan

    given: dict[Identifier, tuple[str, ...]] = {"ip": ip, "cookie": cookie, "visitor": visitor}
    named = [(kind, text.strip()) for kind, texts in given.items() for text in texts]
    if not named or not all(text for _, text in named):
        raise UsageError("Say whom to erase, with --ip, --cookie or --visitor.")
    if not project.exists:
        raise UsageError(f"{project.folder} has no warehouse, so there is nothing to erase.")
    project.prepare()
    subjects = [find_subject(project, kind, text) for kind, text in named]
    visitors = list({row["visitor_id"]: row for one in subjects for row in one.visitors}.values())
    requests = counted(sum(row["requests"] for row in visitors), "request")
    found = f"{requests} of {counted(len(visitors), 'visitor')}"
    if visitors:
        print_records(visitors[:MOST_SHOWN], "table")
    question = f"Erase {found} for good?" if visitors else "Nothing matches. Keep out from now on?"
    if not yes:
        click.confirm(question, abort=True, err=True)

    order_erasure(project, [one.tombstones for one in subjects])
    all_built = build_days(project)
    planner = plan(project)
    # Days that were built on the last good files of a failed day have gone with those.
    if any(planner.state(task) == "due" for task in planner.due()):
        all_built = build_days(project)
    say(f"Erased {found}. Tombstones keep them out of later ingests.")
    if expired := planner.expired:
        say(f"{counted(len(expired), 'expired day')}: only totals were left, and they stay.")
    say("The source logs are untouched, and so are backups and copies of reports.")
    sys.exit(0 if all_built else 1)
