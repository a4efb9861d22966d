"""Attributes from a source's further fields, among them the tracker fields of the thesis."""

import math
import re
from collections.abc import Callable, Mapping

from pipeline.attributes.columns import Coded, derived
from pipeline.attributes.referrers import url_parts
from pipeline.settings.model import AttributeSettings

RENAMED = {
    "lng": "language",
    "os": "system",
    "operating_system": "system",
    "re": "window",
    "site_section": "section",
    "ua_prof": "ua_profile",
}
RESOLUTION = re.compile(r"([1-9]\d{0,4})\s*[x×*]\s*([1-9]\d{0,4})(?!\d)", re.IGNORECASE)


def attribute_name(field: str) -> str:
    name = re.sub(r"\W+", "_", field.lower()).strip("_") or "field"
    return RENAMED.get(name, name)


def field_attributes(name: str, values: Coded, settings: AttributeSettings) -> Mapping[str, Coded]:
    """What the field called `name` (as `attribute_name` spells it) becomes."""
    match name:
        case "screen" | "window":
            return {
                f"{name}_ratio": _measured(values, lambda width, height: width / height),
                f"{name}_pixels": _measured(values, lambda width, height: width * height),
            }
        case "ref":
            return dict(zip(("ref", "ref_path"), url_parts(values), strict=True))
        case "language":
            return {name: derived(values, lambda text: re.split("[-_,;]", text.lower())[0].strip())}
        case "section":
            return {name: derived(values, lambda text: settings.sections.get(text, text))}
    if name == "roinbh" or name in map(attribute_name, settings.numbers):
        return {name: derived(values, _number)}
    return {name: derived(values, str.strip)}


def _measured(resolutions: Coded, measure: Callable[[int, int], float]) -> Coded:
    def of(text: str) -> str | None:
        size = RESOLUTION.match(text.strip())
        return _rounded(measure(int(size[1]), int(size[2]))) if size else None

    return derived(resolutions, of)


def _number(text: str) -> str | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return _rounded(number) if math.isfinite(number) else None


def _rounded(number: float) -> str:
    """Three digits are plenty for a few bins, and keep the distinct values few."""
    return f"{float(f'{number:.3g}'):.15g}"
