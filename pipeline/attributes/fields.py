"""Attributes from a source's further fields, among them the tracker fields of the thesis."""

import math
import re
from collections.abc import Mapping

import numpy as np
import pyarrow.compute as pc

from pipeline.attributes.columns import CodedText, derived, labelled, numbers_in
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
RESOLUTION = r"^\s*(?P<x>[1-9]\d{0,4})\s*[xX×*]\s*(?P<y>[1-9]\d{0,4})(?:\D|$)"


def attribute_name(field: str) -> str:
    name = re.sub(r"\W+", "_", field.lower()).strip("_") or "field"
    return RENAMED.get(name, name)


def field_attributes(
    name: str, values: CodedText, settings: AttributeSettings
) -> Mapping[str, CodedText]:
    """What the field called `name` (as `attribute_name` spells it) becomes."""
    match name:
        case "screen" | "window":
            sizes = pc.extract_regex(values.dictionary, RESOLUTION)
            width, height = (numbers_in(pc.struct_field(sizes, side)) for side in ("x", "y"))
            return {
                f"{name}_ratio": _rounded(values, width / height),
                f"{name}_pixels": _rounded(values, width * height),
            }
        case "ref":
            return dict(zip(("ref", "ref_path"), url_parts(values), strict=True))
        case "language":
            return {name: derived(values, lambda text: re.split("[-_,;]", text.lower())[0].strip())}
        case "section":
            return {name: derived(values, lambda text: settings.sections.get(text, text))}
    if name == "roinbh" or name in map(attribute_name, settings.numbers):
        return {name: _rounded(values, numbers_in(values.dictionary))}
    return {name: derived(values, str.strip)}


def _rounded(values: CodedText, numbers: np.ndarray) -> CodedText:
    """A number for each distinct value. Three digits are plenty for bins, and keep texts few."""
    scales = 10.0 ** (np.floor(np.log10(np.abs(numbers).clip(1e-300))) - 2)
    distinct, places = np.unique(np.round(numbers / scales) * scales, return_inverse=True)
    labels = [f"{number:.12g}" if math.isfinite(number) else None for number in distinct.tolist()]
    return labelled(places, labels).take(values.indices)
