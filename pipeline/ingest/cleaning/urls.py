"""Hosts, pages, campaign tags and referrers, without anything that names a person."""

import re
import unicodedata
from collections.abc import Sequence
from urllib.parse import unquote, unquote_plus

import polars as pl

from pipeline.ingest.cleaning import queries
from pipeline.ingest.cleaning.purposes import purposes
from pipeline.ingest.coded import Coded, evaluate, first_of, rewrite
from pipeline.ingest.formats.reader import Lines

LONGEST_TEXT = 2000
ADDRESS_HOST = "ip.invalid"
CAMPAIGN_TAGS = {
    "campaign_source": "utm_source",
    "campaign_medium": "utm_medium",
    "campaign_name": "utm_campaign",
}
SCHEME = "[A-Za-z][A-Za-z0-9+.-]*://"
IP_LITERAL = r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}|\[[^\]]*\]"
SESSION_IN_PATH = r";[A-Za-z_]+=[^/]*|/\((?:[A-Z]\([^)/]*\))+\)"
EMAIL = re.compile(
    r"[\w.+%-]{1,64}(?:@|%40|%2540)[A-Za-z0-9-]{1,63}(?:\.[\w-]{1,63}){0,4}"
    r"\.(?!(?:png|jpe?g|gif|svg|webp|avif|js|mjs|css|json|map)\b)[A-Za-z]{2,24}(?![\w.])"
)
MAY_HOLD_EMAIL = "@|%40|%2540"


def without_emails(texts: pl.Series) -> pl.Series:
    return rewrite(texts, MAY_HOLD_EMAIL, lambda text: EMAIL.sub("(email)", text))


def targets(lines: Lines, kept_parameters: Sequence[str]) -> dict[str, Coded]:
    """The columns of `requests` that come from the request line or the URL, and the route."""
    request = lines["request"]
    method = request.map(lambda line: line.str.extract("^([A-Z][A-Z_-]{2,19}) "))
    url = first_of([request.map(_target_of), lines["url"].map(_with_scheme), lines["page"]])

    # What is left without the query repeats far more often.
    pieces = url.values.str.splitn("?", 2).struct.unnest()
    places = Coded.of(pieces["field_0"])
    place = Coded(url.spread(places.codes), places.values.str.replace("(?s)#.*", ""))
    query = first_of([url.having(pieces["field_1"]), lines["query"]])
    named_host = place.map(lambda text: text.str.extract(f"^{SCHEME}([^/]*)"))
    columns = {
        "method": lines["method"].map(_method).otherwise(method),
        "host": lines["host"].otherwise(named_host).map(_host),
        "page": place.having(_pages(place.values)),
        "query": query.having(_kept(query.values, kept_parameters)),
        "click_tag": query.map(_click_tag).otherwise(lines["click_tag"]),
        "purpose": purposes(lines, query),
        "route": _routes(url, query),
    }
    for name, tag in CAMPAIGN_TAGS.items():
        value = _parameter(query, tag).otherwise(lines[name])
        if not value.is_empty:
            value = value.having(without_emails(value.values.str.head(200)))
        columns[name] = value
    return columns


def _click_tag(query: pl.Expr) -> pl.Expr:
    return query.str.extract(queries.CLICK_TAG).str.to_lowercase()


def _routes(url: Coded, query: Coded) -> Coded:
    def naming(text: pl.Expr) -> pl.Expr:
        pairs = text.str.replace_all(queries.SEPARATOR, "&").str.split("&")
        pairs = pairs.list.filter(~pl.element().str.contains(queries.NAMES_NO_PAGE))
        return pairs.list.sort().list.join("&").replace("", None)

    route = url.map(lambda text: "#/" + text.str.extract(queries.HASH_ROUTE))
    parameters = query.map(naming)
    if route.is_empty:
        return parameters
    both = pl.DataFrame({"parameters": parameters.dense(), "route": route.dense()})
    return Coded.of(
        both.select(pl.concat_str(pl.all(), ignore_nulls=True).replace("", None)).to_series()
    )


def _target_of(line: pl.Expr) -> pl.Expr:
    """Null for a time-out, a TLS handshake or a CONNECT, which name no page."""
    target = line.str.replace("^[A-Z][A-Z_-]{2,19} +", "").str.replace(" +HTTP/[0-9.]*$", "")
    return pl.when(target.str.contains(f"^(/|{SCHEME})")).then(target)


def _with_scheme(url: pl.Expr) -> pl.Expr:
    starts_with_host = r"^(www\.[\w.-]+|(?:[\w-]+\.)+[a-z]{2,}(?::[0-9]+)?/)"
    return url.str.replace(starts_with_host, "http://$1")


def _method(method: pl.Expr) -> pl.Expr:
    return method.str.extract("^([A-Za-z_-]{3,20})$").str.to_uppercase()


def _host(authority: pl.Expr) -> pl.Expr:
    host = authority.str.extract(r"^(?:.*@)?(\[[^\]]*\]|[^:/ ]+)").str.to_lowercase()
    is_address = host.str.contains(f"^(?:{IP_LITERAL})$") | authority.str.contains(
        "^[0-9A-Fa-f]*:[0-9A-Fa-f]*:"
    )
    host = pl.when(is_address).then(pl.lit(ADDRESS_HOST)).when(host != "_").then(host)
    return host.str.strip_chars_end(".").str.head(253)


def _pages(places: pl.Series) -> pl.Series:
    paths = places.str.replace(f"^{SCHEME}[^/]*", "").str.head(LONGEST_TEXT)
    paths = without_emails(rewrite(paths, r"%|[^\x20-\x7e]", _decode_path))
    paths = paths.str.replace_all(SESSION_IN_PATH, "").str.strip_chars_end("/")
    return paths.replace("", "/")


def _decode_path(path: str) -> str:
    """Bytes that are not text, and control characters, stay percent-encoded."""
    decoded = unquote(path, errors="surrogateescape")
    # A link that was encoded once too often brings its query into the path.
    decoded = re.sub(r"(?s)\?[^=?]*=.*", "", decoded)
    decoded = re.sub("[\0-\x1f\x7f\udc80-\udcff]", lambda c: f"%{ord(c[0]) % 256:02X}", decoded)
    return unicodedata.normalize("NFC", decoded)


def _parameter(query: Coded, name: str) -> Coded:
    value = query.map(lambda text: text.str.extract(f"(?:^\\??|&|&amp;){re.escape(name)}=([^&#]+)"))
    return value if value.is_empty else value.having(rewrite(value.values, "[%+]", _decode_value))


def _decode_value(value: str) -> str:
    # In an address, a plus may be meant as written.
    return re.sub("[\0-\x1f]", " ", unquote_plus(EMAIL.sub("(email)", value[:LONGEST_TEXT])))


def _kept(texts: pl.Series, names: Sequence[str]) -> pl.Series:
    if not names:
        return texts.clear(len(texts))
    pairs = pl.DataFrame(
        {name: name + "=" + _parameter(Coded.plain(texts), name).values for name in sorted(names)}
    )
    joined = pl.concat_str(pl.all(), separator="&", ignore_nulls=True).replace("", None)
    return without_emails(pairs.select(joined).to_series())


def bare_urls(urls: pl.Series) -> pl.Series:
    """Without query, fragment, credentials or session."""

    def strip(url: pl.Expr) -> pl.Expr:
        url = url.str.replace(r"(?s)([?#]|%3[Ff][^/]*(=|%3[Dd])).*", "").str.head(LONGEST_TEXT)
        url = url.str.replace(f"^({SCHEME})[^/]*@", "$1")
        url = url.str.replace(f"^({SCHEME})?(?:{IP_LITERAL})(:|/|$)", f"${{1}}{ADDRESS_HOST}$2")
        return url.str.replace_all(SESSION_IN_PATH, "").replace("", None)

    return without_emails(evaluate(urls, strip))
