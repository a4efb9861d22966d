"""Which attributes the settings let models and reports use, and which of them are numbers."""

from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches

import pyarrow as pa

from pipeline.attributes.names import (
    BINS,
    DEFAULT_BINS,
    HISTORY,
    PREFIX,
    attribute_name,
    attributes_among,
)
from pipeline.settings import Settings


def bins_of(settings: Settings) -> dict[str, int]:
    return dict.fromkeys(map(attribute_name, settings.attributes.numbers), DEFAULT_BINS) | BINS


def usable_attributes(rows: pa.Table, settings: Settings, unseen: Iterable[str]) -> set[str]:
    ignored = set(map(_named, settings.model.ignore))
    return set(attributes_among(rows.column_names)) - ignored - set(unseen)


def unmatched_ignores(settings: Settings, columns: Collection[str]) -> Iterator[str]:
    """A sentence for each entry of `model.ignore` that none of the columns of `landings` has."""
    known = sorted({*attributes_among(columns), *HISTORY})
    for entry in settings.model.ignore:
        if (name := _named(entry)) not in known:
            # A field such as `screen` becomes several attributes that start with its name.
            nearest = [one for one in known if name in one] + get_close_matches(name, known, 3, 0.4)
            hint = f" Nearest: {', '.join(list(dict.fromkeys(nearest))[:3])}." if nearest else ""
            yield f"model.ignore: no attribute is called '{entry}', so it leaves out nothing.{hint}"


def _named(entry: str) -> str:
    return attribute_name(entry.removeprefix(PREFIX))
