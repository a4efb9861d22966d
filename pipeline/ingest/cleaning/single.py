"""The stored columns of one raw request, as ingest would make them, in plain Python.

Scoring cannot afford Polars: one call of it costs more than all of this.
"""

import re
import struct
from collections.abc import Mapping
from functools import lru_cache
from ipaddress import IPv6Address
from pathlib import Path
from typing import Any

from pipeline.ingest.cleaning import keys, places, queries, texts
from pipeline.ingest.cleaning.keys import NONE
from pipeline.ingest.formats import looks
from pipeline.settings.sources import Source

REMEMBERED_TEXTS = 20_000
STARTS_WITH_HOST = re.compile(texts.STARTS_WITH_HOST)
ORIGIN = re.compile(f"{texts.SCHEME}([^/]*)")
MISPLACED = re.compile(looks.MISPLACED)
HASH_ROUTE = re.compile(queries.HASH_ROUTE)
CLICK_TAG = re.compile(queries.CLICK_TAG)
SEPARATOR = re.compile(queries.SEPARATOR)
NAMES_NO_PAGE = re.compile(queries.NAMES_NO_PAGE)
TAGS = {
    name: re.compile(queries.parameter_pattern(tag)) for name, tag in queries.CAMPAIGN_TAGS.items()
}


class RequestCleaner:
    """Cleans by one source's settings. Threads may share it."""

    def __init__(self, source: Source, key: bytes, folder: Path) -> None:
        self._source, self._key = source, key
        self._cities = folder / source.city_database if source.city_database else None
        patterns = queries.kept_patterns(source.keep_parameters)
        self._kept = {name: re.compile(pattern) for name, pattern in patterns.items()}
        # Texts that many requests share are remembered. Addresses, cookies and ids are not.
        remembered = lru_cache(REMEMBERED_TEXTS)
        self._place = remembered(self._host_and_page)
        self._agent = remembered(self._agent_and_id)
        self._referrer = remembered(lambda url: texts.referrer_of(url, key))
        self._parameter = remembered(lambda value: texts.parameter_of(value, key))
        self._attribute = remembered(lambda name, value: texts.attribute_of(name, value, key))

    def clean(
        self,
        url: str,
        referrer: str | None = None,
        user_agent: str | None = None,
        ip: str | None = None,
        visitor: str | None = None,
        cookie: str | None = None,
        attributes: Mapping[str, object] | None = None,
    ) -> dict[str, Any]:
        """`properties` is a dict, and `visitor_id` is None if nothing names the visitor."""
        columns = self.target(url)
        client = self._client(_filled(ip))
        address = places.address_bytes(client) if client else b""
        network = places.network_of(address) if address else None
        agent, agent_id = self._agent(_header(user_agent))
        visitor_id = self.visitor_id(visitor)
        if visitor_id is None:
            visitor_id = self.cookie_id(cookie)
        if visitor_id is None and client is not None:
            pair = struct.pack("<qq", self._place_id(client, address, network), ~agent_id)
            visitor_id = keys.of_block(self._key, "client", pair)

        properties = places.place_of(address, self._cities) if self._cities else {}
        for name, value in (attributes or {}).items():
            if value is not None and (text := _filled(_spelled(value), texts.LONGEST_TEXT)):
                properties[name] = self._attribute(name, text)
        referrer = _header(referrer)
        return columns | {
            "referrer": referrer and self._referrer(referrer.partition("?")[0]),
            "user_agent": agent,
            "network": network,
            "visitor_id": visitor_id,
            "properties": {name: text for name, text in properties.items() if text},
        }

    def target(self, url: str) -> dict[str, Any]:
        """The columns that the URL alone decides."""
        url = _filled(url) or "/"
        if not url.startswith(("/", "https://")):
            url = STARTS_WITH_HOST.sub(r"http://\1", url)
        place, _, query = url.partition("?")
        host, page = self._place(place.partition("#")[0][: 2 * texts.LONGEST_TEXT])
        pairs = SEPARATOR.sub("&", query).split("&") if query else ()
        route = "&".join(sorted(pair for pair in pairs if not NAMES_NO_PAGE.fullmatch(pair)))
        if "#" in url and (found := HASH_ROUTE.match(url)):
            route += f"#/{found[1]}"
            if queries.KEEP_ROUTE in self._source.keep_parameters:
                page += texts.page_of(f"#/{found[1]}", self._key)
        kept, tags = self._parameters(query, self._kept), self._parameters(query, TAGS)
        click_ids = CLICK_TAG.findall(query)
        return {name: tags[name].lower() if name in tags else None for name in TAGS} | {
            "host": host,
            "page": page,
            "query": "&".join(f"{name}={value}" for name, value in kept.items()) or None,
            "route_id": keys.of_text(self._key, "route", route) if route else None,
            "click_tag": click_ids[-1].lower() if click_ids else None,
        }

    def event_name(self, name: str) -> str | None:
        return self._attribute("event", _filled(name, texts.LONGEST_TEXT) or "")

    def visitor_id(self, visitor: str | None) -> int | None:
        """Of a value of the source's visitor field."""
        return self._id("visitor", _filled(visitor))

    def cookie_id(self, cookie: str | None) -> int | None:
        """Of the cookie's value, or of a whole header if the source has a `cookie_name`."""
        cookie, name = _filled(cookie), self._source.cookie_name
        if cookie and name and re.search(texts.COOKIE_PAIR, cookie):
            cookie = found[1] if (found := re.search(texts.cookie_pattern(name), cookie)) else None
        elif cookie and re.search(texts.COOKIE_HEADER, cookie):
            return None
        return self._id("cookie", cookie)

    def _id(self, purpose: str, text: str | None) -> int | None:
        is_filler = not text or text.lower() in texts.NOBODY
        return None if is_filler else keys.of_text(self._key, purpose, text)

    def _host_and_page(self, place: str) -> tuple[str | None, str]:
        if origin := ORIGIN.match(place):
            return texts.host_of(origin[1]), texts.page_of(place[origin.end() :], self._key)
        return None, texts.page_of(place, self._key)

    def _parameters(self, query: str, patterns: dict[str, re.Pattern[str]]) -> dict[str, str]:
        values = {}
        for name, pattern in patterns.items() if query else ():
            found = pattern.search(query)
            if found and (value := self._parameter(found[1][: texts.LONGEST_TEXT])):
                values[name] = value
        return values

    def _agent_and_id(self, agent: str | None) -> tuple[str | None, int]:
        if agent is None:
            return None, NONE
        agent = texts.spelled_agent(agent)
        return texts.agent_of(agent, self._key), keys.of_text(self._key, "agent", agent)

    def _client(self, chain: str | None) -> str | None:
        """The rightmost hop that is not a trusted proxy."""
        if not chain or "," not in chain:
            return chain
        hops = [hop.strip(' +"').removeprefix("%20") for hop in chain.split(",")]
        while len(hops) > 1 and self._is_trusted(hops[-1]) and places.address_bytes(hops[-2]):
            hops.pop()
        return hops[-1]

    def _is_trusted(self, hop: str) -> bool:
        if not (packed := places.address_bytes(hop)):
            return hop.startswith("unix:")
        address = IPv6Address(packed)
        return any(
            (address.ipv4_mapped or address) in each for each in self._source.trusted_proxies
        )

    def _place_id(self, client: str, address: bytes, network: str | None) -> int:
        if not address:
            return keys.of_text(self._key, "name", client.lower())
        if address.startswith(places.IPV4_PREFIX) or network in places.SHARED_NETWORKS:
            return keys.of_block(self._key, "address", address)
        return keys.of_block(self._key, "subnet", address[:8] + bytes(8))


def _filled(text: str | None, longest: int | None = None) -> str | None:
    """As in a log, a dash means no value, and what is no text becomes U+FFFD."""
    if not text or (text := text.strip()[:longest]) in ("", "-"):
        return None
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)


def _header(text: str | None) -> str | None:
    text = _filled(text, texts.LONGEST_TEXT)
    return None if text and MISPLACED.match(text) else text


def _spelled(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
