"""Keeping Airflow's backfills from failing on SQLite.

Airflow creates each run of a backfill inside a savepoint, reading before it writes. If the
scheduler commits in between, SQLite refuses the write without waiting. Airflow then deletes the
runs that it has made, which can kill the scheduler. Taking the write lock first avoids that.
"""

import sqlite3

from sqlalchemy import Connection, Engine, event


def lock_before_savepoints(engine: Engine | type[Engine] = Engine) -> None:
    event.listen(engine, "savepoint", _take_write_lock)


def _take_write_lock(connection: Connection, name: str | None) -> None:
    raw = connection.connection.dbapi_connection
    if isinstance(raw, sqlite3.Connection) and not raw.in_transaction:
        raw.execute("begin immediate")
