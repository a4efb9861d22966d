"""Small logs, and ways to look at all that a project holds."""

import re
import shutil
from datetime import date

import pyarrow.parquet as pq

import pipeline
from pipeline.steps.registry import plan
from pipeline.warehouse.contracts import table_names
from pipeline.warehouse.versions import retired_keys
from tests.support import Site, hit, last_hit

DERIVED = [name for name in table_names() if name not in ("files", "rejects")]
# They tell where in which file a line stood.
PLACES = ("position", "stretch_id")


def day(number):
    return date(2026, 3, number)


def visit(number, ip, *pages, hour=10):
    return [
        hit(f"{hour:02}:{minute:02}:00", page, ip, day=str(day(number)))
        for minute, page in enumerate(pages)
    ]


def ordinary_day(number):
    paths = [("/",), ("/", "/a"), ("/a",), ("/", "/a", "/b")]
    visits = [visit(number, f"192.0.2.{n + 1}", *paths[(n + number) % 4]) for n in range(8)]
    return [*(line for lines in visits for line in lines), last_hit(str(day(number)))]


def copy_of(site, folder):
    shutil.copytree(site.folder, folder)
    settings = (folder / "clicksift.toml").read_text()
    copy = Site(folder)
    (folder / "clicksift.toml").write_text(settings)
    return copy


def tables(site, names=DERIVED):
    columns = f"columns(lambda name: name not in {PLACES})"
    with pipeline.connect(site.folder) as database:
        return {
            name: str(database.execute(f"select {columns} from {name} order by all").fetchall())
            for name in names
        }


def day_files(site):
    """The content of each derived file, of its copy for other readers, and of each report."""
    planner = plan(site.project)
    copies = [*site.folder.glob("warehouse/*/day=2*/*"), *site.folder.glob("reports/2*")]
    return {
        f"{day} {output}": planner.project.store.read(file.key)
        for day in planner.calendar.days
        for output in planner.receipt(day).files
        if (file := planner.file(output, day))
    } | {
        str(path.relative_to(site.folder)): path.read_bytes()
        for path in copies
        if path.parent.parent.name not in ("requests", "rejects")
    }


def derived_paths(site):
    copies = [site.folder / name for name in day_files(site) if "/" in name]
    store = site.project.store
    return sorted(
        copies + [store.fetch(k) for k in {*store.keys("versions")} - retired_keys(store)]
    )


def stored_file(site, name, number):
    [path] = plan(site.project).stored_files(name, day(number))
    return path


def litter(site):
    """Files that no record accounts for."""
    planner, store = plan(site.project), site.project.store
    known = {part.key for parts in planner.parts.values() for part in parts} | retired_keys(store)
    known |= {f.key for day in planner.calendar.days for f in planner.receipt(day).files.values()}
    folders = (
        "requests",
        "rejects",
        "versions",
        "pieces",
        "ledger/drafts",
        "set-aside",
        ".scratch",
    )
    return [
        *(key for folder in folders for key in store.keys(folder) if key not in known),
        *site.project.reports.store.keys(".scratch"),
    ]


def files_holding(site, *texts):
    """All that the product wrote is searched, with Parquet decoded."""
    pattern = re.compile("|".join(re.escape(str(text)) for text in texts))
    return [
        str(path.relative_to(site.folder))
        for path in sorted(site.folder.rglob("*"))
        if path.is_file() and path.parent != site.logs and pattern.search(_text(path))
    ]


def _text(path):
    if path.suffix == ".parquet":
        return str(pq.ParquetFile(path).read().to_pylist())
    return path.read_bytes().decode("latin-1")


def states(site):
    return [row["state"] for row in site.json("status")]
