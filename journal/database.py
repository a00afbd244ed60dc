"""Opens the journal's database and brings it up to date."""

import sqlite3
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Engine, create_engine, event, inspect, text
from sqlmodel import Session

from ..errors import SortieError

NEWEST_REVISION = "0001"
MIGRATIONS = Path(__file__).parent / "migrations"


class Store:
    """The queries about one subject. Rows come back detached, as plain data."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @contextmanager
    def _session(self) -> Generator[Session]:
        with Session(self._engine, expire_on_commit=False) as session, session.begin():
            yield session


def open_database(file: Path) -> Engine:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    engine = create_engine(
        URL.create("sqlite", database=str(file)), connect_args={"timeout": 60}, max_overflow=-1
    )
    event.listen(engine, "connect", _make_durable)
    if _revision(engine) != NEWEST_REVISION:
        with FileLock(f"{file}.lock"):
            _migrate(engine, file)
    return engine


def _make_durable(connection: sqlite3.Connection, _record: Any) -> None:
    # A reply that was reported as recorded must survive a power cut.
    connection.execute("PRAGMA synchronous = FULL")


def _revision(engine: Engine) -> str | None:
    """Read without Alembic, whose import would slow every command."""
    with engine.connect() as connection:
        if not inspect(connection).has_table("alembic_version"):
            return None
        return connection.scalar(text("SELECT version_num FROM alembic_version"))


def _migrate(engine: Engine, file: Path) -> None:
    from alembic import command
    from alembic.config import Config

    if (_revision(engine) or "") > NEWEST_REVISION:
        raise SortieError(
            "this journal was written by a newer Sortie",
            place=str(file),
            way_out="Upgrade Sortie, or choose another SORTIE_HOME.",
        )
    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with engine.connect() as connection:
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        # The driver would commit each CREATE alone, and a crash would leave half a schema.
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
        connection.commit()
