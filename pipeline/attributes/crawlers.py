"""Which user agents declare a machine, by CrawlerDetect's list and by their form."""

import re
from collections.abc import Sequence

import polars as pl
from crawlerdetect.providers import crawlers, exclusions

NO_BROWSER = (
    r"^Mozilla/[\d.]+ ?(\(compatible;?\))?$",  # Nothing but the customary prefix.
    r"Trident/.*Trident/",  # No browser names its engine twice.
    r"\) Qt/[\d.]+( Safari/|$)",  # The WebKit of screenshot tools.
    r"https?://|\(email\)",  # Only a machine says where to complain.
    r"[a-z]-User/\d",  # An AI assistant's fetcher.
)
# How a program names itself, unless the name is that of a browser.
BARE_NAME = r"^[\w.-]+/v?[\d.]+$|^[a-z]+(-[a-z]+)+$|compatible; "
BROWSER = r"^\S*(chrom|firefox|safari|edge|opera|lynx|w3m|dillo|browser)|MSIE|Konqueror|iCab"

# As one expression the list takes 100 µs an agent. Nearly all of it is plain words, which have a
# far faster search; a pattern or two need look-around, which only Python's engine has.
_PLAIN = re.compile(r"(\\\W|[^\\^$.|?*+()\[\]{}])*")
_LOOKAROUND = re.compile(r"\(\?<?[!=]")
_WORDS = [re.sub(r"\\(.)", r"\1", p) for p in crawlers.data if _PLAIN.fullmatch(p)]
_EXPRESSIONS = [p for p in crawlers.data if not (_PLAIN.fullmatch(p) or _LOOKAROUND.search(p))]
_SPECIAL = [re.compile(p, re.IGNORECASE) for p in crawlers.data if _LOOKAROUND.search(p)]


def declared_bots(agents: Sequence[str]) -> list[str]:
    frame = pl.DataFrame({"agent": agents}, schema={"agent": pl.String}).with_columns(
        rest=pl.col("agent").str.strip_chars().str.replace_all(_any_of(exclusions.data), "")
    )
    special = [rest for rest in frame["rest"].unique() if any(p.search(rest) for p in _SPECIAL)]
    is_bot = (
        pl.col("rest").str.contains_any(_WORDS, ascii_case_insensitive=True)
        | pl.col("rest").str.contains(_any_of(_EXPRESSIONS))
        | pl.col("rest").is_in(special)
        | pl.col("agent").str.contains(_any_of(NO_BROWSER))
        | (
            pl.col("agent").str.contains(_any_of([BARE_NAME]))
            & ~pl.col("agent").str.contains(_any_of([BROWSER]))
        )
    )
    return frame.filter(is_bot)["agent"].to_list()


def _any_of(patterns: Sequence[str]) -> str:
    return f"(?i){'|'.join(patterns)}"
