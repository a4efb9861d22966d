"""A first clicksift.toml, and a time zone that fits a log's offsets."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

from pipeline.settings.goals import CLICK

# Many zones share their offsets, so the best-known ones are tried first.
LIKELY_ZONES = """
    UTC America/New_York America/Chicago America/Denver America/Los_Angeles America/Sao_Paulo
    Europe/London Europe/Berlin Europe/Athens Europe/Moscow Asia/Dubai Asia/Kolkata Asia/Jakarta
    Asia/Shanghai Asia/Tokyo Australia/Sydney Pacific/Auckland
"""

TEMPLATE = """\
# Clicksift's settings. A line that is commented out shows the default, or an example.

# Cuts the days.
timezone = {timezone}  # {timezone_reason}

[[sources]]
paths = {paths}  # files, folders or patterns, from this folder
# The format is found for each file: {formats}.
{source_hints}
{proxies}
{parameters}

[goal]
# landing = ["*"]        # sessions that start here are predicted; ["/"] for the home page
# ignore = ["/cookie*"]  # pages that never count as a click
# reach = ["*"]          # pages that count as a click; ["/checkout/*"] for a conversion

[pages]
# exclude = ["/admin/*"]   # never page views
# groups = ["/product/*"]  # treated as one page in models and reports

[sessions]
# gap_minutes = 30

[bots]
# networks = ["203.0.113.0/24"]  # your office and your monitors

[model]
# window_days = 5
"""
LOG_HINTS = "# log_format = '...'  # your nginx log_format or Apache LogFormat, as written"
TABLE_HINTS = """\
# columns = {{ {columns} }}
# attributes = ["country"]  # further columns that the models may use
# page_view_events = ["view"]  # what the column of events calls a page view"""
PROXIES_HINT = '# trusted_proxies = ["10.0.0.0/8"]  # whose X-Forwarded-For to believe'
PROXIES = "trusted_proxies = {}  # most requests were passed on from there"
PARAMETERS_HINT = '# keep_parameters = ["id"]  # query parameters that name the page'
PARAMETERS = "# keep_parameters = {}  # these name pages here; their values would be stored"


def zone_for(offsets: Mapping[int, datetime]) -> str | None:
    """A zone that had each offset, in minutes, at its moment."""
    for name in (*LIKELY_ZONES.split(), *sorted(available_timezones())):
        zone = ZoneInfo(name)
        if all(
            at.astimezone(zone).utcoffset() == timedelta(minutes=m) for m, at in offsets.items()
        ):
            return name
    return None


def settings_text(
    paths: Sequence[str],
    formats: Sequence[str],
    table_columns: Mapping[str, Sequence[str]] | None,
    timezone: str,
    timezone_reason: str,
    proxies: Sequence[str],
    parameters: Sequence[str],
) -> str:
    columns = (f"{field} = {_toml(names[0])}" for field, names in (table_columns or {}).items())
    return TEMPLATE.format(
        timezone=_toml(timezone),
        timezone_reason=timezone_reason,
        paths=_toml(paths),
        formats=", ".join(formats),
        source_hints=TABLE_HINTS.format(columns=", ".join(columns)) if table_columns else LOG_HINTS,
        proxies=PROXIES.format(_toml(proxies)) if proxies else PROXIES_HINT,
        parameters=PARAMETERS.format(_toml(parameters)) if parameters else PARAMETERS_HINT,
    )


def goal_texts(ways: Sequence[tuple[str, str]], taken: Sequence[str] = ()) -> list[str]:
    """A [goals.*] section for each way, such as ("event", "purchase"), under a name of its own."""
    names, texts = [CLICK, *taken], []
    for way, what in ways:
        words = re.findall("[a-z][a-z0-9]*", re.sub(r"^POST |\.[a-z]+$", "", what).lower())
        name = "_".join(words)[:36] or "form"
        numbered = (f"{name}_{number}" for number in range(2, len(names) + 2))
        names.append(next(each for each in (name, *numbered) if each not in names))
        texts.append(f"[goals.{names[-1]}]\n{way} = {_toml([what])}")
    return texts


def advice_on_source(proxies: Sequence[str], parameters: Sequence[str]) -> list[str]:
    advice = []
    if proxies:
        advice.append(
            "Most requests were passed on by a proxy, which hides the visitors. "
            f"Set trusted_proxies = {_toml(proxies)} under [[sources]]."
        )
    if parameters:
        advice.append(
            "Pages are named by their query or #/route. To see those names in reports, set "
            f"keep_parameters = {_toml(parameters)} under [[sources]]. That stores their values."
        )
    return advice


def _toml(value: str | Sequence[str]) -> str:
    """JSON's strings and lists are valid TOML."""
    return json.dumps(value, ensure_ascii=False)
