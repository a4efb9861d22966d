import pytest

from pipeline.privacy import retention
from tests.safety.contents import copy_of, day, ordinary_day
from tests.support import Site


@pytest.fixture(scope="session")
def two_days(tmp_path_factory, environment):
    site = Site(tmp_path_factory.mktemp("two-days"))
    for number in (10, 11):
        site.write(f"{number}.log", *ordinary_day(number))
    site.call("run")
    return site


@pytest.fixture
def built(two_days, tmp_path):
    """A project in which 10 and 11 March are built."""
    return copy_of(two_days, tmp_path / "built")


@pytest.fixture
def set_today(monkeypatch):
    return lambda number: monkeypatch.setattr(retention, "today", lambda project: day(number))
