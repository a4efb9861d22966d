import hashlib
import ipaddress
import json
import random
import struct

import polars as pl
import pytest
import xxhash
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from pipeline.errors import UsageError
from pipeline.ingest.cleaning import pseudonyms
from pipeline.ingest.cleaning.addresses import Addresses
from tests.support import hit

COMBINED = (
    '$remote_addr - - [$time_local] "$request" $status $size "$http_referer" "$http_user_agent"'
)


def with_fields(*fields, **others):
    return hit(**others).rstrip() + "".join(f' "{field}"' for field in fields) + "\n"


def test_pseudonyms_are_what_the_manual_says():
    def reference(purpose, block):
        secret = hashlib.blake2b(purpose, key=b"k" * 32, digest_size=32).digest()
        encrypted = Cipher(algorithms.AES(secret), modes.ECB()).encryptor().update(block)
        return int.from_bytes(encrypted[:8], "little") % 2**63

    mapped = ipaddress.ip_address("::ffff:192.0.2.7").packed
    spellings = ["192.0.2.7", "::FFFF:c000:207", "192.0.2.7:80", "[::ffff:192.0.2.7]:80"]
    assert pseudonyms.address_ids(b"k" * 32, spellings) == [reference(b"address", mapped)] * 4
    subnet = reference(b"subnet", ipaddress.ip_address("2001:db8:0:1::").packed)
    assert pseudonyms.subnet_ids(b"k" * 32, ["2001:db8:0:1::9", "192.0.2.7"]) == [subnet, -1]
    cookie = reference(b"cookie", xxhash.xxh3_128_digest(b"abc"))
    assert pseudonyms.text_ids(b"k" * 32, "cookie", ["abc"]) == [cookie]


def test_networks_agree_with_the_standard_library():
    chance = random.Random(0)
    addresses = [ipaddress.ip_address(chance.randbytes(size)) for size in (4, 16) * 200]
    parsed = Addresses(pl.Series([*map(str, addresses), "256.1.1.1", "name.example", None]))
    networks = [
        ipaddress.ip_network((each, 16 if each.version == 4 else 32), strict=False)
        for each in addresses
    ]
    assert parsed.networks().dense().to_list() == [*map(str, networks), None, None, None]
    ranges = [ipaddress.ip_network("64.0.0.0/3"), ipaddress.ip_network("8000::/2")]
    inside = [any(each in network for network in ranges) for each in addresses]
    assert parsed.within(ranges).tolist() == [*inside, False, False, False]


def test_only_a_trusted_proxys_word_is_taken(site):
    cases = [
        ("203.0.113.1", "192.0.2.1", "192.0.2.1"),
        ("203.0.113.1", "198.51.100.9, 192.0.2.1, 203.0.113.2", "192.0.2.1"),
        ("192.0.2.2", "192.0.2.1", "192.0.2.2"),
        ("203.0.113.1", "-", "203.0.113.1"),
        ("203.0.113.1", "192.0.2.1, unknown", "203.0.113.1"),
        ("203.0.113.1", "203.0.113.5", "203.0.113.5"),
        ("unix:", "[2001:db8::1]:443", "2001:db8::1"),
    ]
    lines = [with_fields(hops, ip=peer) for peer, hops, _ in cases]
    requests = site.read(*lines, source='trusted_proxies = ["203.0.113.0/24"]')
    expected = pseudonyms.address_ids(site.project.key, [client for *_, client in cases])
    assert requests["address_id"].to_list() == expected


def test_spellings_of_a_page(site):
    spellings = {
        "/café": ["/caf%C3%A9/", "/caf\\xc3\\xa9", "/cafe%CC%81#top", "http://a.example/café?x"],
        "/": ["/", "//", "/?a=b", "https://a.example", "/;jsessionid=1"],
        "/a+b c": ["/a+b%20c", "/a%2Bb c"],
        "/%E9%0A": ["/%e9%0a"],
        "/logo@2x.png": ["/logo%402x.png"],
        None: ["a.example:443", "*"],
    }
    requests = site.read(*(hit(page=each) for group in spellings.values() for each in group))
    assert requests["page"].to_list() == [page for page, group in spellings.items() for _ in group]


def test_campaign_tags(site):
    requests = site.read(hit(page="/?xutm_medium=no&utm_source=a+b%21&utm_campaign=spring#x"))
    assert requests.select("^campaign_.*$").row(0) == ("a b!", None, "spring")


def test_nothing_that_names_a_person_is_kept(site):
    requests = site.read(
        hit(page="/cart;jsessionid=SECRET/pay?token=SECRET&utm_source=SECRET%40mail.example"),
        hit(page="/(S(SECRET))/bye/SECRET@mail.example?id=SECRET@mail.example"),
        hit(page="/read%3Ftoken%3DSECRET", referrer="https://a.example/%3Ftoken=SECRET"),
        hit(page="http://me:SECRET@192.0.2.77/", referrer="http://me:SECRET@192.0.2.77:81/#SECRET"),
        hit(referrer="https://a.example/u/SECRET%40mail.example;sid=SECRET?q=SECRET"),
        hit(agent="WordPress; verifying pingback from 192.0.2.77").replace("- -", "- SECRET"),
        source='keep_parameters = ["id"]',
    )
    text = requests.write_csv()
    assert len(requests) == 6 and "SECRET" not in text and "192.0.2.77" not in text


def test_headers_give_purpose_language_and_cookie(site):
    fields = ("$http_sec_purpose", "$http_sec_fetch_dest", "$http_accept_language", "$http_cookie")
    log_format = COMBINED + "".join(f' "{field}"' for field in fields)
    requests = site.read(
        with_fields("prefetch;prerender", "document", "nl-NL,nl;q=0.9", "n=1; id=abc"),
        with_fields("-", "empty", "*", "id=abc; n=2"),
        with_fields("-", "document", "-", "grid=abc"),
        source=f"log_format = '{log_format}'\ncookie_name = 'id'",
    )
    [cookie] = pseudonyms.text_ids(site.project.key, "cookie", ["abc"])
    assert requests.select("purpose", "properties", "cookie_id").rows() == [
        ("prefetch", '{"language":"nl-nl"}', cookie),
        ("resource", None, cookie),
        (None, None, None),
    ]


def city_database():
    """An MMDB file of one node, in which addresses below 128.0.0.0 lie in one city."""

    def encode(value):
        if isinstance(value, dict):
            members = (encode(key) + encode(member) for key, member in value.items())
            return bytes([0xE0 | len(value)]) + b"".join(members)
        return bytes([0x40 | len(value)]) + value.encode() if isinstance(value, str) else value

    def short(number):
        return b"\xa2" + struct.pack(">H", number)

    about = {
        "node_count": b"\xc1\x01",
        "record_size": short(24),
        "ip_version": short(4),
        "database_type": "City",
        "languages": b"\x00\x04",
        "binary_format_major_version": short(2),
        "binary_format_minor_version": short(0),
        "build_epoch": b"\x01\x02\x01",
        "description": {},
    }
    place = {"city": {"names": {"en": "Lima"}}, "country": {"names": {"en": "Peru"}}}
    tree = (17).to_bytes(3) + (1).to_bytes(3) + bytes(16)
    return tree + encode(place) + b"\xab\xcd\xefMaxMind.com" + encode(about)


def test_city_from_a_database(site):
    lines = [hit(ip=ip) for ip in ("10.0.0.1", "192.0.2.1", "2001:db8::1", "name.example")]
    with pytest.raises(UsageError, match="city_database"):
        site.read(*lines, source='city_database = "city.mmdb"')
    (site.folder / "city.mmdb").write_bytes(city_database())
    first, *others = site.read(*lines, source='city_database = "city.mmdb"')["properties"]
    assert json.loads(first) == {"city": "Lima", "country": "Peru"} and others == [None] * 3
