import re

from crawlerdetect import CrawlerDetect
from crawlerdetect.providers import crawlers

from pipeline.attributes.crawlers import declared_bots
from pipeline.simulation import DESKTOPS, PHONES


def test_verdicts_are_those_of_the_library():
    names = [re.sub(r"[\\^$]", "", pattern) for pattern in crawlers.data]
    agents = [*DESKTOPS, *PHONES, *names, *(f"{PHONES[0]} {name.upper()}/2" for name in names)]
    agents += ["YandexSearch/7", "YandexImages/3", PHONES[0].replace("Pixel", "CUBOT")]
    expected = [agent for agent in agents if CrawlerDetect().is_crawler(agent)]

    assert declared_bots(agents) == expected
    assert 2000 < len(expected) < len(agents) - 5


def test_a_bare_prefix_is_no_browser():
    assert declared_bots(["Mozilla/5.0", *DESKTOPS]) == ["Mozilla/5.0"]
