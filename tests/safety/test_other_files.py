import pytest

from tests.safety.contents import ordinary_day


def put(site, name):
    path = site.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("mine")
    return path


@pytest.mark.parametrize("name", ["warehouse/models/01_staging.sql", "reports/index.html"])
def test_somebody_elses_folder_is_refused(site, name):
    theirs = put(site, name)
    site.write("a.log", *ordinary_day(10))
    assert theirs.name in site.call("run", status=2).stderr
    assert theirs.read_text() == "mine"


def test_files_put_into_clicksifts_folders_stay(built):
    names = [
        "warehouse/models/01_staging.sql",
        "warehouse/metrics/2025-q4.csv",
        "warehouse/sessions/day=2026-03-10/notes.txt",
        "reports/2025-01-01.html",
    ]
    theirs = [put(built, name) for name in names]
    built.call("erase", *(f"--ip=192.0.2.{n}" for n in range(9)), "--ip=198.51.100.250", "--yes")
    assert built.value("select count(*) from sessions") == 0
    assert [path.read_text() for path in theirs] == ["mine"] * 4


def test_a_page_of_the_users_is_not_replaced(built):
    theirs = put(built, "reports/2026-03-12.html")
    built.write("12.log", *ordinary_day(12))
    assert "2026-03-12.html was not written by Clicksift" in built.call("run", status=2).stderr
    assert theirs.read_text() == "mine"
    theirs.unlink()
    built.call("run")
    assert "<html" in theirs.read_text()
