"""Keyed pseudonyms of whole columns."""

from collections.abc import Sequence

import numpy as np
import polars as pl
import xxhash

from pipeline.ingest.cleaning.addresses import Addresses
from pipeline.ingest.cleaning.keys import LARGEST, NONE, encryptor
from pipeline.ingest.coded import Coded


def of_blocks(key: bytes, purpose: str, blocks: bytes | np.ndarray) -> np.ndarray:
    content = blocks if isinstance(blocks, bytes) else blocks.reshape(-1).view(np.uint8).data
    encrypted = encryptor(key, purpose).update(content)
    return np.frombuffer(encrypted, "<i8")[::2] & LARGEST


def of_pairs(key: bytes, purpose: str, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    blocks = np.empty((len(first), 2), "<i8")
    blocks[:, 0], blocks[:, 1] = first, second
    return of_blocks(key, purpose, blocks)


def of_texts(key: bytes, purpose: str, texts: pl.Series) -> np.ndarray:
    contents = texts.fill_null("").cast(pl.Binary).to_list()
    ids = of_blocks(key, purpose, b"".join(map(xxhash.xxh3_128_digest, contents)))
    ids[texts.is_null().to_numpy()] = NONE
    return ids


def of_column(key: bytes, purpose: str, column: Coded) -> np.ndarray:
    if column.is_empty:
        return np.full(len(column.codes), NONE)
    return column.spread(of_texts(key, purpose, column.values))


def of_addresses(key: bytes, addresses: Addresses) -> np.ndarray:
    """A client that is logged by name gets the pseudonym of that name."""
    ids = of_blocks(key, "address", addresses.words)
    if len(named := np.flatnonzero(~addresses.is_valid)):
        ids[named] = of_texts(key, "name", addresses.texts.gather(named).str.to_lowercase())
    return ids


def of_subnets(key: bytes, addresses: Addresses) -> np.ndarray:
    ids = np.full(len(addresses.words), NONE)
    rows = np.flatnonzero(addresses.is_valid & ~addresses.is_ipv4)
    subnets = addresses.words[rows]
    subnets[:, 2:] = 0
    ids[rows] = of_blocks(key, "subnet", subnets)
    return ids


def address_ids(key: bytes, addresses: Sequence[str]) -> list[int]:
    """`requests.address_id` of each address, however it is spelled."""
    return of_addresses(key, Addresses(pl.Series(addresses, dtype=pl.String))).tolist()


def subnet_ids(key: bytes, addresses: Sequence[str]) -> list[int]:
    """`requests.subnet_id` of any IPv6 address in each /64; NONE for other texts."""
    return of_subnets(key, Addresses(pl.Series(addresses, dtype=pl.String))).tolist()


def text_ids(key: bytes, field: str, texts: Sequence[str]) -> list[int]:
    """The pseudonyms of values of the field 'visitor', 'session' or 'cookie'."""
    return of_texts(key, field, pl.Series(texts, dtype=pl.String)).tolist()
