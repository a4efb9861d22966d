"""Patterns that match a log's files of tomorrow as well as today's."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path

DATED_FOLDER = re.compile(r"(\w+=)?20\d\d([-_]?\d\d){0,3}")
FOLDER_IN_A_DATE = re.compile(r"(\w+=)?\d\d?")
WORDS_OF_TIME = (
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(tember)?|oct(ober)?|"
    "nov(ember)?|dec(ember)?|mon(day)?|tue(sday)?|wed(nesday)?|thu(rsday)?|fri(day)?|"
    "sat(urday)?|sun(day)?"
)
# A date or a counter, but not the digit of web1.
CHANGING = re.compile(rf"\d{{4}}|(?<![^\W_])(\d+|{WORDS_OF_TIME})(?![^\W_])", re.IGNORECASE)
COMPRESSION = re.compile(r"(\.(gz|bz2|xz|zstd?))+$")
EXTENSION = re.compile(r"[._](log|txt|csv|tsv|jsonl?|ndjson|parquet)(?![A-Za-z])", re.IGNORECASE)


def lasting_patterns(logs: Sequence[str], project_folder: Path) -> list[str]:
    """From the project's folder. Patterns and URLs with wildcards stay as they were given."""
    return list(dict.fromkeys(_pattern(log, project_folder) for log in logs))


def _pattern(log: str, project_folder: Path) -> str:
    if is_url := "://" in log:
        is_literal, is_file = not glob.has_magic(log), bool(Path(log).suffix)
    else:
        path = Path(log).expanduser()
        is_literal, is_file = path.exists(), path.is_file()
        if not path.is_absolute() or path.is_relative_to(project_folder):
            log = os.path.relpath(path, project_folder)
    if not is_literal:
        return log
    *folders, name = log.split("/") if is_file else [*log.rstrip("/").split("/"), ""]
    pattern = "/".join([*_folder_patterns(folders), *([_name_pattern(name)] if name else [])])
    return pattern if is_url or glob.has_magic(pattern) else log


def _folder_patterns(folders: Sequence[str]) -> list[str]:
    patterns, is_date = [], False
    for folder in folders:
        is_date = bool(
            DATED_FOLDER.fullmatch(folder) or (is_date and FOLDER_IN_A_DATE.fullmatch(folder))
        )
        key, mark, _ = folder.rpartition("=")
        patterns.append(f"{key}{mark}[0-9]*" if is_date else glob.escape(folder))
    return patterns


def _name_pattern(name: str) -> str:
    """Rotation and compression add to a name's end; a date stands before its extension."""
    name = COMPRESSION.sub("", name)
    extension = EXTENSION.search(name)
    stem, end = (name[: extension.start()], extension[0]) if extension else (name, "")
    if not (changing := CHANGING.search(stem)):
        return f"{glob.escape(stem + end)}*"
    start = glob.escape(stem[: changing.start()]) + "[0-9]" * changing[0].isdigit()
    return f"{start}*{end}*".replace("**", "*")
