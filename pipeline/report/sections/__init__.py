"""The sections of a page, in order. Each is a module here, with a template of the same name.

The module's `build(evidence)` returns the section's figures. They become keys of the page's JSON,
and every template finds them in `report`. Three keys are shared: the lists `causes` and
`to_look_at`, and the dict `answers`. `charts` goes only to the section's own template. Planning
reads this list, so it imports none of the modules.
"""

from collections.abc import Mapping
from typing import NamedTuple

from pipeline.report.periods import Kind


class Section(NamedTuple):
    name: str
    title: str
    """In the page's menu."""
    inputs: Mapping[str, int] = {}
    """What it reads besides `totals.json`, and of how many days with data before the period."""
    periods: tuple[Kind, ...] = ("day", "week", "month", "range")


DAY: tuple[Kind, ...] = ("day",)
REWRITTEN: tuple[Kind, ...] = ("day", "week", "month")
"""An erasure rewrites these pages, so only they may name what one visitor did."""
SCORES = {
    "metrics": 0,
    "comparisons": 0,
    "curves": 0,
    "visit_metrics": 0,
    "outcomes": 21,
    "predictions": 21,
}
NEXT_PAGES = {f"next_page_{name}": 0 for name in ("paths", "exits", "rules", "metrics")}
FINDINGS = {"findings.json": 0, "pattern_results": 0}

SECTIONS = (
    Section("overview", ""),
    Section("reading", "Pages", {}, REWRITTEN),
    Section("sources", "Sources", {}, REWRITTEN),
    Section("funnel", "Funnel"),
    Section("findings", "Findings", FINDINGS, REWRITTEN),
    Section("changes", "Changes", {"segment_totals": 7}),
    Section("models", "Models", SCORES, DAY),
    Section("next_pages", "Next pages", NEXT_PAGES, DAY),
    Section("data", "Data"),
    Section("checks", "", {"checks": 0}, DAY),
)


def sections_of(kind: Kind) -> list[Section]:
    return [section for section in SECTIONS if kind in section.periods]
