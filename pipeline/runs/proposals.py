"""Source settings that a log's first lines call for."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from ipaddress import IPv4Address, IPv6Address, ip_network

import polars as pl

from pipeline.ingest.cleaning.addresses import Addresses
from pipeline.ingest.cleaning.queries import HASH_ROUTE, KEEP_ROUTE, NAMES_NO_PAGE, SEPARATOR
from pipeline.ingest.coded import first_of
from pipeline.ingest.formats.reader import Lines

PRIVATE_NETWORKS = [
    ip_network(each)
    for each in ("127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7")
]
ANYWHERE = ["0.0.0.0/0", "::/0"]
MOST_NETWORKS = 4
"""Proxies in more public networks are a CDN's, which will use yet others tomorrow."""

SMALLEST_SHARE_OF_PAGES = 0.05
PAGE_LIKE = re.compile(r"[^?#]*(/[^/.?#]*|\.(html?|php|aspx?|jsp|cfm|cgi|pl|do))([?#].*)?")
PAGE_NAME = re.compile(r"[\w.:/+%-]{1,40}")
TYPED_OR_SECRET = re.compile(
    r"(?i)[qsk]|.*(query|search|term|word|text|token|key|code|pass|mail|user|name|auth|sig|hash"
    r"|state|ur[il]|redirect|return|next|phone|order).*"
)

Address = IPv4Address | IPv6Address


def proxy_networks(samples: Sequence[Lines]) -> list[str]:
    """Of each hop that passes on most requests. A few callers send the header by themselves."""
    chains = [chain for lines in samples for chain in _chains(lines)]
    networks: set[str] = set()
    for depth in range(1, max(map(len, chains), default=0)):
        forwarding = [chain[-depth] for chain in chains if len(chain) > depth]
        if 2 * len(forwarding) <= len(chains):
            break
        networks |= set(map(_network_around, set(forwarding)))
    public = networks - set(map(str, PRIVATE_NETWORKS))
    return ANYWHERE if len(public) > MOST_NETWORKS else sorted(networks)


def _chains(lines: Lines) -> Iterator[list[Address]]:
    """Each request's hops, with the peer last. A server may have put the client there already."""
    if lines["forwarded_for"].is_empty:
        return
    pairs = list(zip(lines["forwarded_for"].dense(), lines["ip"].dense(), strict=True))
    split = {pair: [hop.strip(" +") for hop in (pair[0] or "").split(",")] for pair in set(pairs)}
    texts = list({hop for (_, peer), hops in split.items() for hop in (*hops, peer) if hop})
    packed = Addresses(pl.Series(texts, dtype=pl.String)).packed()
    wide = {text: IPv6Address(each) for text, each in zip(texts, packed, strict=True) if each}
    known: dict[str, Address] = {text: each.ipv4_mapped or each for text, each in wide.items()}
    known["unix:"] = IPv4Address("127.0.0.1")
    for pair in pairs:
        if peer := known.get(pair[1]):
            hops = [known[hop] for hop in split[pair] if hop in known]
            yield [peer] if peer in hops else [*hops, peer]


def _network_around(address: Address) -> str:
    wide = ip_network((address, 16 if address.version == 4 else 32), strict=False)
    return str(next((each for each in PRIVATE_NETWORKS if address in each), wide))


def page_parameters(samples: Sequence[Lines]) -> list[str]:
    """The query parameters that tell many pages apart, and are safe to store; '#' for routes."""
    urls = Counter(url for lines in samples for url in _page_urls(lines))
    uses: Counter[str] = Counter()
    values: dict[str, set[str]] = defaultdict(set)
    for url, count in urls.items():
        query = "&".join(re.split(SEPARATOR, url)[1:])
        pairs = [pair for pair in query.split("&") if not re.match(NAMES_NO_PAGE, pair)]
        named = dict(pair.partition("=")[::2] for pair in pairs)
        named |= {KEEP_ROUTE: route[1]} if (route := re.match(HASH_ROUTE, url)) else {}
        for name, value in named.items():
            if name == KEEP_ROUTE or PAGE_NAME.fullmatch(value):
                uses[name] += count
                values[name].add(value)
    return [
        name
        for name, count in sorted(uses.items())
        if count >= SMALLEST_SHARE_OF_PAGES * urls.total()
        and len(values[name]) > 1
        and not TYPED_OR_SECRET.fullmatch(name)
    ]


def _page_urls(lines: Lines) -> Iterator[str]:
    target = lines["request"].map(lambda line: line.str.extract(r"^GET (\S+)"))
    columns = (lines[name].dense() for name in ("query", "method", "status", "event"))
    urls = first_of([target, lines["url"], lines["page"]]).dense()
    for url, query, method, status, event in zip(urls, *columns, strict=True):
        is_shown = method in (None, "GET") and status in (None, "200", "304") and not event
        if url and is_shown and PAGE_LIKE.fullmatch(url):
            yield f"{url}?{query}" if query and "?" not in url else url
