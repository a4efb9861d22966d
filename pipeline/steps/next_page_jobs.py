"""What the three next-page steps do."""

from collections import defaultdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.arrays import Ints, expand
from pipeline.engine.job import Job
from pipeline.next_page.rules import RuleTest
from pipeline.next_page.storage import model_from, model_record, read_records, write_records
from pipeline.next_page.summaries import Rows, exit_rows, path_rows
from pipeline.next_page.views import cut, fitting_depth
from pipeline.next_page.visits import Visits
from pipeline.next_page.window import DayCounts, Limits, fit_window, sharing_of
from pipeline.settings.next_page import MAX_PATH_DEPTH, NextPageSettings
from pipeline.steps.next_page_names import visits_by_view

PATHS_OF_EACH_LENGTH = 25
EXITS = 100


def count_day(job: Job) -> None:
    settings, limits = job.settings.next_page, _limits(job.settings.next_page)
    visits, visitors = _in_hash_order(job.select("next_page/visits"))
    records, paths, exits = {}, [], []
    for view, in_view in visits_by_view(job.connection, job.settings, visits).items():
        named = in_view.longer_than_one_page()
        if not len(named):
            continue
        depth = None
        if view == "types":
            depth = settings.path_depth or fitting_depth(named, MAX_PATH_DEPTH)
        day = DayCounts.of(named, visitors[in_view.lengths > 2], depth, limits)
        records[view], counts = day.record(), day.all_counts(limits)
        sharing = sharing_of([day], counts.pages, depth, job.facts["fewest_visitors"])
        paths += _labelled(path_rows(counts, PATHS_OF_EACH_LENGTH, sharing), view_name=view)
        exits += _labelled(exit_rows(counts, EXITS, sharing), view_name=view)
    write_records(job.path("next_page_counts"), records)
    job.write("next_page_paths", paths)
    job.write("next_page_exits", exits)


def train(job: Job) -> None:
    settings = job.settings.next_page
    windows = defaultdict(list)
    for file in job.files("next_page_counts"):
        for view, record in read_records(file).items():
            windows[view].append(DayCounts.from_record(record))
    rule_test = RuleTest(settings.significance, settings.min_cases)
    records, rules = {}, []
    for view, days in windows.items():
        model, depth = fit_window(days, _limits(settings), rule_test)
        records[view] = model_record(model) | {"depth": depth}
        sharing = sharing_of(days, model.counts.pages, depth, job.facts["fewest_visitors"])
        rules += _labelled(model.rules(settings.max_rules, sharing), view_name=view)
    write_records(job.path("next_page_models"), records)
    job.write("next_page_rules", rules)


def judge(job: Job) -> None:
    metrics = []
    if model_day := max(job.days("next_page_models"), default=None):
        models = read_records(*job.files("next_page_models", [model_day]))
        for view, record in read_records(*job.files("next_page_counts")).items():
            if view in models:
                visits = cut(DayCounts.from_record(record).sample, models[view]["depth"])
                scores = model_from(models[view]).evaluate(visits)
                metrics += _labelled(scores, view_name=view, model_day=model_day)
    job.write("next_page_metrics", metrics)


def _in_hash_order(sessions: pa.Table) -> tuple[Visits, Ints]:
    """The visits and their visitors, by session id. Only codes are moved: texts are slow."""
    pages = pc.list_flatten(sessions["pages"]).dictionary_encode().combine_chunks()
    lengths = pc.list_value_length(sessions["pages"]).to_numpy().astype(np.int64)
    order = np.argsort(sessions["session_id"].to_numpy())
    starts, lengths = (np.cumsum(lengths) - lengths)[order], lengths[order]
    codes = pages.indices.to_numpy()[expand(starts, lengths)].astype(np.int64)
    visitors = sessions["visitor_id"].to_numpy()[order]
    return Visits.from_codes(pages.dictionary.to_pylist(), codes, lengths), visitors


def _limits(settings: NextPageSettings) -> Limits:
    return Limits(settings.order, settings.max_pages, settings.max_ngrams, settings.sample_cases)


def _labelled(rows: Rows, **labels: Any) -> Rows:
    return [row | labels for row in rows]
