"""Gathering a day's evidence, and writing the report in its several forms."""

from pipeline.engine.job import Job
from pipeline.report.answers import answers
from pipeline.report.daily import Evidence, Report, make_report
from pipeline.report.daily_page import report_html, report_json
from pipeline.report.evidence import Evidence as Sources
from pipeline.report.periods import Period
from pipeline.report.ranking import curves_from, stated_ranking
from pipeline.report.summary import Row, Summary
from pipeline.report.uncertainty import rate_interval
from pipeline.steps.report_summaries import stored_rows

CHARTED = ("champion", "nb_augmented")
NEXT_PAGE_ROWS = 6
FEWEST_RULE_CASES = 3


def write_report(job: Job) -> None:
    days = job.days("day_summary.json")
    *earlier, today = (Summary.from_json(d, job.read_json("day_summary.json", d)) for d in days)
    report = make_report(
        Evidence(
            settings=job.settings,
            today=today,
            earlier=earlier,
            is_provisional=job.facts["is_provisional"],
            metrics=stored_rows(job, "metrics"),
            comparisons=stored_rows(job, "comparisons"),
            curves={
                model: curves
                for model in CHARTED
                if (curves := curves_from(stored_rows(job, "curves", model=model)))
            },
            checks=stored_rows(job, "checks"),
            next_pages=_next_pages(job),
        ),
        Sources(
            Period.around(job.day, "day"),
            job.settings,
            lambda name: {day: job.files(name, [day]) for day in job.days(name)},
        ),
    )
    job.path("report.html").write_text(report_html(report, job.settings), encoding="utf-8")
    job.path("report.json").write_text(report_json(report), encoding="utf-8")
    job.write_json("headline.json", _headline(report, today))
    job.write("pattern_results", [vars(pattern) for pattern in report.patterns])


def _next_pages(job: Job) -> dict[str, dict[str, list[Row]]]:
    """By view, the head of each list."""
    paths = sorted(stored_rows(job, "next_page_paths"), key=lambda row: -row["occurrences"])
    rules = stored_rows(job, "next_page_rules", learner="set_covering")
    lists = {
        "steps": [path for path in paths if len(path["pages"]) == 2],
        "paths": [path for path in paths if len(path["pages"]) > 2],
        "exits": stored_rows(job, "next_page_exits"),
        # What follows the start of a visit is its entry page, which needs no rule.
        "rules": [
            rule
            for rule in rules
            if rule["antecedent"] not in ([], ["start"]) and rule["rule_count"] >= FEWEST_RULE_CASES
        ],
        "metrics": stored_rows(job, "next_page_metrics"),
    }
    views: dict[str, dict[str, list[Row]]] = {}
    for name, rows in lists.items():
        for row in rows:
            view = views.setdefault(row.pop("view_name"), {name: [] for name in lists})
            if len(view[name]) < NEXT_PAGE_ROWS:
                view[name].append(row)
    return views


def _headline(report: Report, today: Summary) -> Row:
    """The little that the index shows of the day."""
    rate = today.click_rate
    low, high = rate_interval(today.clicks, today.labelled, today.design_effect)
    ranking = stated_ranking(today.champion) or report.pooled_ranking
    figures = {"landings": report.landings, "click_rate": report.click_rate, "auc": report.auc}
    causes = [cause for cause in (*report.faults, *report.causes) if cause.kind != "general"]
    return {
        "landings": today.landings,
        "bot_sessions": today.bot_sessions,
        **(
            {}
            if rate is None
            else {"click_rate": rate, "click_rate_low": low, "click_rate_high": high}
        ),
        **(vars(ranking) if ranking else {}),
        "is_auc_pooled": ranking is not None and report.auc.value is None,
        "is_cut_short": report.hours_compared < 24,
        "has_holes": report.has_holes,
        "moved": {name: figure.verdict for name, figure in figures.items() if figure.moved},
        "note": causes[0].title if causes else None,
        "answers": answers(report),
    }
