"""`forget`."""

import sys
from typing import TYPE_CHECKING

import click

from pipeline.cli.building import build_days
from pipeline.cli.options import project_option
from pipeline.cli.output import say
from pipeline.errors import UsageError
from pipeline.report.wording import counted

if TYPE_CHECKING:
    from pipeline.warehouse.project import Project


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--all", "with_earlier", is_flag=True, help="Also what they held before.")
@click.option("--yes", is_flag=True, help="Do not ask.")
@project_option
def forget(project: "Project", files: tuple[str, ...], with_earlier: bool, yes: bool) -> None:
    """Take out what only these files brought, and rebuild what was derived.

    The files may be gone. They are left out for as long as their text stays the same.
    """
    from pipeline.ingest import forgetting
    from pipeline.ingest.summary import listed
    from pipeline.ingest.upkeep import tended_ledger
    from pipeline.warehouse.ledger import read_ledger

    if not project.exists:
        raise UsageError(f"{project.folder} has no warehouse, so there is nothing to forget.")
    project.prepare()
    choice = forgetting.choose(project, read_ledger(project.store), files, with_earlier)
    names = listed([seen.file for seen in choice.sightings])
    if choice.other_names:
        say(
            f"Note: lines that were also read as {listed(choice.other_names)} stay. If that is "
            "the same file under another name, name it too."
        )
    if choice.earlier_texts:
        texts = counted(choice.earlier_texts, "earlier text")
        say(f"Note: the lines of {texts} under the same name stay, unless --all is given.")
    if not yes:
        lines = counted(sum(stretch.lines for stretch in choice.stretches), "line")
        click.confirm(f"Forget {lines} of {names}?", abort=True, err=True)
    with tended_ledger(project) as ledger:
        choice = forgetting.choose(project, ledger, files, with_earlier)
        removed = forgetting.forget(project, ledger, choice)
        expired = len(ledger.expired)
    change = f"{counted(abs(removed), 'request')} {'more' if removed < 0 else 'fewer'}"
    say(f"Forgot {names}: {change}. `clicksift ingest --repair FILE` reads a file again.")
    if expired:
        say(f"{counted(expired, 'expired day')}: only totals were left, and they stay.")
    sys.exit(0 if build_days(project) else 1)
