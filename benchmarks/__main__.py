"""Every benchmark in turn, at its default size. Each topic's own module takes larger sizes.

python -m benchmarks DATA_DIR LOG_DIR [--peers PYTHON] [--baseline COMMAND] [--only TOPIC]
"""

import argparse
import subprocess
import sys
from pathlib import Path


def topics(given: argparse.Namespace) -> dict[str, list[str | Path]]:
    data, logs = given.data, given.logs
    peers = ["--peers", given.peers] if given.peers else []
    baseline = ["--baseline", given.baseline] if given.baseline else []
    return {
        "daily_job": [data, "--logs", logs, *baseline],
        "features": [logs],
        "ingest": [logs],
        "patterns": [data, *peers],
        "click": [data, *peers],
        "next_page": [data],
        "report": [data],
        "limits": [logs],
        "findings": [data],
        "cleaning": [],
        "serving": peers,
        "airflow_backfill": [data],
        "airflow_shards": [min(logs.glob("*.log"))],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds blog/, shop/, census/ and sequences/")
    parser.add_argument("logs", type=Path, help="holds large combined logs, *.log, one a day")
    parser.add_argument("--peers", help="a Python with lightgbm, pysubgroup and pyfim")
    parser.add_argument("--baseline", help="a command that takes LOG_DIR")
    parser.add_argument("--only", action="append", metavar="TOPIC")
    given = parser.parse_args()
    failed = []
    for topic, arguments in topics(given).items():
        if not given.only or topic in given.only:
            print(f"\n## {topic}", flush=True)
            if subprocess.run([sys.executable, "-m", f"benchmarks.{topic}", *arguments]).returncode:
                failed.append(topic)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
