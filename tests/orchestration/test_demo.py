from click.testing import CliRunner

from pipeline.cli import main
from pipeline.orchestration.demo import create_demo


def test_the_demo_finds_its_planted_patterns(tmp_path, monkeypatch):
    tmp_path /= "a folder"
    tmp_path.mkdir()
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, ["demo", "--days", "2"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    assert result.stdout.count("Found: ") == result.stdout.count("Planted: ") == 5
    assert f"Reports: {tmp_path}/demo/reports/index.html" in result.stdout
    assert len(list((tmp_path / "demo/reports").glob("2026-03-??.html"))) == 2

    again = create_demo(tmp_path / "demo", days=2)
    result = CliRunner().invoke(main, ["run", "--project", str(again.folder)])
    assert "No new lines" in result.stderr
    assert "Nothing to build" in result.stderr


def test_the_demo_leaves_a_real_project_alone(site):
    before = sorted(site.folder.rglob("*"))
    assert "left alone" in site.call("demo", status=2).stderr
    assert sorted(site.folder.rglob("*")) == before
