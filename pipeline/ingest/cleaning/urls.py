"""Columns of URLs. Polars takes the plain values, and passes the others to `texts`."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import polars as pl

from pipeline.ingest.cleaning import queries, texts
from pipeline.ingest.cleaning.purposes import purposes
from pipeline.ingest.cleaning.secrets import SUSPECT
from pipeline.ingest.cleaning.texts import LONGEST_TEXT, SCHEME
from pipeline.ingest.coded import Coded, first_of, rewrite
from pipeline.ingest.formats.reader import Lines

ANY = ""
"""The pattern that every text matches."""


def targets(lines: Lines, kept: Sequence[str], key: bytes) -> dict[str, Coded]:
    """The columns of `requests` that come from the request line or the URL, and the `route`."""
    request = lines["request"]
    method = request.map(lambda line: line.str.extract("^([A-Z][A-Z_-]{2,19}) "))
    whole_url = lines["url"].map(lambda url: url.str.replace(texts.STARTS_WITH_HOST, "http://$1"))
    url = first_of([request.map(_target_of), whole_url, lines["page"]])

    # What is left without the query repeats far more often.
    pieces = url.values.str.splitn("?", 2).struct.unnest()
    places = Coded.of(pieces["field_0"])
    place = Coded(url.spread(places.codes), places.values.str.replace("(?s)#.*", ""))
    query = first_of([url.having(pieces["field_1"]), lines["query"]])
    host = place.map(lambda text: text.str.extract(f"^{SCHEME}([^/]+)"))
    path = place.map(lambda text: text.str.replace(f"^{SCHEME}[^/]*", ""))
    page = path.having(_pages(path.values, key))
    hash_route = url.map(lambda text: "#/" + text.str.extract(queries.HASH_ROUTE))
    if queries.KEEP_ROUTE in kept:
        page = _with_route(page, hash_route.having(_pages(hash_route.values, key)))
    columns = {
        "method": lines["method"].map(_method).otherwise(method),
        "host": changed(lines["host"].otherwise(host), ANY, texts.host_of),
        "page": page,
        "query": _kept(query, kept, key),
        "route": _with_route(_naming_parameters(query), hash_route),
        "click_tag": query.map(_click_tag).otherwise(lines["click_tag"]),
        "purpose": purposes(lines, query),
    }
    for name, tag in queries.CAMPAIGN_TAGS.items():
        in_url = _parameter(query, queries.parameter_pattern(tag), key)
        value = in_url.otherwise(values(lines[name], key))
        columns[name] = value.map(lambda text: text.str.to_lowercase())
    return columns


def _pages(paths: pl.Series, key: bytes) -> pl.Series:
    paths = rewrite(paths.str.head(LONGEST_TEXT), SUSPECT, partial(texts.page_of, key=key))
    return paths.str.strip_chars_end("/").replace("", "/")


def referrers(urls: Coded, key: bytes) -> Coded:
    bare = urls.map(
        lambda url: url.str.replace("(?s)[?#].*", "").str.head(LONGEST_TEXT).replace("", None)
    )
    return changed(bare, rf"{SUSPECT}|\[", partial(texts.referrer_of, key=key))


def values(column: Coded, key: bytes) -> Coded:
    """Of events' names, tags and attributes."""
    column = column.map(lambda value: value.cast(pl.String))
    return changed(column, texts.SUSPECT_VALUE, partial(texts.value_of, key=key))


def changed(column: Coded, pattern: str, change: Callable[[str], str | None]) -> Coded:
    return column.having(rewrite(column.values, pattern, change))


def joined(columns: list[Coded], separator: str = "") -> Coded:
    """Null where all are null."""
    filled = [column for column in columns if not column.is_empty]
    if len(filled) < 2:
        return (filled or columns)[0]
    frame = pl.DataFrame({str(number): column.dense() for number, column in enumerate(filled)})
    text = pl.concat_str(pl.all(), separator=separator, ignore_nulls=True).replace("", None)
    return Coded.of(frame.select(text).to_series())


def _target_of(line: pl.Expr) -> pl.Expr:
    """Null for a time-out, a TLS handshake or a CONNECT, which name no page."""
    target = line.str.replace("^[A-Z][A-Z_-]{2,19} +", "").str.replace(" +HTTP/[0-9.]*$", "")
    return pl.when(target.str.contains(f"^(/|{SCHEME})")).then(target)


def _method(method: pl.Expr) -> pl.Expr:
    return method.str.extract("^([A-Za-z_-]{3,20})$").str.to_uppercase()


def _click_tag(query: pl.Expr) -> pl.Expr:
    last = query.str.extract_all(queries.CLICK_TAG).list.last()
    return last.str.head(-2).str.strip_chars_start("?&;").str.to_lowercase()


def _naming_parameters(query: Coded) -> Coded:
    def naming(text: pl.Expr) -> pl.Expr:
        pairs = text.str.replace_all(queries.SEPARATOR, "&").str.split("&")
        pairs = pairs.list.filter(~pl.element().str.contains(queries.NAMES_NO_PAGE))
        return pairs.list.join("&").replace("", None)

    if query.is_empty:
        return query
    # Sorting lists is slow, so it is left to the distinct texts that have several parameters.
    distinct = Coded.of(query.map(naming).values)
    several = distinct.values.str.contains("&", literal=True).arg_true()
    in_order = distinct.values.gather(several).str.split("&").list.sort().list.join("&")
    return Coded(query.spread(distinct.codes), distinct.values.scatter(several, in_order))


def _with_route(column: Coded, hash_route: Coded) -> Coded:
    if hash_route.is_empty:
        return column
    rows = np.flatnonzero(hash_route.holds(pl.Expr.is_not_null))
    return column.patched(rows, joined([column.take(rows), hash_route.take(rows)]))


def _parameter(query: Coded, pattern: str, key: bytes) -> Coded:
    value = query.map(lambda text: text.str.extract(pattern))
    return changed(value, rf"{texts.SUSPECT_VALUE}|\+", partial(texts.parameter_of, key=key))


def _kept(query: Coded, names: Sequence[str], key: bytes) -> Coded:
    pairs = [Coded.nulls(len(query.codes))]
    for name, pattern in queries.kept_patterns(names).items():
        value = _parameter(query, pattern, key)
        pairs.append(value.having(f"{name}=" + value.values))
    return joined(pairs, "&")
