"""What an ingest did."""

from dataclasses import dataclass, field, fields

MOST_FILES_PER_NOTE = 3


@dataclass
class IngestSummary:
    files_read: int = 0
    files_unchanged: int = 0
    lines: int = 0
    accepted: int = 0
    rejected: int = 0
    skipped: int = 0
    errors: list[str] = field(default_factory=list)
    """Refused files, by name. The others went on."""
    notes: list[str] = field(default_factory=list)

    def add(self, other: "IngestSummary") -> None:
        for member in fields(self):
            setattr(self, member.name, getattr(self, member.name) + getattr(other, member.name))


def listed(names: list[str]) -> str:
    more = len(names) - MOST_FILES_PER_NOTE
    return ", ".join(names[:MOST_FILES_PER_NOTE]) + (f" and {more:,} more" if more > 0 else "")
