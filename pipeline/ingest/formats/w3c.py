"""W3C extended logs (IIS, CloudFront), whose #Fields line may change within a file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from pipeline.errors import DataError
from pipeline.ingest.formats.columns import advice, lacking, map_columns
from pipeline.ingest.formats.reader import Lines, Reader
from pipeline.ingest.formats.templates import Slot, Template, TemplateReader
from pipeline.settings.sources import Source

DIRECTIVE = b"#Fields:"


@dataclass(frozen=True, kw_only=True)
class W3cReader(TemplateReader):
    source: Source
    is_cloudfront: bool

    def sections(self, block: bytes, directive: str) -> Iterator[tuple[Reader, bytes, str]]:
        start = at = 0
        while (at := block.find(DIRECTIVE, at) + 1) > 0:
            # A visitor can put the word into a header, but not at the start of a line.
            line_start = block.rfind(b"\n", 0, at) + 1
            line = block[line_start : block.find(b"\n", at)].decode().strip("\ufeff\r ")
            if line.startswith(DIRECTIVE.decode()) and line != directive:
                if line_start > start:
                    yield self._under(directive), block[start:line_start], directive
                start, directive = line_start, line
        yield self._under(directive), block[start:] if start else block, directive

    def _under(self, directive: str) -> Reader:
        return w3c_reader(directive, self.source) if directive else self

    def read(self, block: bytes, size: int) -> Lines:
        lines = super().read(block, size)
        if self.is_cloudfront:
            # CloudFront percent-encodes values that are encoded already.
            for name in {"page", "query", "referrer", "user_agent"} & set(lines.fields):
                lines.fields[name] = lines[name].map(
                    lambda value: value.str.replace_all("%25", "%", literal=True)
                )
        return lines


@lru_cache(maxsize=64)
def w3c_reader(directive: str, source: Source) -> W3cReader:
    names = tuple(directive.removeprefix(DIRECTIVE.decode()).split())
    mapping = map_columns(names, source)
    if field := lacking(mapping):
        raise DataError(f"has a #Fields line in which {advice(field, names, source)}")
    is_cloudfront = any(name.startswith("x-edge-") for name in names)

    def template(separator: str, value: str) -> Template:
        slots = [Slot(separator * (index > 0), name, value) for index, name in enumerate(names)]
        slots[0] = replace(slots[0], pattern=f"[^#{separator}][^{separator}]*", is_checked=True)
        slots[-1] = replace(slots[-1], pattern=f"(?:{value})[ \t]*")
        return Template("w3c", tuple(slots), mapping, has_escapes=False)

    templates = [template(" ", '"[^"]*"|[^ ]+'), template("\t", "[^\t]*")]
    return W3cReader(
        name="w3c",
        templates=tuple(reversed(templates) if is_cloudfront else templates),
        time_zone=None if "time-local" in names else "UTC",
        source=source,
        is_cloudfront=is_cloudfront,
    )


def first_directive(head: bytes) -> str | None:
    found = re.search(rb"^#Fields:.*", head, re.MULTILINE) if DIRECTIVE in head else None
    return found[0].decode().strip() if found else None
