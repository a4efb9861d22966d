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
