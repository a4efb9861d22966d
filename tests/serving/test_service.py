import random
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import httpx
import jsonschema
import pytest
from starlette.testclient import TestClient

import pipeline
from pipeline.serving.service import Service
from pipeline.serving.watcher import Watcher
from tests.serving.shop import HOME, SETTINGS, SOURCE, build, visits, write_table
from tests.warehouse.test_object_store import server, url  # noqa: F401

TOKEN = "a token for the tests alone"
LANDING = {"url": f"{HOME}/", "time": "2026-03-08T10:00:00Z"}


def client_of(site, token=None):
    """It looks at the warehouse only when `watcher.look` is called."""
    watcher = Watcher(site.folder)
    watcher.look()
    return TestClient(Service(watcher, token)), watcher


def test_the_answer_is_the_models_own_and_fits_the_description(shop):
    client, _ = client_of(shop)
    fields = LANDING | {"visitor": "v3", "then": [{"url": "/a"}], "explain": True, "next_pages": 2}
    answer = client.post("/score", json=fields).json()
    assert answer == pipeline.load_model(shop.folder).score_request(**fields)
    health = client.get("/health").json()
    assert (health["model_day"], health["goals"]) == ("2026-03-06", ["click", "purchase"])
    described = client.get("/openapi.json").json()
    for name, value in {"Request": fields, "Answer": answer, "Health": health}.items():
        jsonschema.validate(value, described | {"$ref": f"#/components/schemas/{name}"})


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b'{"url": "/"', 400, "truncated"),
        (b"[" * 100_000, 400, "Expected `object`"),
        (b'{"url": "\xff"}', 400, "UTF-8"),
        (b"{}", 400, "`url`"),
        (b'{"url": "/", "goals": ["nonesuch"]}', 400, "nonesuch"),
        (b'{"url": "/", "next_pages": 1000}', 400, "next_pages"),
        (b'{"url": "/%s"}' % (b"a" * 300_000), 413, "262,144 bytes"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_wrong_body_is_refused_with_the_cause(shop, body, status, cause):
    refusal = client_of(shop)[0].post("/score", content=body)
    assert refusal.status_code == status and cause in refusal.json()["error"]


def test_only_the_holder_of_the_token_is_scored(shop):
    client, _ = client_of(shop, TOKEN)
    statuses = [
        client.post("/score", json=LANDING, headers={"Authorization": given}).status_code
        for given in ("", TOKEN, "Bearer wrong", f"Bearer {TOKEN}")
    ]
    assert statuses == [401, 401, 401, 200]
    assert [client.get(path).status_code for path in ("/health", "/score", "/")] == [200, 405, 404]


def test_any_address_but_loopback_needs_a_token(shop, monkeypatch):
    started = []
    monkeypatch.setattr("uvicorn.run", lambda *_, host, **__: started.append(host))
    monkeypatch.setenv("CLICKSIFT_PROJECT", str(shop.folder))
    monkeypatch.setenv("CLICKSIFT_TOKEN", "")
    shop.call("serve")
    assert "CLICKSIFT_TOKEN" in shop.call("serve", "--host", "0.0.0.0", status=2).stderr
    monkeypatch.setenv("CLICKSIFT_TOKEN", TOKEN)
    shop.call("serve", "--host", "0.0.0.0")
    assert started == ["127.0.0.1", "0.0.0.0"]


def test_a_project_without_a_model_says_so(site):
    client, _ = client_of(site)
    for answer in (client.get("/health"), client.post("/score", json=LANDING)):
        assert answer.status_code == 503 and "no click model yet" in answer.json()["error"]


def test_the_last_model_goes_on_while_the_warehouse_is_away(own_shop):
    client, watcher = client_of(own_shop)
    before = client.post("/score", json=LANDING | {"visitor": "v3"}).json()
    away = (own_shop.folder / "warehouse").rename(own_shop.folder / "away")
    watcher.look()
    assert client.post("/score", json=LANDING | {"visitor": "v3"}).json() == before
    assert "not there" in client.get("/health").json()["warning"]
    away.rename(own_shop.folder / "warehouse")
    watcher.look()
    assert client.get("/health").json()["warning"] is None


def test_an_erased_visitor_becomes_a_stranger(own_shop):
    client, watcher = client_of(own_shop)

    def answer(visitor):
        return client.post("/score", json=LANDING | {"visitor": visitor}).json()

    visitor = next(f"v{n}" for n in range(0, 99, 3) if answer(f"v{n}") != answer("stranger"))
    own_shop.call("erase", "--visitor", visitor, "--yes")
    watcher.look()
    assert answer(visitor) == answer("stranger")
    assert len(list(own_shop.folder.glob("warehouse/**/*visitor_state.bin"))) == 1


@contextmanager
def serving(site, log):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-c", "from pipeline.cli import main; main()", "serve"]
    options = ["--project", site.folder, "--port", str(port)]
    with subprocess.Popen(command + options, stdout=log, stderr=log) as process:
        try:
            transport = httpx.HTTPTransport(retries=8)
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", transport=transport) as client:
                yield client
        finally:
            process.terminate()


def test_no_request_fails_while_the_model_changes(own_shop, tmp_path):
    fields = LANDING | {"visitor": "v3", "ip": "192.0.2.77", "cookie": "c-secret"}
    done = Event()

    def load(client):
        days = []
        while not done.wait(0.01):
            days.append(client.post("/score", json=fields).raise_for_status().json()["model_day"])
        return days

    with (tmp_path / "log").open("w") as log, serving(own_shop, log) as client:
        client.get("/health", timeout=60).raise_for_status()
        with ThreadPoolExecutor() as pool:
            loads = [pool.submit(load, client) for _ in range(2)]
            try:
                write_table(own_shop, "5.csv", visits(random.Random(5), 5))
                build(own_shop)
                for _ in range(300):
                    if client.get("/health").json()["model_day"] == "2026-03-07":
                        break
                    time.sleep(0.1)
                time.sleep(0.5)
            finally:
                done.set()
    for days in (one.result() for one in loads):
        assert days == sorted(days) and {*days} == {"2026-03-06", "2026-03-07"}
    assert (tmp_path / "log").read_text().count("\n") == 1


@pytest.mark.cluster
def test_a_warehouse_on_s3_gives_the_same_answer(own_shop, url):  # noqa: F811
    from s3fs import S3FileSystem

    fields = LANDING | {"visitor": "v3"}
    expected = client_of(own_shop)[0].post("/score", json=fields).json()
    S3FileSystem().put(str(own_shop.folder / "warehouse"), f"{url}/warehouse", recursive=True)
    own_shop.configure(f'warehouse = "{url}/warehouse"\n{SETTINGS}', SOURCE)
    assert client_of(own_shop)[0].post("/score", json=fields).json() == expected
