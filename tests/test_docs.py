import re
from pathlib import Path
from typing import get_args

import pytest

from pipeline.cli import COMMANDS
from pipeline.settings import Settings
from pipeline.settings.base import Section

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def keys_of(section):
    for name, field in section.model_fields.items():
        yield name
        for kind in (field.annotation, *get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, Section):
                yield from keys_of(kind)


def test_the_manual_names_every_setting_and_command():
    manual = "\n".join(page.read_text() for page in PAGES if page.stem != "data-dictionary")
    names = {*keys_of(Settings), *COMMANDS}
    assert {name for name in names if not re.search(rf"(?m)(^|[`.\[]){name}\b", manual)} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
