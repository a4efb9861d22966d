"""A period's report: its sections' figures, as a page, as JSON and as a line of the index."""

import json
from datetime import date
from importlib import import_module
from typing import Any

from pipeline.report.evidence import Evidence, Row
from pipeline.report.pages import render_page
from pipeline.report.periods import Period
from pipeline.report.sections import sections_of
from pipeline.report.uncertainty import rate_interval
from pipeline.settings.goals import CLICK


class Report:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.period = evidence, evidence.period
        self.figures: Row = {
            "day": evidence.days[-1].day,
            "period": self.period,
            "previous_day": evidence.previous_day,
            "is_provisional": evidence.is_provisional,
            "answers": {},
            "causes": [],
            "to_look_at": [],
        }
        self._charts = {}
        for section in sections_of(self.period.kind):
            built = import_module(f"pipeline.report.sections.{section.name}").build(evidence)
            self._charts[section.name] = built.pop("charts", {})
            self.figures["answers"] |= built.pop("answers", {})
            for shared in ("causes", "to_look_at"):
                self.figures[shared] += built.pop(shared, [])
            self.figures |= built

    def html(self) -> str:
        return render_page(
            "report.html",
            report=self.figures,
            period=self.period,
            settings=self.evidence.settings,
            sections=sections_of(self.period.kind),
            all_charts=self._charts,
            links=self._links(),
        )

    def json(self) -> str:
        answers = {key: " ".join(lines) for key, lines in self.figures["answers"].items()}
        return json.dumps(self.figures | {"answers": answers}, default=_plain, allow_nan=False)

    def headline(self) -> Row:
        """The little that the index shows."""
        figures, moves = self.figures, {"landings": self.figures["landings"]}
        shown = ("visits", "has_holes", "is_provisional", "to_look_at")
        headline = {key: figures[key] for key in shown} | {"goals": self.evidence.goals}
        for goal, changes in figures["changes"].items():
            total, rate, value = self.evidence.total(goal), f"{goal}_rate", f"{goal}_value"
            moves |= {rate: changes["rate"], value: changes["value"]}
            if total.labelled:
                low, high = rate_interval(total.reached, total.labelled, total.design_effect)
                headline |= {rate: total.rate, f"{rate}_low": low, f"{rate}_high": high}
                headline[value] = total.value
        if self.period.kind == "day":
            own, pooled = self.evidence.days[0].goal(CLICK).ranking, figures["pooled_ranking"]
            headline |= own or (vars(pooled) | {"is_auc_pooled": True} if pooled else {})
        causes = [cause for cause in figures["causes"] if cause.kind not in ("general", "model")]
        return headline | {
            "landings": self.evidence.total(CLICK).landings,
            "days": len(self.evidence.days),
            "bot_sessions": sum(day.bot_sessions for day in self.evidence.days),
            "is_cut_short": figures["hours_compared"] < 24,
            "moved": {name: change.verdict for name, change in moves.items() if change.moved},
            "note": " ".join(one.title for one in (*figures["faults"], *causes)),
            "answers": figures["answers"],
        }

    def _links(self) -> dict[str, str]:
        evidence, kind, links = self.evidence, self.period.kind, {}
        for pattern, day in (("← {}", evidence.previous_day), ("{} →", evidence.next_day)):
            if day and kind != "range":
                links[pattern.format(Period.around(day, kind).short_title)] = Period.around(
                    day, kind
                )
        if kind == "day":
            links["Week"] = Period.around(self.period.first, "week")
        if kind in ("day", "week"):
            links["Month"] = Period.around(evidence.days[-1].day, "month")
        pages = {label: f"{period.name}.html" for label, period in links.items()}
        pages["Index"] = "index.html"
        return pages if kind == "range" else pages | {"JSON": f"{self.period.name}.json"}


def _plain(value: Any) -> Any:
    return value.isoformat() if isinstance(value, date) else vars(value)
