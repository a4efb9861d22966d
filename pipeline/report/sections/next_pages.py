"""Common steps and paths, and how well the next page was predicted."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import pairwise

from pipeline.report.evidence import Evidence, Row

SHOWN = 6
FEWEST_RULE_CASES = 3


def build(evidence: Evidence) -> Row:
    """By view, the head of each list."""
    shared = [row["page"] for day in evidence.days for row in day.pages]

    def may_name(pages: Sequence[str]) -> bool:
        """A page or a group of them must stand for one that enough visitors saw."""
        return evidence.fewest_visitors == 1 or all(
            name in ("start", "end") or any(fnmatchcase(page, name) for page in shared)
            for name in pages
        )

    def is_worth_showing(pages: Sequence[str]) -> bool:
        return all(one != following for one, following in pairwise(pages)) and may_name(pages)

    paths = sorted(evidence.rows("next_page_paths"), key=lambda row: -row["occurrences"])
    lists = {
        "steps": (
            row for row in paths if len(row["pages"]) == 2 and is_worth_showing(row["pages"])
        ),
        "paths": (row for row in paths if len(row["pages"]) > 2 and is_worth_showing(row["pages"])),
        "exits": (row for row in evidence.rows("next_page_exits") if may_name([row["page"]])),
        # What follows the start of a visit is its entry page, which needs no rule.
        "rules": (
            rule
            for rule in evidence.rows("next_page_rules", learner="set_covering")
            if rule["antecedent"] not in ([], ["start"])
            and rule["rule_count"] >= FEWEST_RULE_CASES
            and is_worth_showing([*rule["antecedent"], rule["next_page"]])
        ),
        "metrics": iter(evidence.rows("next_page_metrics")),
    }
    views: dict[str, dict[str, list[Row]]] = {}
    for name, rows in lists.items():
        for row in rows:
            view = views.setdefault(row.pop("view_name"), {name: [] for name in lists})
            if len(view[name]) < SHOWN:
                view[name].append(row)
    return {"next_pages": views}
