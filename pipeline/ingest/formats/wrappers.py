"""Lines that syslog, journald, Docker or Kubernetes have wrapped, whatever format is inside."""

import re
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import reduce

import numpy as np
import polars as pl

from pipeline.ingest.formats.columns import FieldColumns
from pipeline.ingest.formats.reader import Lines, Reader, Verdict, split_lines
from pipeline.ingest.formats.sample import Sample

MOST_WRAPPERS = 3
REQUEST = r"\b(?:GET|POST|HEAD)\b"
SERVER_MESSAGE = r"\[(?:\w+:)?(?:debug|info|notice|warn|error|crit|alert|emerg)\]"

_ISO = r"[0-9]{4}-[0-9-]{5}[T ][0-9:]{8}(?:[.,][0-9]+)?(?:Z|[-+][0-9:]+)?"
_SYSLOG_TIME = (
    rf"[A-Za-z]{{3}} [ 0-9]?[0-9](?: [0-9]{{4}})? [0-9:.]{{8,}}"
    rf"|(?:[A-Za-z]{{3}} )?{_ISO}(?: [A-Z]+)?"
    r"|[0-9]{10}\.[0-9]+|\[ *[0-9.]+\]"
)
_PRIORITY = "(?:[0-9]+ )?<[0-9]{1,3}>"
_PROGRAM = r"[A-Za-z0-9_./@()-]+(?:\[[^\] ]*\])?:"
_COLOUR = r"(?:\x1b\[[0-9;]*m)*"
_STRUCTURED = r'(?:-|(?:\[(?:[^\]"]|"(?:[^"\\]|\\.)*")*\])+)'


@dataclass(frozen=True)
class Wrapper:
    mark: re.Pattern[str]
    """Matches the start of a wrapped line."""
    unwrap: Callable[[pl.Series], pl.Series]
    """Gives the line inside, with a line end unless the next line continues it; else null."""
    is_unmistakable: bool = False


def _prefix(pattern: str, continued: str | None = None, is_unmistakable: bool = False) -> Wrapper:
    def unwrap(texts: pl.Series) -> pl.Series:
        text = pl.first()
        inner = text.str.replace(f"^(?:{pattern})", "")
        is_continued = text.str.contains(continued) if continued else pl.lit(False)
        ended = pl.when(is_continued).then(inner).otherwise(inner + "\n")
        is_wrapped = inner.str.len_bytes() < text.str.len_bytes()
        return texts.to_frame().select(pl.when(is_wrapped).then(ended)).to_series()

    return Wrapper(re.compile(pattern), unwrap, is_unmistakable)


def _member(key: str, is_docker: bool = False) -> Wrapper:
    def unwrap(texts: pl.Series) -> pl.Series:
        inner = texts.str.json_path_match(f"$.{key}")
        return inner if is_docker else inner.str.strip_suffix("\n") + "\n"

    start = r'\{"log":".*","stream":"std[a-z]+",(?:"attrs":.*)?"time":"[^"]*"\}$'
    return Wrapper(re.compile(start if is_docker else rf'\{{.*"{key}" ?: ?"'), unwrap, is_docker)


WRAPPERS = (
    # Kubernetes (CRI), which marks the pieces of a long line with P
    _prefix(f"{_ISO} std(?:out|err) [FP](?: |$)", continued=r"^\S+ \S+ P ", is_unmistakable=True),
    # syslog by RFC 5424
    _prefix(rf"{_PRIORITY}1 (?:\S+ ){{5}}{_STRUCTURED} ?\ufeff?", is_unmistakable=True),
    # syslog by RFC 3164, rsyslog's files and journalctl
    _prefix(
        rf"(?:{_PRIORITY})?(?:{_SYSLOG_TIME}) (?:\S+ ){{0,2}}?{_PROGRAM}(?: |$)",
        is_unmistakable=True,
    ),
    # docker logs -t, kubectl logs --timestamps
    _prefix("[0-9-]{10}T[0-9:.]{8,}(?:Z|[-+][0-9:]+) "),
    # docker compose logs, docker service logs
    _prefix(rf"{_COLOUR}[A-Za-z][\w.@-]* +\|{_COLOUR} ?{_COLOUR} ?"),
    # kubectl logs --prefix
    _prefix(r"\[pod/\S+\] "),
    # Docker's json-file, journalctl -o json, and what log shippers write
    _member("log", is_docker=True),
    *map(_member, ("log", "MESSAGE", "message", "textPayload")),
)


@dataclass(frozen=True)
class Reading:
    """A file's beginning with some wrappers taken off, the outermost first."""

    sample: Sample
    wrappers: tuple[Wrapper, ...] = ()

    def around(self, inner: Reader) -> Reader:
        if not self.wrappers:
            return inner
        shared = {each.name: getattr(inner, each.name) for each in fields(Reader)}
        return WrappedReader(wrappers=self.wrappers, inner=inner, **shared)

    @property
    def is_surely_wrapped(self) -> bool:
        return bool(self.wrappers) and self.wrappers[-1].is_unmistakable

    @property
    def has_only_messages(self) -> bool:
        return self.is_surely_wrapped and not is_request(self.sample.series).any()


def readings(sample: Sample) -> list[Reading]:
    """The likeliest first. JSON with columns of its own may quote the raw line as well."""
    found = [last := Reading(sample)]
    while len(found) <= MOST_WRAPPERS and (wrapper := _wrapper_of(last.sample)):
        texts = unwrapped(split_lines(last.sample.text.encode()), wrapper)
        found.append(last := Reading(Sample(_joined(texts)), (*last.wrappers, wrapper)))
    return found if len(found) == 1 or sample.paths else found[::-1]


def _wrapper_of(sample: Sample) -> Wrapper | None:
    """The first that fits half of the lines: a program may print a banner of its own."""
    lines = sample.glimpse
    for wrapper in WRAPPERS if lines and not sample.directive else ():
        if 2 * sum(map(bool, map(wrapper.mark.match, lines))) >= len(lines):
            return wrapper
    return None


def _joined(texts: pl.Series) -> str:
    return texts.str.join("\n").item() + "\n"


def unwrapped(texts: pl.Series, wrapper: Wrapper) -> pl.Series:
    """Line for line. A line in pieces stands at its last one, and leaves the others blank."""
    inner = wrapper.unwrap(texts).fill_null(texts + "\n").to_frame("text")
    text = pl.col("text")
    is_last = text.str.ends_with("\n") | (pl.row_index() == pl.len() - 1)
    if not inner.select(is_last.all()).item():
        whole = text.str.join("").over(is_last.cum_sum(reverse=True))
        inner = inner.select(text=pl.when(is_last).then(whole).otherwise(pl.lit("")))
    bare = inner["text"].str.strip_chars_end("\r\n")
    return bare.str.replace_many(["\n", "\0"], [" ", ""])


@dataclass(frozen=True, kw_only=True)
class WrappedReader(Reader):
    wrappers: tuple[Wrapper, ...]
    inner: Reader

    def mapping(self) -> FieldColumns:
        return self.inner.mapping()

    def strict(self) -> Reader:
        return replace(self, inner=self.inner.strict())

    def read(self, block: bytes, size: int) -> Lines:
        texts = reduce(unwrapped, self.wrappers, split_lines(block))
        lines = self.inner.read(_joined(texts).encode(), size)
        # Other programs and the server's own messages share the stream.
        rows = np.flatnonzero(np.isin(lines.verdicts, [Verdict.MISMATCH, Verdict.NOT_JSON]))
        lines.verdicts[rows[~is_request(texts.gather(rows)).to_numpy()]] = Verdict.SKIPPED
        return lines


def is_request(texts: pl.Series) -> pl.Series:
    return texts.str.contains(REQUEST) & ~texts.str.contains(SERVER_MESSAGE)
