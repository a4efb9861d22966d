"""What stands for a page in each view: its type, its product, or its product's category."""

from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.delimited import read_delimited
from pipeline.errors import DataError, UsageError
from pipeline.next_page.views import renamed, without_reloads
from pipeline.next_page.visits import Visits
from pipeline.resources import query
from pipeline.settings import Settings

UNCATEGORISED = "(uncategorised)"


def visits_by_view(
    database: duckdb.DuckDBPyConnection, settings: Settings, visits: Visits
) -> dict[str, Visits]:
    """All the visits, in each view that is set up. A page or product twice running counts once."""
    product, categories = settings.next_page.product, settings.next_page.categories
    pages = pa.array(visits.pages, pa.string())
    database.register("distinct_pages", pa.table({"page": pages}))
    parameters = {"groups": list(settings.pages.groups), "product": product}
    try:
        found = database.sql(query("next_page/page_names"), params=parameters).to_arrow_table()
    except duckdb.InvalidInputException as error:
        raise UsageError(f"next_page.product is not an RE2 expression: {error}") from None
    names = pl.DataFrame(found.take(pc.index_in(pages, found["page"])))
    views = {"types": renamed(without_reloads(visits), names["page_type"])}
    if product:
        views["products"] = products = without_reloads(renamed(visits, names["product"]))
        if categories:
            known = read_categories(categories.path)
            named = [known.get(name, UNCATEGORISED) for name in products.pages]
            views["categories"] = renamed(products, pl.Series(named, dtype=pl.String))
    return views


def read_categories(path: Path) -> dict[str, str]:
    """A CSV file with the columns `id` and `category`."""
    try:
        table = read_delimited(path.read_text(encoding="utf-8-sig"), str(path))
    except UnicodeDecodeError as error:
        raise DataError(f"{path}: byte {error.start:,} is not UTF-8: save it as UTF-8") from error
    columns = {name.strip().lower(): name for name in reversed(table.columns)}
    if not {"id", "category"} <= set(columns):
        found = ", ".join(table.columns)
        raise DataError(f"{path}: needs the columns id and category, and has: {found}")
    categories: dict[str, str] = {}
    for product, category in table.select(columns["id"], columns["category"]).drop_nulls().rows():
        if categories.setdefault(product, category) != category:
            both = f"{categories[product]!r} and {category!r}"
            raise DataError(f"{path}: id {product!r} has two categories, {both}")
    return categories
