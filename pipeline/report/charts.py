"""Charts as inline SVG. The page's stylesheet gives them their look.

They are laid out here: a chart library took longer than all the rest of a small report.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal

from markupsafe import Markup

from pipeline.report.pages import render_page

Point = tuple[float, float | None]
Format = Callable[[float], str]
Range = tuple[float, float]

WIDTH, HEIGHT = 420, 240
MARGIN, LINE, LETTER = 14, 20, 7
MOST_STEPS = 6
MOST_LABELLED_BARS = 10


@dataclass(frozen=True)
class Series:
    name: str
    """Shown in the legend, unless it is empty."""
    points: Sequence[Point]
    """A point without a height is a gap."""
    kind: Literal["line", "dotted_line", "dots", "reference", "band"] = "line"
    """A dotted line marks its points, and dots mark points of the line before them. A reference
    is grey. A band's points are its outline."""


def band(name: str, spans: Sequence[tuple[float, float | None, float | None]]) -> Series:
    """The area between (x, low, high) triples. A lone triple is drawn as a stroke."""
    outline: list[Point] = []
    for _, members in groupby(spans, lambda span: None in span):
        run = list(members)
        outline += [(x, high) for x, _, high in run] + [(x, low) for x, low, _ in reversed(run)]
    return Series(name, outline, "band")


def line_chart(
    description: str,
    series: Sequence[Series],
    *,
    x_title: str | None = None,
    y_title: str | None = None,
    x_range: Range | None = None,
    y_range: Range | None = None,
    from_zero: bool = False,
    x_ticks: Mapping[float, str] | None = None,
    x_format: Format = "{:g}".format,
    y_format: Format = "{:g}".format,
) -> Markup:
    """Up to eight lines differ in both colour and dash. Without any point, the result is empty."""
    known = [(x, y) for one in series for x, y in one.points if y is not None]
    if not known:
        return Markup()
    xs, ys = zip(*known, strict=True)
    left, right = x_range or (min(xs), max(xs))
    ticks = x_ticks or {x: x_format(x) for x in _round_ticks(left, right) if left <= x <= right}
    heights = y_range or [*ys, *[0] * from_zero]
    frame = _Frame((left, right), ticks, heights, y_format, x_title, y_title)
    lines, inks = [], 0
    for one in series:
        inks += one.kind.endswith("line")
        runs = [
            [(frame.x(x), frame.y(y), x, y) for x, y in run if y is not None]
            for is_gap, run in groupby(one.points, lambda point: point[1] is None)
            if not is_gap
        ]
        dots = [point for run in runs for point in run] if one.kind.startswith("dot") else []
        line = {
            "name": one.name,
            "style": one.kind if one.kind in ("reference", "band") else f"ink-{(inks - 1) % 8}",
            "paths": []
            if one.kind == "dots"
            else [" ".join(f"{p[0]},{p[1]}" for p in r) for r in runs],
            "dots": [(a, b, f"{x_format(x)}: {y_format(y)}") for a, b, x, y in dots],
        }
        lines += [line] if runs else []
    return frame.drawn(description, lines=lines, bars=[])


def bar_chart(
    description: str,
    labels: Sequence[str],
    heights: Sequence[float | None],
    *,
    x_title: str | None = None,
    y_title: str | None = None,
    y_format: Format = "{:g}".format,
) -> Markup:
    """Few bars each carry their height. Without any height, the result is empty."""
    if not (extent := list(filter(None, heights))):
        return Markup()
    is_few = len(labels) <= MOST_LABELLED_BARS
    ticks = dict(list(enumerate(labels))[:: 1 if is_few else len(labels) // MOST_STEPS + 1])
    span = (-0.5, len(labels) - 0.5)
    frame = _Frame(span, ticks, [0, 1.08 * max(extent)], y_format, x_title, y_title)
    bars = [
        {
            "left": frame.x(place - 0.4),
            "right": frame.x(place + 0.4),
            "top": frame.y(height),
            "label": label,
            "text": y_format(height),
        }
        for place, (label, height) in enumerate(zip(labels, heights, strict=True))
        if height is not None
    ]
    return frame.drawn(description, lines=[], bars=bars, shows_heights=is_few)


class _Frame:
    """The axes, and the places of points between them."""

    def __init__(
        self,
        x_range: Range,
        x_ticks: Mapping[Any, str],
        heights: Sequence[float],
        y_format: Format,
        x_title: str | None,
        y_title: str | None,
    ) -> None:
        self.x_range, self.x_ticks, self.x_title, self.y_title = x_range, x_ticks, x_title, y_title
        self.y_ticks = {y: y_format(y) for y in _round_ticks(min(heights), max(heights))}
        self.y_range = min(self.y_ticks), max(self.y_ticks)
        self.left = LETTER * (1 + max(map(len, self.y_ticks.values()))) + LINE * bool(y_title)
        self.right, self.top = WIDTH - MARGIN, MARGIN
        self.bottom = HEIGHT - LINE * (1 + bool(x_title))

    def x(self, value: float) -> float:
        return _scaled(value, self.x_range, self.left, self.right)

    def y(self, value: float) -> float:
        return _scaled(value, self.y_range, self.bottom, self.top)

    def drawn(self, description: str, **marks: Any) -> Markup:
        size = {"width": WIDTH, "height": HEIGHT}
        return Markup(
            render_page("chart.html", frame=self, description=description, **size, **marks)
        )


def _scaled(value: float, extent: Range, start: float, end: float) -> float:
    low, high = extent
    return round(start + (end - start) * (value - low) / (high - low or 1), 1)


def _round_ticks(low: float, high: float) -> list[float]:
    """Multiples of 1, 2 or 5 that enclose the range."""
    least = (high - low or abs(high) or 1) / MOST_STEPS
    unit = 10 ** math.floor(math.log10(least))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= least * (1 - 1e-9))
    first, last = math.floor(round(low / step, 6)), math.ceil(round(high / step, 6))
    return [round(step * n, 12) for n in range(first, max(last, first + 1) + 1)]
