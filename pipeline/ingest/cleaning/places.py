"""One client address: its 16 bytes, its network, and its city. No Polars is needed."""

import re
import socket
from functools import lru_cache
from pathlib import Path
from typing import Any

from pipeline.errors import UsageError

IPV4_PREFIX = bytes(10) + b"\xff\xff"
IPV4 = re.compile(r"\.".join(["([0-9]{1,3})"] * 4) + "(?::.*)?")
DECORATED = re.compile(r"(?:for=)?\[?([^\]%]*)(?:%[^\]]*)?(?:\](?::\d+)?)?")
SHARED_NETWORKS = ("64:ff9b::/32", "2001::/32")
"""NAT64 and Teredo put the IPv4 clients of the whole world into a few /64s."""


def address_bytes(text: str) -> bytes:
    """IPv4 addresses are mapped into IPv6. Empty if the text is no address."""
    if (found := IPV4.fullmatch(text)) and max(octets := [*map(int, found.groups())]) < 256:
        return IPV4_PREFIX + bytes(octets)
    return ipv6_bytes(text)


def ipv6_bytes(text: str) -> bytes:
    if "[" in text or "%" in text:
        bare = DECORATED.fullmatch(text)
        text = bare[1] if bare else text
    try:
        return socket.inet_pton(socket.AF_INET6, text)
    except (OSError, ValueError):
        return b""


def network_of(address: bytes) -> str:
    if address.startswith(IPV4_PREFIX):
        return f"{address[12]}.{address[13]}.0.0/16"
    return f"{socket.inet_ntop(socket.AF_INET6, address[:4] + bytes(12))}/32"


def place_of(address: bytes, database: Path) -> dict[str, str | None]:
    reader, version = _open_database(database)
    record = None
    if address.startswith(IPV4_PREFIX):
        record = reader.get(socket.inet_ntop(socket.AF_INET, address[12:]))
    elif address and version == 6:
        record = reader.get(socket.inet_ntop(socket.AF_INET6, address))
    return {
        name: (record or {}).get(name, {}).get("names", {}).get("en")
        for name in ("city", "country")
    }


@lru_cache(maxsize=4)
def _open_database(path: Path) -> tuple[Any, int]:
    import maxminddb

    try:
        reader = maxminddb.open_database(path)
    except (OSError, ValueError, maxminddb.InvalidDatabaseError):
        raise UsageError(f"city_database: {path} is missing, or is no MMDB file.") from None
    return reader, reader.metadata().ip_version
