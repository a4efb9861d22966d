"""Keyed pseudonyms: 63 bits of AES-256 over a 16-byte block, a key for each purpose.

An address is such a block already. A text is first reduced to one by XXH3-128, whose values
are fixed across versions and are never stored.
"""

import hashlib
import threading

import xxhash
from cryptography.hazmat.primitives.ciphers import Cipher, CipherContext, algorithms, modes

NONE = -1
"""Stands for null among pseudonyms."""
LARGEST = 2**63 - 1

# An encryptor takes far longer to make than to use, and threads cannot share one.
_own = threading.local()


def encryptor(key: bytes, purpose: str) -> CipherContext:
    made = vars(_own).setdefault("encryptors", {})
    if (key, purpose) not in made:
        secret = hashlib.blake2b(purpose.encode(), key=key, digest_size=32).digest()
        # Each block is a value of its own, and equal values must get equal pseudonyms.
        made[key, purpose] = Cipher(algorithms.AES(secret), modes.ECB()).encryptor()
    return made[key, purpose]


def of_block(key: bytes, purpose: str, block: bytes) -> int:
    return int.from_bytes(encryptor(key, purpose).update(block)[:8], "little") & LARGEST


def of_text(key: bytes, purpose: str, text: str | None) -> int:
    return NONE if text is None else of_block(key, purpose, xxhash.xxh3_128_digest(text.encode()))
