"""A run's note: what the user wrote, and below it what the last task had to say."""

import re
from typing import Any

from sqlalchemy import event, inspect
from sqlalchemy.orm import Session

PREFIX = "Clicksift: "
LONGEST_NOTE = 1000
"""Airflow's limit."""


def as_note(message: str) -> str:
    """Notes are Markdown, and a message may name a file or a page."""
    escaped = re.sub(r"([\\`*<&]|\](?=[(:]))", r"\\\1", " ".join(message.split()))
    return (PREFIX + escaped)[:LONGEST_NOTE]


def below_users_words(old: str, ours: str) -> str:
    own = "\n".join(line for line in old.splitlines() if not line.startswith(PREFIX)).rstrip()
    if len(own) + len(PREFIX) + 2 >= LONGEST_NOTE:
        return own
    return f"{own}\n\n{ours}"[:LONGEST_NOTE] if own else ours


def keep_users_words() -> None:
    """A task can replace the note but cannot read it, so the API server joins the two."""
    if not event.contains(Session, "before_flush", _join_notes):
        event.listen(Session, "before_flush", _join_notes)


def _join_notes(session: Session, *_: Any) -> None:
    for row in session.dirty:
        # A note from a task has no user.
        if type(row).__name__ == "DagRunNote" and row.user_id is None:
            replaced = inspect(row).attrs.content.history.deleted
            if replaced and (row.content or "").startswith(PREFIX):
                row.content = below_users_words(replaced[0] or "", row.content)
