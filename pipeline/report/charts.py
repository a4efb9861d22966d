"""Charts as inline SVG. pygal lays them out; the page's stylesheet gives them their look."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal
from xml.etree import ElementTree

import pygal
from markupsafe import Markup
from pygal.etree import etree
from pygal.style import Style

Point = tuple[float, float | None]
Format = Callable[[float], str]
Range = tuple[float, float]

WIDTH, HEIGHT = 420, 250
MOST_STEPS = 6
# These sizes only reserve room; the stylesheet sets the real ones.
STYLE = Style(label_font_size=15, major_label_font_size=15, title_font_size=13)
# Without it pygal would switch to lxml wherever that happens to be installed.
etree.to_etree()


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
    runs: list[list[tuple[float, float, float]]] = [[]]
    for x, low, high in spans:
        if low is None or high is None:
            runs.append([])
        else:
            runs[-1].append((x, low, high))
    outline: list[Point] = []
    for run in filter(None, runs):
        outline += [(x, high) for x, _, high in run] + [(x, low) for x, low, _ in reversed(run)]
        outline.append((run[0][0], None))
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
    width: int = WIDTH,
) -> Markup:
    """Up to eight lines differ in both colour and dash. Without any point, the result is empty."""
    drawn = [one for one in series if any(y is not None for _, y in one.points)]
    if not drawn:
        return Markup()
    heights = [y for one in drawn for _, y in one.points if y is not None] + [0] * from_zero
    chart = pygal.XY(
        **_layout(x_title, y_title, y_range or heights, y_format, width),
        xrange=x_range,
        x_value_formatter=x_format,
        allow_interruptions=True,
    )
    if x_ticks:
        chart.x_labels = [{"value": x, "label": label} for x, label in x_ticks.items()]
    styles, lines = [], 0
    for one in drawn:
        has_dots, is_stroked = one.kind.startswith("dot"), one.kind != "dots"
        chart.add("", list(one.points), show_dots=has_dots, dots_size=2.6, stroke=is_stroked)
        lines += one.kind.endswith("line")
        styles.append(one.kind if one.kind in ("reference", "band") else f"ink-{(lines - 1) % 8}")
    return _drawing(chart, description, [one.name for one in drawn], styles)


def bar_chart(
    description: str,
    labels: Sequence[str],
    series: Mapping[str, Sequence[float | None]],
    *,
    x_title: str | None = None,
    y_title: str | None = None,
    y_format: Format = "{:g}".format,
    label_every: int = 1,
    width: int = WIDTH,
) -> Markup:
    """Several series stand side by side. Without any height, the result is empty."""
    if not (extent := [height for heights in series.values() for height in heights if height]):
        return Markup()
    chart = pygal.Bar(
        **_layout(x_title, y_title, [0, *extent], y_format, width),
        x_labels=list(labels),
        x_labels_major_every=label_every,
        show_minor_x_labels=False,
    )
    for heights in series.values():
        chart.add("", list(heights))
    return _drawing(chart, description, list(series), [f"ink-{n % 8}" for n in range(len(series))])


def _round_ticks(low: float, high: float) -> list[float]:
    """Multiples of 1, 2 or 5 that enclose the range. pygal's own stop short, at steps like 0.8."""
    least = (high - low or abs(high) or 1) / MOST_STEPS
    unit = 10 ** math.floor(math.log10(least))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= least * (1 - 1e-9))
    first, last = math.floor(round(low / step, 6)), math.ceil(round(high / step, 6))
    return [round(step * n, 12) for n in range(first, max(last, first + 1) + 1)]


def _layout(
    x_title: str | None, y_title: str | None, heights: Sequence[float], y_format: Format, width: int
) -> dict[str, Any]:
    ticks = _round_ticks(min(heights), max(heights))
    return {
        "range": (ticks[0], ticks[-1]),
        "y_labels": ticks,
        "width": width,
        "height": HEIGHT,
        "margin": 8,
        "margin_right": 22,
        "spacing": 6,
        "x_title": x_title,
        "y_title": y_title,
        "value_formatter": y_format,
        "min_scale": 3,
        "max_scale": 6,
        "truncate_label": -1,
        "show_legend": False,
        "style": STYLE,
        "css": [],
        "js": [],
    }


def _drawing(chart: Any, description: str, names: Sequence[str], styles: Sequence[str]) -> Markup:
    drawing = chart.render_tree()
    [graph] = drawing.findall("g")
    _simplify(graph, styles)
    keys = [
        Markup(
            '<span><svg viewBox="0 0 26 8" class="{}"><path d="M0 4h26"/></svg>{}</span>'
        ).format(style, name)
        for name, style in zip(names, styles, strict=True)
        if name
    ]
    return Markup(
        '<svg class="chart" viewBox="{}" role="img" aria-label="{}">{}</svg>'
        '<div class="legend">{}</div>'
    ).format(
        drawing.get("viewBox"),
        description,
        Markup(ElementTree.tostring(graph, encoding="unicode")),
        Markup().join(keys) if len(keys) > 1 else "",
    )


def _simplify(element: ElementTree.Element, styles: Sequence[str]) -> None:
    """Drop what only pygal's script uses, and turn its values into the browser's own tooltips."""
    for child in list(element):
        classes = child.get("class", "").split()
        if child.tag == "desc" and classes == ["value"]:
            child.tag, child.attrib = "title", {}
        elif child.tag in ("desc", "title") or {"background", "tooltip-overlay"} & set(classes):
            element.remove(child)
        else:
            if "series" in classes:
                child.set("class", styles[int(classes[1].removeprefix("serie-"))])
            _simplify(child, styles)
