"""Store a small simulated warehouse of the present format, which later releases must open.

    python -m tests.safety.store_warehouse

Run it when the format's number changes. Once a format is released, its archive stays as it is.
"""

import json
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from pipeline.privacy import retention
from pipeline.simulation import simulate_logs
from pipeline.warehouse.contracts import table_names
from pipeline.warehouse.project import FORMAT_VERSION
from tests.safety.contents import day, visit
from tests.support import KEY, Site

STORED = Path(__file__).with_name("stored")
ERASED = "192.0.2.77"
SETTINGS = "[model]\npattern_count = 50\n"


def main():
    os.environ["CLICKSIFT_KEY"] = KEY
    with TemporaryDirectory() as folder:
        site = Site(Path(folder, "site"))
        simulate_logs(site.logs, day(10), days=3, sessions_per_day=400)
        site.write("other.log", *visit(11, ERASED, "/"), *visit(11, "192.0.2.1", "/"), "junk\n")
        site.configure(SETTINGS + "[privacy]\nretention_days = 2")
        with patch.object(retention, "today", lambda project: day(13)):
            site.call("run")
            site.call("erase", "--ip", ERASED, "--yes")
        site.configure(SETTINGS)
        counts = {name: site.value(f"select count(*) from {name}") for name in table_names()}

        target = Path(folder, "copy")
        local = shutil.ignore_patterns(".locks", ".scratch", "catalog.duckdb")
        shutil.rmtree(site.logs)
        shutil.copytree(site.folder, target, ignore=local)
        (target / "rows.json").write_text(json.dumps(counts, indent=1) + "\n")
        shutil.make_archive(str(STORED / f"format-{FORMAT_VERSION}"), "zip", target)


if __name__ == "__main__":
    main()
