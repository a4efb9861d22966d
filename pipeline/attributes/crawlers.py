"""Which user agents declare a machine, by CrawlerDetect's list."""

import re
from collections.abc import Sequence

import polars as pl
from crawlerdetect.providers import crawlers, exclusions

LOOKAROUND = re.compile(r"\(\?<?[!=]")


def declared_bots(agents: Sequence[str]) -> list[str]:
    """The library's own verdicts, with its patterns run by a far faster engine."""
    frame = pl.DataFrame({"agent": agents}, schema={"agent": pl.String}).with_columns(
        rest=pl.col("agent").str.strip_chars().str.replace_all(_any_of(exclusions.data), "")
    )
    rests = frame["rest"].unique()
    plain = [pattern for pattern in crawlers.data if not LOOKAROUND.search(pattern)]
    # Polars' engine has no look-around, which a pattern or two need.
    special = [re.compile(p, re.IGNORECASE) for p in crawlers.data if LOOKAROUND.search(p)]
    found = rests.filter(rests.str.contains(_any_of(plain))).to_list()
    found += [rest for rest in rests if any(pattern.search(rest) for pattern in special)]
    return frame.filter(pl.col("rest").is_in(found))["agent"].to_list()


def _any_of(patterns: Sequence[str]) -> str:
    return f"(?i){'|'.join(patterns)}"
