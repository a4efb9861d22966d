"""Which attributes the settings let models and reports use, and which of them are numbers."""

from collections.abc import Iterable

import pyarrow as pa

from pipeline.attributes.fields import attribute_name
from pipeline.attributes.names import BINS, DEFAULT_BINS, PREFIX, attributes_among
from pipeline.settings import Settings


def bins_of(settings: Settings) -> dict[str, int]:
    return dict.fromkeys(map(attribute_name, settings.attributes.numbers), DEFAULT_BINS) | BINS


def usable_attributes(rows: pa.Table, settings: Settings, unseen: Iterable[str]) -> set[str]:
    ignored = {attribute_name(name.removeprefix(PREFIX)) for name in settings.model.ignore}
    return set(attributes_among(rows.column_names)) - ignored - set(unseen)
