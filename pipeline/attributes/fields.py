"""Attributes from a source's further fields, among them the tracker fields of the thesis."""

import re
from collections.abc import Callable

from pipeline.attributes.agents import PARTS, usual_name
from pipeline.attributes.names import NUMBER, attribute_name
from pipeline.attributes.referrers import url_parts
from pipeline.settings.model import AttributeSettings

RESOLUTION = re.compile(r"\s*([1-9]\d{0,4})\s*[xX×*]\s*([1-9]\d{0,4})(?!\d)", re.ASCII)

Reading = Callable[[str], tuple[str | None, ...]]


def field_reading(field: str, settings: AttributeSettings) -> tuple[tuple[str, ...], Reading]:
    """The attributes that a field becomes, and how its text gives their values."""
    match name := attribute_name(field):
        case "screen" | "window":
            return (f"{name}_ratio", f"{name}_pixels"), _ratio_and_pixels
        case "ref":
            return ("ref", "ref_path"), url_parts
        case "language":
            return (name,), lambda text: (re.split("[-_,;]", text.lower())[0].strip(),)
        case "section":
            return (name,), lambda text: (settings.sections.get(text, text),)
    if name in PARTS:
        return (name,), lambda text: (usual_name(name, text.strip()),)
    if name == "roinbh" or name in map(attribute_name, settings.numbers):
        return (name,), _number
    return (name,), lambda text: (text.strip(),)


def _ratio_and_pixels(text: str) -> tuple[str | None, ...]:
    if not (size := RESOLUTION.match(text)):
        return None, None
    width, height = int(size[1]), int(size[2])
    return _rounded(width / height), _rounded(width * height)


def _number(text: str) -> tuple[str | None]:
    return (_rounded(float(text)) if re.match(NUMBER, text.strip(), re.ASCII) else None,)


def _rounded(number: float) -> str:
    """Three digits are plenty for bins, and keep the distinct texts few."""
    return f"{float(f'{number:.3g}'):.12g}"
