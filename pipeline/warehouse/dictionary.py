"""The data dictionary: `python -m pipeline.warehouse.dictionary > docs/data-dictionary.md`."""

from collections.abc import Iterator

from pipeline.warehouse.contracts import Contract, contract, table_names

OPENING = """# Data dictionary

Generated from `data_contracts/` by `python -m pipeline.warehouse.dictionary`. Edit the contracts.
"""


def data_dictionary() -> str:
    sections = ("\n".join(_section(contract(table))) for table in table_names())
    return "\n".join([OPENING, *sections])


def _section(table: Contract) -> Iterator[str]:
    yield f"## {table.table}\n\n{table.grain} {table.description}\n"
    yield "| Column | Type | Meaning |\n|---|---|---|"
    for column in table.columns:
        yield f"| `{column.name}` | {column.type} | {column.description} |"
    if table.open_prefix:
        yield f"| `{table.open_prefix}…` | varchar | {table.open_description} |"
    if warnings := [rule.name for rule in table.quality if rule.severity != "error"]:
        yield f"\nChecks that only warn: {'; '.join(warnings)}."
    yield ""


if __name__ == "__main__":
    print(data_dictionary(), end="")
