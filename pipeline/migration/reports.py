"""Format 1's summary of a day as totals, so that an expired day still counts in its periods."""

from typing import Any

from pipeline.settings.goals import CLICK

SAME = ("requests_by_server", "requests_by_kind", "landings_by_hour", "bots", "rejected", "rejects")


def totals_from(summary: dict[str, Any]) -> dict[str, Any]:
    """Its slices may name what a single visitor did, and are left behind."""
    click = {
        "landings": sum(summary["landings_by_hour"]),
        "labelled": summary["labelled"],
        "reached": summary["clicks"],
        "design_effect": summary["design_effect"],
    }
    return {key: summary[key] for key in SAME} | {
        "visits": summary["people"],
        "goals": {CLICK: click},
    }
