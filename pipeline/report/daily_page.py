"""A day's report as a page, and as JSON."""

import json
from datetime import date
from functools import partial
from typing import Any

from markupsafe import Markup

from pipeline.report.answers import answers
from pipeline.report.charts import Series, bar_chart, line_chart
from pipeline.report.daily import Report
from pipeline.report.pages import render_page
from pipeline.report.sections import sections_of
from pipeline.report.wording import compact, percent
from pipeline.settings import Settings

whole_percent = partial(percent, digits=0)


def report_html(report: Report, settings: Settings) -> str:
    return render_page(
        "daily.html",
        report=report,
        answers=answers(report),
        settings=settings,
        charts=_model_charts(report) | {"hours": _hours_chart(report)},
        sections=sections_of("day"),
    )


def report_json(report: Report) -> str:
    figures = {"day": report.day, "answers": answers(report)} | vars(report)
    return json.dumps(figures, default=_plain, allow_nan=False)


def _plain(value: Any) -> Any:
    return value.isoformat() if isinstance(value, date) else vars(value)


def _hours_chart(report: Report) -> Markup:
    traffic = report.traffic
    hours = traffic.last_hour + 1 if report.is_provisional else 24
    return line_chart(
        "Requests in each hour of the day",
        [
            Series("Usual", list(enumerate(traffic.usual_requests_by_hour or ())), "reference"),
            Series("This day", list(enumerate(traffic.requests_by_hour[:hours])), "dotted_line"),
        ],
        x_range=(0, 23),
        from_zero=True,
        x_ticks={hour: f"{hour:02}:00" for hour in range(0, 24, 4)},
        x_format="{:02.0f}:00".format,
        y_format=compact,
    )


def _model_charts(report: Report) -> dict[str, Markup]:
    if not (champion := report.curves.get("champion")):
        return {}
    shares: dict[str, Any] = {"x_format": whole_percent, "y_format": whole_percent}
    square: dict[str, Any] = {"x_range": (0, 1), "y_range": (0, 1), **shares}

    def lines(curve: str) -> list[Series]:
        names = {"champion": "Champion", "nb_augmented": "Naive Bayes with patterns"}
        return [Series(names[m], report.curves[m][curve]) for m in names if m in report.curves]

    _, rate = champion["precision_recall"][-1]
    top = min(1.0, 1.05 * max(max(point) for point in champion["calibration"]))
    fine = partial(percent, digits=0 if top > 0.05 else 2)
    return {
        "roc": line_chart(
            "ROC curve",
            [Series("Chance", [(0, 0), (1, 1)], "reference"), *lines("roc")],
            x_title="Share of leaves flagged",
            y_title="Share of clicks found",
            **square,
        ),
        "precision_recall": line_chart(
            "Precision against recall",
            [Series("Chance", [(0, rate), (1, rate)], "reference"), *lines("precision_recall")],
            x_title="Recall: share of clicks found",
            y_title="Precision",
            x_range=(0, 1),
            from_zero=True,
            **shares,
        ),
        "calibration": line_chart(
            "Actual against expected click rate",
            [
                Series("Perfect", [(0, 0), (top, top)], "reference"),
                Series("Champion", champion["calibration"], "dotted_line"),
            ],
            x_title="Expected click rate",
            y_title="Actual click rate",
            x_format=fine,
            y_format=fine,
        ),
        "lift": bar_chart(
            "Lift in each tenth of the landings, by score",
            [f"{decile:g}" for decile, _ in champion["lift"]],
            {"Champion": [lift for _, lift in champion["lift"]]},
            x_title="Tenth, highest scores first",
            y_title="Lift",
            y_format="{:.3g}×".format,
        ),
    }
