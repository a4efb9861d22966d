"""Driving a real Airflow through its REST API."""

import time

WAREHOUSE = "clicksift_warehouse"
PATIENCE_SECONDS = 480


def log_of(client, task):
    """The messages of the task's last try, outside the groups that the UI folds away."""
    path = "dags/{dag_id}/dagRuns/{dag_run_id}/taskInstances/{task_id}/logs/{try_number}"
    depth, messages = 0, []
    for entry in client.call("GET", path.format(**task), map_index=task["map_index"])["content"]:
        depth += entry["event"].startswith("::group::")
        if not depth:
            messages.append(entry["event"])
        depth -= entry["event"].startswith("::endgroup::")
    return messages


def wait_until(condition, pause=1.0):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (answer := condition()):
        assert time.monotonic() < deadline, f"{condition} never came true"
        time.sleep(pause)
    return answer
