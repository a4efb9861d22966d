"""What a user should know about a file that can be read, but perhaps not as they meant."""

import re
from collections.abc import Collection, Iterable
from difflib import get_close_matches

from pipeline.ingest.formats.columns import IDENTITIES, PROPERTY, FieldColumns, plain_name
from pipeline.ingest.formats.reader import Lines
from pipeline.settings.sources import Source

WORD = r"[A-Za-z_ .-]{1,30}"
"""Messages quote nothing else from a file."""
TOLD_APART_BY = {
    "session": "their session ids alone",
    "cookie": "their cookies",
    "ip": "address and agent alone",
    "": "nothing, so each row is its own visitor",
}


def on_columns(mapping: FieldColumns, source: Source) -> list[str]:
    """`mapping` has the columns that the file really has."""
    fields = dict(mapping)
    notes = [
        f"has no column '{wanted[0]}' for the {field}"
        for field, wanted in source.columns
        if wanted and not {*map(plain_name, wanted)} & {*map(plain_name, fields.get(field, ()))}
    ]
    if "parameters" not in fields:
        absent = [name for name in source.attributes if PROPERTY + name not in fields]
        notes += [f"has no column for the attribute '{name}'" for name in absent]
    if not IDENTITIES & set(fields):
        notes.append("names no visitor, session, cookie or address, so each row is its own visitor")
    if source.cookie_name and not {"cookie", "cookie_header"} & set(fields):
        notes.append(
            f'logs no cookies, so cookie_name = "{source.cookie_name}" matches nothing. If it '
            "does log them, name the field in log_format or columns"
        )
    return notes


def on_cookie_name(first_lines: Lines, name: str) -> list[str]:
    headers = first_lines["cookie_header"].dense().drop_nulls().unique().to_list()
    names = {each for header in headers for each in re.findall(r"(?:^|;[ +]*)([^=; ]+)=", header)}
    if name in names or first_lines["cookie"].dense().is_not_null().any():
        return []
    words = sorted(each for each in names if re.fullmatch(WORD, each))
    nearest = get_close_matches(name, words, n=3, cutoff=0)
    hint = f"; its cookies include {', '.join(nearest)}" if nearest else ""
    return [f'has no cookie in its first lines that matches cookie_name = "{name}"{hint}']


def on_page_views(first_lines: Lines) -> list[str]:
    """For a table with pages and events."""
    events = first_lines["event"].dense()
    if events.has_nulls() or events.is_empty():
        return []
    commonest = events.mode().sort()[0]
    example = commonest if re.fullmatch(WORD, commonest) else "..."
    return [
        "has events, but no page view in its first lines. If page views go by another name, set "
        f'it under [[sources]], like page_view_events = ["{example}"]'
    ]


def identity_among(fields: Collection[str]) -> str:
    """The field that best tells visitors apart."""
    return next((name for name in ("visitor", *TOLD_APART_BY) if name in fields), "")


def on_lost_identity(identity: str, others: Iterable[str]) -> list[str]:
    """For a file that tells visitors apart by less than the other files of its source do."""
    best = identity_among({identity, *others})
    if best == identity:
        return []
    return [
        f"has no column for the {best}, which other files of its source have. Its visitors are "
        f"told apart by {TOLD_APART_BY[identity]}. Export it again with that column, or name "
        f'the new one under [[sources]], like columns = {{ {best} = ["old", "new"] }}'
    ]
