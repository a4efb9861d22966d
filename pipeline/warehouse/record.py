"""What the steps need to know of the ledger, by day."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date

from pipeline.warehouse.layout import LEDGER_KEY
from pipeline.warehouse.ledger import REPEATS, ExpiredDay, Ledger, Part, decode_ledger
from pipeline.warehouse.storage import Store


class Record:
    def __init__(self, ledger: Ledger) -> None:
        parts: dict[tuple[str, date], list[Part]] = defaultdict(list)
        for part in ledger.parts:
            parts[part.table_name, part.day].append(part)
        self._all_parts, self._filtered = dict(parts), ledger.head.filtered_lines
        self.parts: Mapping[tuple[str, date], Sequence[Part]] = {
            place: own for place, own in parts.items() if place[0] != REPEATS
        }
        self.expired: Mapping[date, ExpiredDay] = {one.day: one for one in ledger.expired}
        """These stay among the days and keep their digests, so later days see no change."""
        held: list[Part | ExpiredDay] = [*ledger.parts.where("table_name", "requests")]
        held += self.expired.values()
        self.days = sorted({one.day for one in held})
        self.newest_microsecond = max((one.newest_microsecond for one in held), default=0)
        self.returned_days = ledger.head.returned_days
        """In every fingerprint: what was built while a day was expired had to do without it."""
        self.notes = sorted(ledger.head.notes, key=lambda note: (note.file, str(note.first_day)))

    def notes_on(self, day: date) -> list[dict[str, str]]:
        return [
            {"kind": note.kind, "file": note.file, "reason": note.reason}
            for note in self.notes
            if note.first_day and note.last_day and note.first_day <= day <= note.last_day
        ]

    def lines_on(self, day: date) -> dict[str, int]:
        """Headers and comments are in none of the counts, and neither are erased lines."""
        tables = {"accepted": "requests", "rejected": "rejects", "repeated": REPEATS}
        return {"filtered": self._filtered.get(day, 0)} | {
            name: sum(part.rows for part in self._all_parts.get((table, day), ()))
            for name, table in tables.items()
        }


_last: dict[bytes | None, Record] = {}


def read_record(store: Store) -> Record:
    """Each task looks several times, so the record of the last head is kept."""
    content = store.read(LEDGER_KEY)
    if (record := _last.get(content)) is None:
        record = Record(decode_ledger(store, content))
        _last.clear()
        _last[content] = record
    return record
