"""Client addresses in one canonical form, and the client behind trusted proxies."""

from collections.abc import Sequence
from ipaddress import IPv4Network, IPv6Network, ip_network

import numpy as np
import polars as pl

from pipeline.ingest.cleaning.places import ipv6_bytes, network_of
from pipeline.ingest.coded import Coded

MAPPED = 0xFFFF


class Addresses:
    """Texts as IPv6 addresses of four big-endian words, with IPv4 addresses mapped into them."""

    def __init__(self, texts: pl.Series) -> None:
        self.texts = texts
        self.words = np.zeros((len(texts), 4), ">u4")
        numbers = _ipv4_numbers(texts)
        self.words[:, 2], self.words[:, 3] = MAPPED, numbers.fill_null(0).to_numpy()
        self.is_valid = numbers.is_not_null().to_numpy(writable=True)
        if numbers.has_nulls():
            rows = (numbers.is_null() & texts.str.contains(":", literal=True)).arg_true()
            packed = [ipv6_bytes(text) for text in texts.gather(rows).to_list()]
            valid = rows.to_numpy()[np.array([len(each) > 0 for each in packed], bool)]
            self.words[valid] = np.frombuffer(b"".join(packed), ">u4").reshape(-1, 4)
            self.is_valid[valid] = True
        first, second, third, _ = self.words.T
        self.is_ipv4 = (first == 0) & (second == 0) & (third == MAPPED)

    def within(self, networks: Sequence[IPv4Network | IPv6Network]) -> np.ndarray:
        is_inside = np.zeros(len(self.words), bool)
        for network in networks:
            if network.version == 4:
                network = ip_network(f"::ffff:{network.network_address}/{network.prefixlen + 96}")
            mask = np.frombuffer(network.netmask.packed, ">u4")
            start = np.frombuffer(network.network_address.packed, ">u4")
            is_inside |= (self.words & mask == start).all(axis=1)
        return is_inside & self.is_valid

    def networks(self) -> Coded:
        """The /16 of each IPv4 address, and the /32 of each IPv6 address."""
        prefixes = self.words[:, 3] >> 16
        is_used = np.zeros(1 << 16, bool)
        is_used[prefixes] = True
        prefix = pl.col("prefix")
        names = pl.DataFrame({"prefix": np.flatnonzero(is_used)}).select(
            pl.format("{}.{}.0.0/16", prefix // 256, prefix % 256)
        )
        networks = Coded(np.cumsum(is_used, dtype=np.int32)[prefixes] - 1, names.to_series())
        if len(rows := np.flatnonzero(self.is_valid & ~self.is_ipv4)):
            firsts, codes = np.unique(self.words[rows, 0], return_inverse=True)
            texts = [network_of(int(first).to_bytes(4) + bytes(12)) for first in firsts]
            networks = networks.patched(rows, Coded(codes, pl.Series(texts)))
        rows = np.flatnonzero(~self.is_valid)
        return networks.patched(rows, Coded.nulls(len(rows)))

    def packed(self) -> list[bytes]:
        """Empty where the text is no address."""
        pairs = zip(self.words, self.is_valid, strict=True)
        return [bytes(words) if is_valid else b"" for words, is_valid in pairs]


def _ipv4_numbers(texts: pl.Series) -> pl.Series:
    *first, last = texts.str.splitn(".", 4).struct.unnest()
    if last.str.contains(":", literal=True).any():
        last = last.str.splitn(":", 2).struct[0]
    a, b, c, d = (octet.cast(pl.UInt8, strict=False).cast(pl.UInt32) for octet in (*first, last))
    return ((a * 256 + b) * 256 + c) * 256 + d


def clients(peer: Coded, forwarded: Coded, trusted: Sequence[IPv4Network | IPv6Network]) -> Coded:
    """The rightmost hop that is not a trusted proxy. Only such a proxy's word is taken."""
    if trusted and not forwarded.is_empty:
        both = pl.DataFrame({"forwarded": forwarded.dense(), "peer": peer.dense()})
        joined = pl.concat_str(pl.all(), separator=",", ignore_nulls=True).replace("", None)
        chains = Coded.of(both.select(joined).to_series())
    else:
        chains = peer if not peer.is_empty else forwarded
    if not chains.values.str.contains(",", literal=True).any():
        return chains
    hops = chains.values.str.split(",").to_frame("hop").with_row_index().explode("hop")
    hops = hops.with_columns(pl.col("hop").str.strip_chars(' +"').str.strip_prefix("%20"))
    addresses = Addresses(hops["hop"])
    is_socket = hops["hop"].str.starts_with("unix:").fill_null(False).to_numpy()
    is_trusted = addresses.within(trusted) | is_socket
    # Walk from the right, over trusted hops, but never on to something that is no address.
    chain = hops["index"].to_numpy()
    has_left = np.r_[False, chain[1:] == chain[:-1]]
    passes_on = is_trusted & has_left & np.roll(addresses.is_valid, 1)
    stops = np.maximum.accumulate(np.where(passes_on, 0, np.arange(len(chain))))
    return chains.having(hops["hop"].gather(stops[~np.roll(has_left, -1)]))
