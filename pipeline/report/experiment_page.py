"""The page of an experiment: the thesis's tables and figures, under the thesis's numbers."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Any

from markupsafe import Markup

from pipeline.report.charts import Series, line_chart
from pipeline.report.pages import render_page
from pipeline.report.wording import short_day

Rows = Sequence[Mapping[str, Any]]
Figures = dict[str, Markup]
WITH_PATTERNS = ("nb_pattern_only", "nb_augmented", "tree_pattern_only", "tree_augmented")
AXES = {"roc": ("False positive rate", "Recall"), "precision_recall": ("Recall", "Precision")}
DAY_TICKS = 5


def render_experiment(results: Mapping[str, Any]) -> str:
    figures = {"offline": _offline_figures, "online": _online_figures}[results["study"]](results)
    return render_page(f"experiment_{results['study']}.html", figures=figures, **results)


def _offline_figures(results: Mapping[str, Any]) -> Figures:
    original = next(row for row in results["classifiers"] if row["classifier"] == "nb_original")

    def aucs(rows: Rows, across: str, title: str) -> Markup:
        lines = [
            Series(name, [(row[across], row[name]) for row in rows], "dotted_line")
            for name in WITH_PATTERNS
        ]
        level = Series("nb_original", [(row[across], original["auc"]) for row in rows], "reference")
        ticks = {row[across]: f"{row[across]:,}" for row in rows[:: len(rows) // 3]}
        return line_chart(
            f"AUC by {title.lower()}", [*lines, level], x_title=title, y_title="AUC", x_ticks=ticks
        )

    def curve(name: str) -> Markup:
        points: dict[str, list[tuple[float, float]]] = {}
        for row in results["curves"]:
            if row["curve"] == name and not row["classifier"].startswith("tree"):
                points.setdefault(row["classifier"], []).append((row["x"], row["y"]))
        across, up = AXES[name]
        lines = [Series(*line) for line in points.items()]
        return line_chart(
            f"{up} by {across.lower()}", lines, x_title=across, y_title=up, x_range=(0, 1)
        )

    return {
        "coverage": aucs(results["coverages"], "coverage", "Coverage"),
        "size": aucs(results["sample_sizes"], "size", "Patterns drawn"),
    } | {name: curve(name) for name in AXES}


def _online_figures(results: Mapping[str, Any]) -> Figures:
    days = results["classes"]
    first, last = (date.fromisoformat(days[end]["day"]) for end in (0, -1))
    calendar = [first + timedelta(days=offset) for offset in range((last - first).days + 1)]
    ticks: dict[float, str] = {
        offset: short_day(calendar[offset])
        for offset in range(0, len(calendar), len(calendar) // DAY_TICKS + 1)
    }

    def by_day(title: str, lines: Mapping[str, Mapping[str, float | None]]) -> Markup:
        series = [
            Series(
                name, [(x, values.get(str(day))) for x, day in enumerate(calendar)], "dotted_line"
            )
            for name, values in lines.items()
        ]
        span = (0, len(calendar) - 1)
        return line_chart(f"{title} by day", series, y_title=title, x_ticks=ticks, x_range=span)

    def compared(measure: str, title: str, *methods: str) -> Markup:
        rows = results["daily"]
        return by_day(
            title,
            {m: {row["day"]: row[measure] for row in rows if row["method"] == m} for m in methods},
        )

    augmented = [
        row["method"] for row in results["methods"] if row["method"].endswith("d_augmented")
    ]
    figures = {
        "Figure 5.4: landings": by_day(
            "Landings", {"": {d["day"]: d["clicks"] + d["leaves"] for d in days}}
        ),
        "Figure 5.4: click rate": by_day(
            "Click rate", {"": {d["day"]: d["click_rate"] for d in days}}
        ),
    }
    for name in augmented:
        length = name.partition("d_")[0]
        caption = f"Figure 5.{5 if length == '1' else 6}: the {length}-day window"
        figures[caption] = compared(
            "weighted_f", "Weighted F", "baseline", f"{length}d_original", name
        )
    figures["Figure 5.7: the windows"] = compared(
        "weighted_f", "Weighted F", "baseline", *augmented
    )
    figures["The champion"] = compared(
        "auc", "AUC", "champion", "champion_without_history", *augmented[-1:], "baseline"
    )
    return figures
