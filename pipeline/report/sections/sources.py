"""Who sent the visitors: channels, referrers and campaigns, with each goal's rate."""

from pipeline.report.evidence import Evidence, Row
from pipeline.report.totals import added_by

ATTRIBUTES = ("channel", "referrer", "campaign")
SHOWN = 10


def build(evidence: Evidence) -> Row:
    rows = [
        row | dict.fromkeys(("labelled", "reached", "value"), 0) if is_broken else row
        for day in evidence.days
        for row in day.sources
        for is_broken in [day.goal(row["goal"]).untracked]
    ]
    sources: dict[str, dict[str, Row]] = {attribute: {} for attribute in ATTRIBUTES}
    for row in added_by(rows, "attribute", "name", "goal"):
        source = sources[row["attribute"]].setdefault(row["name"], {"landings": 0, "goals": {}})
        source["landings"] = max(source["landings"], row["landings"])
        rate = row["reached"] / row["labelled"] if row["labelled"] else None
        source["goals"][row["goal"]] = {"rate": rate, "value": round(row["value"], 2)}
    return {"sources": {attribute: _largest(found) for attribute, found in sources.items()}}


def _largest(sources: dict[str, Row]) -> list[Row]:
    names = sorted(sources, key=lambda name: (-sources[name]["landings"], name))
    return [{"name": name} | sources[name] for name in names[:SHOWN]]
