"""The wheel alone, in a new environment outside the checkout."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener
from zipfile import ZipFile

import psutil
import pytest

pytestmark = pytest.mark.wheel

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """By way of the source archive, as a release is built."""
    folder = tmp_path_factory.mktemp("dist")
    run("uv", "build", "--out-dir", folder, ROOT)
    [path] = folder.glob("*.whl")
    return path


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """The command, and how to start it. Only declared dependencies are there, as locked."""
    home = tmp_path_factory.mktemp("home")
    pins = home / "pins.txt"
    pins.write_text(run("uv", "export", "--frozen", "--no-hashes", "--no-emit-project", cwd=ROOT))
    run("uv", "venv", "--python", sys.executable, home / "env")
    options = ["--python", home / "env", "--constraints", pins, "--compile-bytecode"]
    run("uv", "pip", "install", *options, wheel, cwd=home)
    return home / "env/bin/clicksift", {"cwd": home, "env": {"PATH": os.defpath, "HOME": home}}


def test_all_that_the_code_reads_is_packed(wheel):
    packed = {name.removeprefix("pipeline/bundled/") for name in ZipFile(wheel).namelist()}
    folders = ("pipeline", "sql", "dags", "data_contracts")
    files = [path for folder in folders for path in (ROOT / folder).rglob("*") if path.is_file()]
    wanted = {str(path.relative_to(ROOT)) for path in files if "__pycache__" not in path.parts}
    assert wanted <= packed
    assert not [name for name in packed if "__pycache__" in name]
    assert any(name.endswith("/LICENSE") for name in packed)


def test_the_version_is_that_of_the_project(installed):
    command, place = installed
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert run(command, "--version", **place).split()[-1] == version


def test_the_demo_runs_and_airflow_answers_on_loopback_only(installed):
    command, place = installed
    assert run(command, "demo", "--days", "2", **place).count("Found: ") == 5

    serve = [command, "airflow", "--project", "demo", "--port", "0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True, **place) as process:
        try:
            url = process.stdout.readline().removeprefix("Airflow is at ").strip()
            with build_opener(ProxyHandler({})).open(url, timeout=60) as page:
                assert b"Airflow" in page.read()
            listening = {
                connection.laddr
                for child in psutil.Process(process.pid).children(recursive=True)
                for connection in child.net_connections("tcp")
                if connection.status == psutil.CONN_LISTEN
            }
        finally:
            process.terminate()
    assert listening == {("127.0.0.1", urlsplit(url).port)}
    assert process.returncode == 0
