import pytest

from tests.safety.contents import files_holding, ordinary_day, states, visit
from tests.warehouse.test_object_store import server, url  # noqa: F401


@pytest.mark.cluster
def test_erasure_reaches_the_bucket_and_the_cache_of_another_machine(
    url,  # noqa: F811
    site,
    set_today,
    monkeypatch,
):
    places = f'warehouse = "{url}/warehouse"\nreports = "{url}/reports"\n'
    site.configure(places)
    site.write("10.log", *ordinary_day(10), *visit(10, "192.0.2.77", "/qz-a", "/qz-b"))
    with monkeypatch.context() as other_machine:
        other_machine.setenv("CLICKSIFT_CACHE", str(site.folder / "other"))
        site.call("run")
    site.call("erase", "--ip", "192.0.2.77", "--yes")
    assert {name.split("/")[0] for name in files_holding(site, "qz-")} == {"other"}

    monkeypatch.setenv("CLICKSIFT_CACHE", str(site.folder / "other"))
    project = site.project
    for store in (project.store, project.reports.store):
        assert [store.fetch(key) for key in store.keys("")]
    assert files_holding(site, "qz-") == []
    assert site.value("select count(*) from requests") == len(ordinary_day(10))

    site.configure(places + "[privacy]\nretention_days = 1")
    set_today(12)
    site.call("run")
    assert (states(site), site.value("select count(*) from sessions")) == (["expired"], 0)
