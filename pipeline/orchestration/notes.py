"""A run's note: what the user wrote, and below it what the last task had to say."""

import re

PREFIX = "Clicksift: "
LONGEST_NOTE = 1000
"""Airflow's limit."""


def with_message(note: str | None, message: str) -> str:
    lines = [line for line in (note or "").splitlines() if not line.startswith(PREFIX)]
    own = "\n".join(lines).rstrip()
    # Notes are Markdown, and a message may name a file or a page.
    escaped = re.sub(r"([\\`*<\[&])", r"\\\1", " ".join(message.split()))
    joined = (f"{own}\n\n" if own else "") + PREFIX + escaped
    return joined[:LONGEST_NOTE] if len(own) + len(PREFIX) + 2 < LONGEST_NOTE else own
