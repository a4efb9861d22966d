"""Matching a column, value or item that the user typed."""

import difflib
from collections.abc import Sequence

from pipeline.errors import UsageError


def find_name(name: str, known: Sequence[str], kind: str) -> str:
    """The known name that is meant, in whatever letter case."""
    if name in known:
        return name
    alike = {other for other in known if other.casefold() == name.strip().casefold()}
    if len(alike) == 1:
        return alike.pop()
    nearest = difflib.get_close_matches(name, known[:10_000], cutoff=0.5) or known[:8]
    hint = f"; there is {', '.join(map(repr, nearest))}" if nearest else ""
    raise UsageError(f"there is no {kind} {name!r}{hint}")
