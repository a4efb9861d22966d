"""How many simulated tokens the cleaning misses, and what it does to a list of real paths.

python -m benchmarks.cleaning [PATHS_FILE]
"""

import base64
import random
import string
import sys
import uuid
from collections.abc import Callable
from pathlib import Path

from pipeline.ingest.cleaning.texts import page_of

KEY = b"benchmark"
DRAWS = 10_000
chance = random.Random(0)


def of(alphabet: str, length: int) -> Callable[[], str]:
    return lambda: "".join(chance.choices(alphabet, k=length))


BASE_62 = string.ascii_letters + string.digits
KINDS = {
    "UUID": lambda: str(uuid.UUID(bytes=chance.randbytes(16))),
    "32 hexadecimal digits": of("0123456789abcdef", 32),
    **{f"{length} letters and digits": of(BASE_62, length) for length in (12, 16, 20, 32)},
    **{f"{length} of URL-safe Base64": of(BASE_62 + "-_", length) for length in (20, 43)},
    "24 small letters and digits": of(string.ascii_lowercase + string.digits, 24),
    "24 small letters": of(string.ascii_lowercase, 24),
    "32 of Base32": lambda: base64.b32encode(chance.randbytes(20)).decode(),
}


def main() -> None:
    for kind, draw in KINDS.items():
        tokens = [draw() for _ in range(DRAWS)]
        missed = sum(token in page_of(f"/x/{token}", KEY) for token in tokens)
        print(f"{kind}: {missed / DRAWS:.1%} missed")
    for file in sys.argv[1:]:
        for path in sorted(set(Path(file).read_text().splitlines())):
            if "(token-" in (page := page_of(path, KEY)):
                print(path, "->", page)


if __name__ == "__main__":
    main()
