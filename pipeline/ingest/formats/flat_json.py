"""JSON Lines as a server writes them from a template: the same flat keys on every line."""

import re
from collections.abc import Collection

import numpy as np

from pipeline.ingest.coded import Coded

SAMPLE_BYTES = 1 << 16
TEXT = r"[^\\\x00-\x1f]*"
INTEGER = "0|-?[1-9][0-9]{0,17}"
SCALAR = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?|true|false|null"
MEMBER = re.compile(rf' ?[{{,] ?"([^"\\]*)" ?: ?(?:"((?:[^"\\]|\\.)*)"|({SCALAR}))')


def scan_flat(
    block: bytes, size: int, names: Collection[str], times: Collection[str]
) -> tuple[np.ndarray, np.ndarray, dict[str, Coded]] | None:
    """Where lines start, which are built like the first, and their members. None if it is not flat.

    Lines with a value that a decoder would spell otherwise do not count as built alike.
    """
    first = block[:SAMPLE_BYTES].partition(b"\n")[0].decode(errors="replace").rstrip("\r")
    members = list(MEMBER.finditer(first))
    keys = [member[1] for member in members]
    if not keys or MEMBER.sub("", first).strip() != "}" or len(set(keys)) < len(keys):
        return None
    from pipeline.ingest.formats.scanner import scan

    literals, patterns, at = [], [], 0
    for key, member in zip(keys, members, strict=True):
        is_text = member[2] is not None
        start, end = member.span(2 if is_text else 3)
        literals.append(first[at:start])
        if is_text:
            patterns.append(TEXT if key in names else None)
        else:
            patterns.append(INTEGER if key in names and key not in times else SCALAR)
        at = end
    is_wanted = [pattern is not None for pattern in patterns]
    starts, fits, pieces = scan(block, size, [*literals, first[at:]], [*is_wanted, True])
    checked = [(key, pattern) for key, pattern in zip(keys, patterns, strict=True) if pattern]
    columns = dict.fromkeys(names, Coded.nulls(size))
    for (key, pattern), piece in zip([*checked, ("", "")], pieces, strict=True):
        fits &= piece.spread(piece.values.str.contains(f"^(?:{pattern})$").to_numpy())
        if key in names:
            columns[key] = piece
    return starts, fits, columns
