"""Carrying format 1's derived files over. They count as stale, so a run builds them again."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.engine.building import describe
from pipeline.migration.cleaning import cleaned_html, cleaned_text
from pipeline.migration.reports import totals_from
from pipeline.settings.goals import CLICK
from pipeline.steps.next_pages import kept_parameters
from pipeline.steps.registry import GRAPH
from pipeline.warehouse.contracts import contract, table_names
from pipeline.warehouse.layout import CHECKS, Output, file_name, is_parquet
from pipeline.warehouse.parquet import ROW_GROUP_ROWS, write_parquet
from pipeline.warehouse.project import Project
from pipeline.warehouse.receipts import changing_receipt
from pipeline.warehouse.storage import Store, digest_of

OUTPUTS = {
    "traffic": ("traffic", "suspects", "asset_users", "silent_followers", "evidence"),
    "sessions": ("sessions",),
    "landings": ("landings", "reservoirs"),
    "models": ("click_models.json", "patterns", "models"),
    "evaluation": ("predictions", "metrics", "comparisons", "curves"),
    "next_page_counts": ("next_page_counts", "next_page_paths", "next_page_exits"),
    "next_page_models": ("next_page_models", "next_page_rules"),
    "next_page_metrics": ("next_page_metrics",),
    "day_summary": ("day_summary.json", "kept_landings"),
    "report": ("report.html", "report.json", "headline.json", "pattern_results"),
}
"""Format 1's steps, and what they wrote beside their checks."""
SHOWN = ("click_models.json", "next_page_models", "day_summary.json", *OUTPUTS["report"])
"""What users see beside the tables. The rest only fed steps, and is made again."""
RENAMED = {
    "checks_models": "checks_train_models",
    "checks_evaluation": "checks_evaluate_models",
    "checks_report": "checks_findings",
    "day_summary.json": "totals.json",
}
NO_DAY = "__HIVE_DEFAULT_PARTITION__"
NOTES = (".settled", ".tidied-days", "claims.json")

Cleaner = Callable[[str], str]


def carry_over(project: Project) -> None:
    """Writes new versions and receipts beside the old. Hold the store's lock."""
    store = project.store
    kept = kept_parameters(project.settings)
    text = lru_cache(1 << 16)(partial(cleaned_text, key=project.key, kept=kept))
    page = partial(cleaned_html, key=project.key, kept=kept)
    pages = [f"experiment-{s}.{kind}" for s in ("offline", "online") for kind in ("html", "json")]
    pages = [name for name in pages if b"experiment" in (project.reports.read(name) or b"").lower()]
    for day in _days(store):
        with changing_receipt(store, day) as receipt, store.scratch() as folder:
            for name, old in _whole_files(project, day):
                output, new = _output(name), folder / file_name(name)
                if is_parquet(name):
                    _rewrite_table(old, new, output, text)
                elif name.endswith(".json"):
                    content = json.loads(old.read_bytes())
                    content = totals_from(content) if name == "day_summary.json" else content
                    new.write_text(json.dumps(_cleaned_json(content, text)))
                else:
                    new.write_text(page(old.read_text(encoding="utf-8")), encoding="utf-8")
                receipt.files[output] = describe(new, output, day)
                store.publish(new, receipt.files[output].key)
                pages += [_page_name(name, day), "index.html"] * name.startswith("report.")
    project.reports.adopt(pages)


def delete_old_files(project: Project) -> None:
    """Only by the names that format 1 gave. The old receipts go last, as they list the days."""
    store = project.store
    for key in (*store.keys("failures"), *store.keys("pieces")):
        if set(key.removesuffix(".json").split("/")[1:3]) & OUTPUTS.keys():
            store.delete(key)
    for key in (*NOTES, *(_old_key(table, NO_DAY) for table in table_names())):
        store.delete(key)
    for day in _days(store):
        for step, names in OUTPUTS.items():
            for name in (*names, f"{CHECKS}_{step}"):
                if name.startswith("report."):
                    project.reports.delete(_page_name(name, day))
                else:
                    store.delete(_old_key(name, day))
        for step in OUTPUTS:
            store.delete(f"receipts/{day}/{step}.json")


def _days(store: Store) -> list[date]:
    folders = {key.split("/")[1] for key in store.keys("receipts") if key.count("/") == 2}
    days = []
    for folder in sorted(folders):
        with suppress(ValueError):
            days.append(date.fromisoformat(folder))
    return days


def _whole_files(project: Project, day: date) -> Iterator[tuple[str, Path]]:
    """Those that their receipt vouches for, as format 1 would have used no other."""
    for step in OUTPUTS:
        try:
            noted = json.loads(project.store.read(f"receipts/{day}/{step}.json") or b"")["outputs"]
        except (ValueError, KeyError, TypeError):
            continue
        for name in noted:
            store, key = project.store, _old_key(name, day)
            if name.startswith("report."):
                store, key = project.reports.store, _page_name(name, day)
            is_wanted = name in SHOWN or Output(name).table in table_names()
            if (
                is_wanted
                and store.stamp(key)
                and digest_of(store.fetch(key)) == noted[name]["digest"]
            ):
                yield name, store.fetch(key)


def _old_key(name: str, day: date | str) -> str:
    return f"{Output(name).table}/day={day}/{file_name(name)}"


def _page_name(name: str, day: date) -> str:
    return f"{day}.{name.partition('.')[2]}"


def _output(name: str) -> Output:
    """Format 1 knew one goal."""
    name = RENAMED.get(name, name)
    return Output(name, CLICK if GRAPH.makes(name) and GRAPH.producer(name).per_goal else "")


def _rewrite_table(old: Path, new: Path, output: Output, clean: Cleaner) -> None:
    reader = pq.ParquetFile(old)
    wanted = contract(output.table).schema if output.table in table_names() else pa.schema([])
    added = [field for field in wanted if field.name not in reader.schema_arrow.names]
    schema = pa.schema([*reader.schema_arrow, *added])

    def rewritten(rows: pa.RecordBatch) -> pa.Table:
        columns = [_cleaned(column, clean) for column in rows.columns]
        for field in added:
            value = output.goal or None if field.name == "goal" else None
            columns.append(pa.repeat(pa.scalar(value, field.type), len(rows)))
        return pa.table(columns, schema=schema)

    tables = map(rewritten, reader.iter_batches(ROW_GROUP_ROWS))
    write_parquet(chain([schema.empty_table()], tables), new)


def _cleaned(column: pa.Array, clean: Cleaner) -> pa.Array:
    values = pl.Series(column)
    if values.dtype not in (pl.String, pl.List(pl.String)):
        return column
    is_list = values.dtype != pl.String
    distinct = (values.explode() if is_list else values).drop_nulls().unique()
    if not (changed := {old: new for old in distinct if (new := clean(old)) != old}):
        return column
    cleaned = (
        values.list.eval(pl.element().replace(changed)) if is_list else values.replace(changed)
    )
    return cleaned.to_arrow().cast(column.type)


def _cleaned_json(value: Any, clean: Cleaner) -> Any:
    match value:
        case str():
            return clean(value)
        case list():
            return [_cleaned_json(member, clean) for member in value]
        case dict():
            return {clean(name): _cleaned_json(member, clean) for name, member in value.items()}
    return value
