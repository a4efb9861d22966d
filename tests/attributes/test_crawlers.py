import re

import pytest
from crawlerdetect import CrawlerDetect
from crawlerdetect.providers import crawlers

from pipeline.attributes.crawlers import declared_bots
from pipeline.simulation import DESKTOPS, PHONES


def test_all_that_the_library_lists_is_declared():
    names = [re.sub(r"[\\^$]", "", pattern) for pattern in crawlers.data]
    agents = [*DESKTOPS, *PHONES, *names, *(f"{PHONES[0]} {name.upper()}/2" for name in names)]
    agents += ["YandexSearch/7", "YandexImages/3", PHONES[0].replace("Pixel", "CUBOT")]
    expected = [agent for agent in agents if CrawlerDetect().is_crawler(agent)]

    found = set(declared_bots(agents))
    assert found >= set(expected)
    assert found.isdisjoint([*DESKTOPS, *PHONES, agents[-1]])
    assert 2000 < len(expected) < len(agents) - 5


@pytest.mark.parametrize(
    ("agent", "is_declared"),
    [
        ("Mozilla/5.0", True),
        ("new-gatherer/1.1", True),
        ("some-assistant", True),
        ("Mozilla/5.0 (compatible; Gatherer)", True),
        (f"{DESKTOPS[0]} Helper-User/1.0", True),
        (f"{DESKTOPS[0]} (+https://example.org/why)", True),
        (f"{DESKTOPS[0]} ((email))", True),
        ("Mozilla/5.0 (compatible; MSIE 10.0; Windows NT 6.1; Trident/6.0)", False),
        ("Opera/9.80 (Windows NT 6.1) Presto/2.12.388 Version/12.14", False),
        ("Firefox/128.0", False),
        ("agent-17", False),
    ],
)
def test_an_unlisted_program_is_known_by_its_form(agent, is_declared):
    assert declared_bots([agent]) == [agent] * is_declared
