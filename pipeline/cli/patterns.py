"""`sample` and `mine`: patterns from any transaction file or table, with no project."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from pipeline.cli.output import format_option, print_rows, say

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
STATISTICS = ("positives", "negatives", "rate", "lift", "lift_low", "lift_high", "information_gain")
DATA_OPTIONS = (
    click.argument("file", type=FILE),
    click.option("--label", metavar="COLUMN=VALUE", help="The positives' value, or their item."),
    click.option("--negatives", type=FILE, help="The other class, instead of --label."),
    click.option("--invert", is_flag=True, help="Find the patterns of the other class."),
    click.option("--ignore", metavar="NAME", multiple=True, help="Leave out a column or an item."),
    click.option("--bins", default=5, show_default=True, help="Bins for numbers; 0 for none."),
    click.option("--separator", help="Between a transaction's items.  [default: white space]"),
    click.option("--max-length", type=int, help="The most items in a pattern."),
    click.option("--seed", default=0, show_default=True, help="The same seed, the same result."),
    click.option(
        "--shards",
        type=click.IntRange(1, 256),
        default=1,
        show_default=True,
        help="Parts to split the work into, run on threads.",
    ),
    format_option,
)


def data_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(DATA_OPTIONS):
        command = option(command)
    return command


@click.command()
@click.option(
    "--measure",
    type=click.Choice(["frequency", "area", "discriminativity"]),
    help="[default: discriminativity with two classes, else frequency]",
)
@click.option("--count", default=100, show_default=True, help="How many patterns to draw.")
@click.option("--jumps", is_flag=True, help="Use AJ-RES reservoirs, whose draws depend on shards.")
@data_options
def sample(file: Path, output_format: str, **options: Any) -> None:
    """Draw patterns in proportion to a measure, exactly.

    FILE holds one transaction a line (.dat, .txt) or a table (.csv, .tsv, .parquet).
    """
    from pipeline.patterns.sampling import sample_patterns

    print_rows(["items"], ([items] for items in sample_patterns(file, **options)), output_format)


@click.command()
@click.option(
    "--count",
    type=click.IntRange(1, 100_000),
    default=1000,
    show_default=True,
    help="How many patterns to draw.",
)
@click.option(
    "--coverage",
    type=click.IntRange(min=1),
    default=4,
    show_default=True,
    help="How many times the selection covers the positives.",
)
@click.option(
    "--shortening",
    type=click.Choice(["best", "random"]),
    default="best",
    show_default=True,
    help="Best removal first, or a random walk.",
)
@click.option(
    "--quality",
    type=click.Choice(["gain", "wracc"]),
    default="gain",
    show_default=True,
    help="Search by information gain, or by weighted relative accuracy.",
)
@click.option("--beam/--no-beam", default=True, help="Add a beam search's finds to the draws.")
@data_options
def mine(
    file: Path,
    count: int,
    coverage: int,
    shortening: str,
    quality: str,
    beam: bool,
    invert: bool,
    max_length: int | None,
    seed: int,
    shards: int,
    output_format: str,
    **reading: Any,
) -> None:
    """Find short patterns that mark one class.

    FILE holds one transaction a line (.dat, .txt) or a table (.csv, .tsv, .parquet).
    """
    from pipeline.patterns.datasets import open_dataset
    from pipeline.patterns.mining import Miner

    if reading["label"] is None and reading["negatives"] is None:
        raise click.UsageError("Give --label COLUMN=VALUE or --negatives FILE.")
    dataset = open_dataset(file, **reading)
    rows, labels = dataset.labelled_rows()
    miner = Miner(rows, labels != invert, seed, max_length, quality)
    candidates = miner.candidates(count, beam=beam, shortening=shortening, shards=shards)
    findings = miner.findings(candidates, coverage)
    say(f"{miner.totals[0]:,} positive and {miner.totals[1]:,} negative rows.")
    if not findings:
        say("No pattern stands out from chance.")
    names = dataset.namer([finding.items for finding in findings])
    print_rows(
        ["items", *STATISTICS, "folded"],
        (
            [items, *(getattr(finding, name) for name in STATISTICS), len(finding.similar)]
            for items, finding in zip(names, findings, strict=True)
        ),
        output_format,
    )
