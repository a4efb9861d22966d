"""`clicksift next-page`: compare the models on sequence files, or ask the project's latest."""

from datetime import datetime
from pathlib import Path
from typing import Any

import click

from pipeline.cli.options import DAY, folder_option
from pipeline.cli.output import format_option, print_records, print_rows, say

SEQUENCE_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
PAGES = click.argument("pages", nargs=-1, required=True, metavar="PAGE...")
TOP = click.option(
    "--top", type=click.IntRange(min=1), default=5, show_default=True, help="How many."
)
LAST_DAY = click.option("--day", type=DAY, help="Use the latest model up to this day.")


@click.group()
def next_page() -> None:
    """Predict the next page of a visit."""


@next_page.command()
@click.option("--train", type=SEQUENCE_FILE, required=True, help="Visits to count.")
@click.option("--heldout", type=SEQUENCE_FILE, required=True, help="Visits to fit weights on.")
@click.option("--test", type=SEQUENCE_FILE, required=True, help="Visits to judge on.")
@click.option("--order", type=int, help="Symbols in the longest n-gram.  [default: 8]")
@click.option("--max-pages", type=int, help="Pool all rarer pages.  [default: 4000]")
@format_option
def evaluate(train: Path, heldout: Path, test: Path, output_format: str, **limits: Any) -> None:
    """Compare the five models on files that hold one visit a line."""
    from pipeline.next_page.files import read_visits
    from pipeline.next_page.model import NextPageModel

    train_visits, heldout_visits, test_visits = map(read_visits, (train, heldout, test))
    given = {name: value for name, value in limits.items() if value is not None}
    model = NextPageModel.fit(train_visits, heldout_visits, **given)
    print_records(model.evaluate(test_visits), output_format)


@next_page.command()
@PAGES
@TOP
@click.option("--view", default="types", show_default=True, help="Or products, or categories.")
@click.option("--model", default="champion", show_default=True, help="Or one of the other four.")
@LAST_DAY
@format_option
@folder_option
def predict(
    folder: Path,
    pages: tuple[str, ...],
    top: int,
    view: str,
    model: str,
    day: datetime | None,
    output_format: str,
) -> None:
    """The likeliest next pages of a visit that began with these pages."""
    from pipeline.serving.next_page_model import load_next_page_model

    loaded = load_next_page_model(folder, day.date() if day else None, view)
    predictions = loaded.predict(pages, top, model)
    if unknown := loaded.unknown(pages):
        say(f"The model of {loaded.day} does not know {', '.join(unknown)}, and falls back.")
    print_rows(["page", "probability"], predictions, output_format)


@next_page.command()
@PAGES
@TOP
@LAST_DAY
@format_option
@folder_option
def links(
    folder: Path, pages: tuple[str, ...], top: int, day: datetime | None, output_format: str
) -> None:
    """The real pages that a browser may fetch ahead, after these pages."""
    from pipeline.runs.opening import open_project
    from pipeline.serving.next_page_model import fetchable_pages

    found = fetchable_pages(open_project(folder), day.date() if day else None, pages, top)
    print_rows(["page", "probability"], found, output_format)
