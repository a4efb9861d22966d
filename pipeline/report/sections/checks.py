"""The day's checks. Those that failed are among its faults too."""

from pipeline.report.evidence import Evidence, Row


def build(evidence: Evidence) -> Row:
    return {"checks": evidence.rows("checks")}
