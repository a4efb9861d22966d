"""Where sql/, dags/ and data_contracts/ are: inside the wheel, or at the top of a checkout."""

from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

CONTRACTS = _ROOT / "data_contracts"
DAGS = _ROOT / "dags"
SQL = _ROOT / "sql"


@cache
def query(name: str) -> str:
    """The text of sql/<name>.sql, ready to be wrapped in another statement."""
    return (SQL / f"{name}.sql").read_text(encoding="utf-8").strip().removesuffix(";") + "\n"


@cache
def queries_in(folder: str) -> list[str]:
    """The names of the queries directly in a folder of sql/, in order."""
    return sorted(f"{folder}/{path.stem}".lstrip("/") for path in (SQL / folder).glob("*.sql"))


@cache
def contract_text(table: str) -> str:
    return (CONTRACTS / f"{table}.yaml").read_text(encoding="utf-8")
