"""A dry run: the real ingest and sessions, in a warehouse that is thrown away."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import Any

from pipeline.attributes.sites import domain_of
from pipeline.ingest.discovery import LogFile, find_logs, sources_of
from pipeline.ingest.intake import ingest
from pipeline.resources import query
from pipeline.runs.opening import connect
from pipeline.runs.running import run_steps
from pipeline.steps.goal_advice import goal_advice
from pipeline.warehouse.project import Project

TRIAL_BYTES = 300 * 10**6
SMALLEST_SITE_SHARE = 0.05
ADVICE = {
    "lines": "The files hold no finished line.",
    "requests": "No line became a request. Set the source's format, log_format, columns or where.",
    "page views": "No request is a page view. Name your pages in pages.include.",
    "page views by people": "All sessions look like bots'. If a proxy hides the visitors, set "
    "trusted_proxies; if the rules are wrong for this site, set bots.by_behaviour = false.",
    "landings": "No session starts on a page of goal.landing. The commonest entry is {entry}.",
    "clicks": "No landing has a click. Check goal.reach and goal.ignore, and that the logs tell "
    "one visitor's requests from another's (address, cookie or visitor column).",
}

Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Trial:
    sample: Rows
    dates: Rows
    rejects: Rows
    left_out: Rows
    goals: Rows
    """Events and POSTs that no goal names yet."""
    funnel: dict[str, int]
    advice: list[str]
    errors: list[str]


def try_logs(project: Project, files: Sequence[LogFile]) -> Trial:
    chosen = _within_budget(files)
    # Otherwise the logs that the trial leaves out would be named as unread.
    is_whole = chosen == find_logs(project, ())[0]
    sources = tuple(
        source.model_copy(
            update={"paths": tuple(f.location for f in chosen if f.source_number == n)}
        )
        for n, source in enumerate(sources_of(project))
    )
    with TemporaryDirectory(prefix="clicksift-") as folder:
        aside = {"warehouse": f"{folder}/warehouse", "reports": f"{folder}/reports"}
        settings = project.settings.model_copy(update={"sources": sources, **aside})
        trial = Project(project.folder, settings, key_text=secrets.token_hex())
        read = ingest(trial)
        failures = run_steps(trial, stages=["warehouse"]).failures
        with connect(trial) as database:

            def rows(name: str) -> Rows:
                return database.sql(query(f"trial/{name}")).to_dicts()

            [funnel], entries = rows("funnel"), rows("entries")
            advice = [note for note in read.notes if is_whole or not note.startswith("Not read")]
            advice += [row["message"] for row in rows("warnings")]
            advice += _on_empty_stage(funnel, entries) + _on_several_sites(entries)
            advice += goal_advice(database, settings)
            if len(chosen) < len(files):
                advice.append(f"Only {len(chosen):,} of the {len(files):,} files were tried.")
            named = {way for goal in settings.goals.values() for way in goal.event + goal.request}
            return Trial(
                sample=rows("sample"),
                dates=rows("dates"),
                rejects=rows("rejects"),
                left_out=rows("left_out"),
                goals=[row for row in rows("goals") if row["what"] not in named],
                funnel=funnel,
                advice=advice,
                errors=[*read.errors, *failures.values()],
            )


def _within_budget(files: Sequence[LogFile]) -> list[LogFile]:
    """The first file of each source, and others while they fit."""
    chosen: list[LogFile] = []
    size, sources = 0, set()
    for file in files:
        if file.source_number not in sources or size + file.size <= TRIAL_BYTES:
            chosen.append(file)
            size += file.size
            sources.add(file.source_number)
    return chosen


def _on_empty_stage(funnel: dict[str, int], entries: Rows) -> list[str]:
    empty = [stage for stage in ADVICE if not funnel[stage]]
    return [ADVICE[stage].format(entry=entries and entries[0]["page"]) for stage in empty[:1]]


def _on_several_sites(entries: Rows) -> list[str]:
    hosts = [row["host"] for row in entries if row["share_of_sessions"] >= SMALLEST_SITE_SHARE]
    sites = sorted({domain_of(host) for host in hosts if host})
    if len(sites) < 2:
        return []
    return [
        f"These logs mix several sites: {', '.join(sites)}. Give each a project of its own, with "
        f'the others in pages.exclude, like "*{sites[-1]}/*".'
    ]
