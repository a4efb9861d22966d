"""Pages from the templates. All text is escaped, unless it is a chart or another template's."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from pipeline.attributes.items import in_words
from pipeline.report import wording

FOLDER = Path(__file__).parent
FILTERS = (
    wording.count,
    wording.counted,
    wording.percent,
    wording.rate,
    wording.decimal,
    wording.signed,
    wording.times,
    wording.short_day,
    wording.long_day,
    wording.span,
    wording.money,
    wording.capitalised,
    wording.goal_noun,
    wording.goal_verb,
    wording.log_text,
)


def group_words(items: Iterable[str]) -> str:
    """As in "on a phone, in Peru"."""
    parts = (item.partition("=") for item in items)
    return ", ".join(in_words(name + sign + wording.log_text(value)) for name, sign, value in parts)


def render_page(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([FOLDER / "templates", FOLDER / "sections"]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {function.__name__: function for function in (*FILTERS, group_words)}
    environment.filters["keyed"] = lambda rows, key: {row[key]: row for row in rows}
    environment.globals["in_words"] = in_words
    return environment
