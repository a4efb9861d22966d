"""W3C extended logs (IIS, CloudFront), whose #Fields line may change within a file."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from pipeline.errors import DataError
from pipeline.ingest.formats.columns import advice, lacking
from pipeline.ingest.formats.dialect import Dialect
from pipeline.ingest.formats.reader import Lines, Reader
from pipeline.ingest.formats.sample import W3C_DIRECTIVE
from pipeline.ingest.formats.templates import Slot, Template, TemplateReader
from pipeline.settings.sources import Source

DIRECTIVE = W3C_DIRECTIVE.encode()


@dataclass(frozen=True, kw_only=True)
class W3cReader(TemplateReader):
    source: Source
    dialect: Dialect
    is_tabbed: bool

    def sections(self, block: bytes, directive: str) -> Iterator[tuple[Reader, bytes, str]]:
        start = at = 0
        while (at := block.find(DIRECTIVE, at) + 1) > 0:
            # A visitor can put the word into a header, but not at the start of a line.
            line_start = block.rfind(b"\n", 0, at) + 1
            line = block[line_start : block.find(b"\n", at)].decode().strip("\ufeff\r ")
            if line.startswith(W3C_DIRECTIVE) and line != directive:
                if line_start > start:
                    yield self._under(directive), block[start:line_start], directive
                start, directive = line_start, line
        yield self._under(directive), block[start:] if start else block, directive

    def _under(self, directive: str) -> Reader:
        return (
            w3c_reader(directive, self.source, self.dialect, self.is_tabbed) if directive else self
        )

    def read(self, block: bytes, size: int) -> Lines:
        lines = super().read(block, size)
        self.dialect.mend(lines)
        return lines


@lru_cache(maxsize=64)
def w3c_reader(directive: str, source: Source, dialect: Dialect, is_tabbed: bool) -> W3cReader:
    names = tuple(directive.removeprefix(W3C_DIRECTIVE).split())
    mapping = dialect.mapping(names, source)
    if field := lacking(mapping):
        raise DataError(f"has a #Fields line in which {advice(field, names, source)}")

    def template(separator: str, value: str) -> Template:
        slots = [Slot(separator * (index > 0), name, value) for index, name in enumerate(names)]
        slots[0] = replace(slots[0], pattern=f"[^#{separator}][^{separator}]*", is_checked=True)
        slots[-1] = replace(slots[-1], pattern=f"(?:{value})[ \t]*")
        return Template("w3c", tuple(slots), mapping, has_escapes=False)

    templates = [template(" ", '"[^"]*"|[^ ]+'), template("\t", "[^\t]*")]
    return W3cReader(
        name="w3c",
        templates=tuple(reversed(templates) if is_tabbed else templates),
        time_zone=None if "time-local" in names else "UTC",
        source=source,
        dialect=dialect,
        is_tabbed=is_tabbed,
    )
