import sqlite3

import pytest
from sqlalchemy import create_engine, text

from pipeline.orchestration.sqlite_locks import lock_before_savepoints


def test_no_other_writer_gets_between_a_savepoints_read_and_write(tmp_path):
    scheduler = sqlite3.connect(tmp_path / "airflow.db", timeout=0, isolation_level=None)
    scheduler.executescript("pragma journal_mode = wal; create table runs (id)")
    engine = create_engine(f"sqlite:///{tmp_path}/airflow.db")
    lock_before_savepoints(engine)

    with engine.begin() as api, api.begin_nested():
        api.execute(text("select * from runs")).all()
        with pytest.raises(sqlite3.OperationalError, match="locked"):
            scheduler.execute("insert into runs values (1)")
        api.execute(text("insert into runs values (2)"))

    assert scheduler.execute("select * from runs").fetchall() == [(2,)]
