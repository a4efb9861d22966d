"""Which stored models take the field on a day."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pipeline.models.model import DayModels, Model


@dataclass(frozen=True)
class Entrant:
    model: Model
    source: DayModels
    status: str = "trained"
    note: str | None = None


def latest_entrants(newest_first: Iterator[DayModels]) -> dict[str, Entrant]:
    """The newest day's models. Older days are read only if its champion was short of data."""
    if (newest := next(newest_first, None)) is None:
        return {}
    entrants = {name: Entrant(model, newest) for name, model in newest.models.items()}
    if not newest.shortage:
        return entrants
    if good := next((older for older in newest_first if not older.shortage), None):
        note = f"{newest.shortage} The model of {good.day} stands in."
        entrants["champion"] = Entrant(good.models["champion"], good, "last_good", note)
    elif "champion" in entrants:
        note = f"{newest.shortage} Every landing gets the base rate."
        entrants["champion"] = Entrant(newest.models["champion"], newest, "base_rate", note)
    return entrants


def baseline_entrant(oldest_first: Iterable[DayModels]) -> dict[str, Entrant]:
    for stored in oldest_first:
        if "nb_original" in stored.models:
            return {"baseline": Entrant(stored.models["nb_original"], stored)}
    return {}
