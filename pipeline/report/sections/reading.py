"""What was read, and where visits began and ended."""

from pipeline.report.evidence import Evidence, Row
from pipeline.report.totals import added_by

SHOWN = 15


def build(evidence: Evidence) -> Row:
    pages = added_by((row for day in evidence.days for row in day.pages), "page")
    return {
        "pages": sorted(pages, key=lambda row: (-row["view_count"], row["page"]))[:SHOWN],
        "fewest_visitors": evidence.fewest_visitors,
        "sampled_share": min(day.sampled_share for day in evidence.days),
    }
