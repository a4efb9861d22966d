"""docker-compose.yml, as far as it can be judged without a Docker engine."""

import json

import pytest

from tests.cluster.stack import compose_config, new_variables

pytestmark = pytest.mark.cluster


@pytest.mark.parametrize("name", new_variables("."))
def test_no_secret_has_a_default(name, tmp_path):
    variables = new_variables(tmp_path)
    del variables[name]
    result = compose_config(variables)
    assert result.returncode != 0
    assert f"required variable {name} is missing" in result.stderr


def test_ports_are_on_loopback_and_servers_are_checked(tmp_path):
    result = compose_config(new_variables(tmp_path) | {"WORKERS": "5"})
    services = json.loads(result.stdout)["services"]
    ports = [port for service in services.values() for port in service.get("ports", ())]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}
    assert [name for name in services if "healthcheck" not in services[name]] == ["prepare"]
    assert [name for name in services if "build" in services[name]] == ["prepare"]
    assert services["worker"]["deploy"]["replicas"] == 5
    assert not {"ports", "container_name"} & set(services["worker"])
