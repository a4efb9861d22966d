"""What one maker's named columns mean, be they in JSON Lines, Parquet, CSV or a W3C log."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from pipeline.ingest.formats.columns import FieldColumns, map_columns
from pipeline.ingest.formats.members import KeyPath
from pipeline.ingest.formats.reader import Lines
from pipeline.ingest.formats.sample import Sample
from pipeline.settings.sources import Source


@dataclass(frozen=True, eq=False, kw_only=True)
class Dialect:
    name: str = ""
    is_in: Callable[[Sample], bool] = lambda sample: True
    columns: Mapping[str, str] = field(default_factory=dict)
    """Our fields, each with names that go before the obvious ones. `mend` may read any field."""
    ignored: tuple[str, ...] = ()
    """Columns that do not mean what their names suggest."""
    late_paths: tuple[KeyPath, ...] = ()
    """JSON members that are left out where they are empty, so that a sample may not show them."""
    time_zone: str | None = None
    """Of times that carry none."""
    is_log: bool = False
    """Whether it is a server's log even if its first lines show no status or address."""
    mend: Callable[[Lines], None] = lambda lines: None

    def mapping(self, names: Iterable[str], source: Source) -> FieldColumns:
        meant = {name for _, columns in source.columns for name in columns} | {*source.attributes}
        usable = tuple(name for name in names if name in meant or name not in self.ignored)
        return map_columns(usable, source, tuple(self.columns.items()))


PLAIN = Dialect()
