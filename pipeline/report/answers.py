"""The three questions that open a report, answered in plain sentences."""

from collections.abc import Callable, Iterator
from datetime import timedelta

from pipeline.report.daily import Report
from pipeline.report.movements import Movement
from pipeline.report.ranking import Ranking, stated_ranking
from pipeline.report.wording import count, counted, decimal, listed, percent, short_day


def answers(report: Report) -> dict[str, str]:
    return {
        "data": " ".join(_data(report)),
        "model": " ".join(_model(report)),
        "change": " ".join(_change(report)),
    }


def _data(report: Report) -> Iterator[str]:
    traffic = report.traffic
    kinds = {fault.kind for fault in report.faults}
    first_hour = next(hour for hour, requests in enumerate(traffic.requests_by_hour) if requests)
    if report.has_holes:
        yield "No."
    if report.hours_compared < 24:
        yield (
            f"The logs stop before {traffic.last_hour + 1:02}:00 so far; "
            "this report is rewritten when more arrive."
        )
    elif report.is_provisional:
        yield "The day's last visits may go on, so the next logs can still change figures a little."
    elif report.previous_day is None and first_hour:
        yield f"The logs begin on this day, after {first_hour:02}:00."
    elif not report.has_holes:
        yield "Nothing is missing." if kinds else "Yes."
    yield from (fault.title for fault in report.faults)
    if "rejects" not in kinds:
        lines, rejected = traffic.funnel["lines"].count, traffic.rejected
        read = f"{count(rejected)} of {count(lines)} lines could not be read"
        read = read if rejected else f"Every line was read ({count(lines)})"
        yield read + ("." if "failed_check" in kinds else ", and every check passed.")
    if report.previous_day and report.day - report.previous_day > timedelta(days=1):
        yield f"The last earlier day with data is {short_day(report.previous_day)}."


def _model(report: Report) -> Iterator[str]:
    model = report.champion
    if model is None or not model["landings"]:
        if report.previous_day is None:
            yield "There is none to judge yet: a day is scored only by a model of an earlier day."
        else:
            yield "It could not be judged: no landing has both a score and a known outcome."
        return
    if ranking := stated_ranking(model):
        yield _ranked(f"the model of {short_day(model['model_day'])}", ranking)
    elif model["status"] == "base_rate":
        yield "There is too little data for a model so far, so every landing got the same score."
    else:
        yield (
            f"With {counted(model['clicks'], 'click')} in {counted(model['landings'], 'landing')}, "
            "this day alone cannot show how well it ranks visitors."
        )
    yield (
        f"It expected a click rate of {percent(model['mean_probability'])}, and the day had "
        f"{percent(model['click_rate'])}."
    )
    if model["status"] == "last_good":
        yield model["note"]
    if report.basis and report.pooled_ranking:
        since = short_day(report.basis.first_day)
        yield _ranked(f"the daily models since {since}", report.pooled_ranking)


def _ranked(subject: str, ranking: Ranking) -> str:
    figures = (
        f"AUC {decimal(ranking.auc)}, likely {decimal(ranking.auc_low)} to "
        f"{decimal(ranking.auc_high)}"
    )
    if ranking.auc_high < 0.5:
        return f"{_capitalised(subject)} ranked visitors worse than chance ({figures})."
    if ranking.auc_low <= 0.5:
        return f"{_capitalised(subject)} did not clearly beat chance ({figures})."
    return (
        f"Given one visitor who clicked and one who left, {subject} picked the right one "
        f"{percent(ranking.auc, 0)} of the time, where chance gives 50% ({figures})."
    )


def _change(report: Report) -> Iterator[str]:
    until = f" before {report.hours_compared:02}:00" if report.hours_compared < 24 else ""
    figures: list[tuple[str, Movement, Callable[[float | None], str]]] = [
        (f"the number of landings{until}", report.landings, count),
        ("the click rate", report.click_rate, percent),
        ("the AUC", report.auc, decimal),
    ]
    moves = [
        f"{name} {'rose' if figure.verdict == 'up' else 'fell'} to {show(figure.value)} from a "
        f"usual {show(figure.usual)}"
        for name, figure, show in figures
        if figure.moved
    ]
    steady = [name for name, figure, _ in figures if figure.verdict == "noise"]
    weekly = [name for name, figure, _ in figures if figure.verdict == "weekday"]
    if not (moves or steady or weekly):
        yield "It is too early to tell." if report.previous_day else "There is no earlier day yet."
    if moves:
        yield f"{_capitalised(listed(moves))}. That is more than noise."
    elif steady and not report.causes:
        yield "Nothing beyond noise."
    if steady and not moves:
        yield f"{_capitalised(listed(steady))} stayed within the usual range."
    if weekly:
        yield f"{_capitalised(listed(weekly))} moved, but no more than usual on a {report.day:%A}."
    if moves and report.faults:
        yield "Look at the data first: what is noted above can move these figures."
    yield from (cause.title for cause in report.causes)
    if faded := sum(pattern.status == "faded" for pattern in report.patterns):
        yield f"{counted(faded, 'pattern has', 'patterns have')} faded."


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
