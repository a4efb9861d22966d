"""The first look at a day: check its requests, count them, and gather evidence of machines.

Rules about a whole address cross shards, so they are worked out here, before the split.
"""

import re
from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING

from pipeline.engine.step import Calendar, Needs, Step
from pipeline.settings import Settings

if TYPE_CHECKING:
    from pipeline.engine.job import Job

BY_NAME = ["excluded", "declared", "referrer spam"]
BY_BEHAVIOUR = ["no agent", "crawler address", "probing", "rotating agents"]
SMALL_DAY_ROWS = 100_000
EVIDENCE = ("suspects", "asset_use", "site_evidence", "proposed_corrections", "orders")
RULES = (
    "declared_visitors",
    "crawler_aliases",
    "probing_visitors",
    "agent_rotators",
    "referrers",
    "spam_visitors",
)


def needs(settings: Settings, calendar: Calendar, day: date) -> Needs:
    return Needs({"requests": [day], "rejects": [day]}, ("pages", "bots"))


def build(job: "Job") -> None:
    _classify_once_if_small(job)
    traffic = job.select("traffic/traffic")
    job.write("traffic", traffic)
    _find_suspects(job)
    # A rule that cannot apply to the day reads none of it.
    kinds = set(traffic["kind"].to_pylist())
    for rule in ("asset_use", "followers", "site_evidence"):
        job.keep(f"traffic/{rule}", has_assets="asset" in kinds)
    job.keep("traffic/fetched_ahead", has_candidates=bool(kinds & {"asset", "prefetch"}))
    for rule in ("polls", "page_parts", "spellings", "proposed_corrections", "orders"):
        job.keep(f"traffic/{rule}")
    for table in EVIDENCE:
        job.write(table, job.connection.table(table).to_arrow_table())


def _classify_once_if_small(job: "Job") -> None:
    """A small day's queries spend most of their time on planning the view. A large day's would
    spend more on holding its rows than on reading them again."""
    [(count,)] = job.connection.sql(f"select count(*) from {job.view('hits')}").fetchall()
    if count <= SMALL_DAY_ROWS:
        job.connection.execute(
            f"create temp table loaded_hits as from {job.view('classified_hits')};"
            "create or replace temp view classified_hits as from loaded_hits;"
            "create or replace temp view hits as from loaded_hits"
        )


def _find_suspects(job: "Job") -> None:
    import pyarrow as pa

    from pipeline.attributes.crawlers import declared_bots
    from pipeline.steps.exclusions import excluded_places

    bots = job.settings.bots
    agents = job.select("traffic/agents")["user_agent"].to_pylist()
    declared = pa.array(declared_bots(agents), pa.string())
    job.connection.register("bot_agents", pa.table({"user_agent": declared}))
    job.keep(
        "traffic/excluded_visitors",
        agents=_containing_any(bots.agents),
        referrers=_containing_any(bots.referrers),
        **excluded_places(job.project, bots.networks),
    )
    for rule in RULES:
        job.keep(f"traffic/{rule}")
    job.keep("traffic/suspects", reasons=BY_NAME + BY_BEHAVIOUR * bots.by_behaviour)


def _containing_any(texts: Sequence[str]) -> str:
    return "|".join(re.escape(text).replace(r"\*", ".*") for text in texts if text)


STEP = Step(
    name="traffic",
    stage="warehouse",
    outputs=("traffic", *EVIDENCE),
    needs=needs,
    build=build,
    sql=("traffic",),
    checked=("requests", "rejects"),
    lasting=("traffic", "site_evidence"),
)
STEPS = (STEP,)
