"""Which outputs outlive a day's visitors. One that is not named here is deleted with them."""

LASTING = {
    "traffic",
    "evidence",
    "click_models.json",
    "patterns",
    "models",
    "metrics",
    "comparisons",
    "curves",
    "next_page_paths",
    "next_page_exits",
    "next_page_rules",
    "next_page_metrics",
    "day_summary.json",
    "report.html",
    "report.json",
    "headline.json",
    "pattern_results",
}


def outlives_visitors(output: str) -> bool:
    return output in LASTING or output.startswith("checks_")
