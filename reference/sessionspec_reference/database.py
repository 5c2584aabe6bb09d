"""The tables, and transactions over SQLite or PostgreSQL."""

import contextlib
import fcntl
import functools
import hashlib
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

import sqlalchemy as sa
import sqlalchemy.dialects.sqlite

from sessionspec_reference.records import Json, Refused

FORMAT = 1

tables = sa.MetaData()
sessions = sa.Table(
    "sessions",
    tables,
    sa.Column("id", sa.Text, primary_key=True),
    *(sa.Column(name, sa.Text) for name in ("key", "title", "actor", "scope", "parent", "backend", "successor")),
    sa.Column("persistent", sa.Boolean, nullable=False),
    sa.Column("updated", sa.Double, nullable=False),
    sa.Column("epoch", sa.Text, nullable=False),
)
routes = sa.Table("routes", tables, sa.Column("key", sa.Text, primary_key=True), sa.Column("session", sa.Text))
messages = sa.Table(
    "messages",
    tables,
    sa.Column("seq", sa.Integer, primary_key=True),
    sa.Column("session", sa.Text, index=True),
    sa.Column("body", sa.Text),
    sqlite_autoincrement=True,
)
deliveries = sa.Table(
    "deliveries",
    tables,
    sa.Column("id", sa.Text, primary_key=True),
    *(sa.Column(name, sa.Text) for name in ("sender", "recipient", "status", "announce")),
)
state = sa.Table("state", tables, sa.Column("format", sa.Integer), sa.Column("clock_offset", sa.Double))


class Database:
    """A SQLite file in `folder`, or, given the URL of a PostgreSQL server, a schema there that is named after it."""

    def __init__(self, folder: Path, url: str | None = None) -> None:
        self.folder = folder
        self.schema = f"store_{hashlib.sha256(bytes(folder.resolve())).hexdigest()[:24]}" if url else None
        if url:
            self.engine = sa.create_engine(url, connect_args={"options": f"-c search_path={self.schema}"})
        else:
            folder.mkdir(parents=True, exist_ok=True)
            file = sa.URL.create("sqlite", database=str(folder / "sessions.db"))
            options = {"timeout": 30, "isolation_level": None}
            self.engine = sa.create_engine(file, paramstyle="named", connect_args=options)
        # One transaction at a time runs on a store, so one connection serves all threads.
        self._connection, self._turnstile = self.engine.connect(), threading.RLock()
        self._driver = cast(Any, self._connection.connection.driver_connection)
        if not url:
            # Of two processes that turn a new file to WAL at once, one would fail rather than wait.
            with (folder / "sessions.lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                # The crash to survive is a killed process, not a lost machine: a journal is needed, syncing is not.
                self._driver.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL")
        self.prepare()

    def close(self) -> None:
        with self._turnstile:
            self._connection.close()
        self.engine.dispose()

    def prepare(self) -> None:
        with self.transaction() as connection:
            if self.schema:
                connection.execute(sa.schema.CreateSchema(self.schema, if_not_exists=True))
            if not sa.inspect(connection).has_table(state.name):
                tables.create_all(connection, checkfirst=False)
                connection.execute(state.insert().values(format=FORMAT, clock_offset=0.0))
            elif (found := connection.scalar(sa.select(state.c.format))) != FORMAT:
                raise Refused(f"the store has format {found}, and this release reads format {FORMAT}")

    @contextlib.contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """Joins this thread's transaction, or begins one. One at a time runs on a store, across processes."""
        with self._turnstile:
            if self._connection.in_transaction():
                yield self._connection
                return
            with self._connection.begin():
                if self.schema:
                    self._driver.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [self.schema])
                else:
                    self._driver.execute("BEGIN IMMEDIATE")
                yield self._connection

    def rows(self, query: sa.ClauseElement, values: Json | None = None) -> list[Json]:
        with self.transaction():
            cursor = self._run(query, values or {})
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor]

    def change(self, statement: sa.ClauseElement, values: Json | None = None) -> None:
        with self.transaction():
            self._run(statement, values or {})

    def _run(self, statement: sa.ClauseElement, values: Json) -> Any:
        """SQLAlchemy writes the SQL, and the driver runs it: `Connection.execute` would double the cost of a turn."""
        compiled = _compile(statement, self.engine.dialect, tuple(values))
        return self._driver.execute(compiled.string, compiled.construct_params(values))


@functools.lru_cache
def _compile(statement: sa.ClauseElement, dialect: sa.Dialect, names: tuple[str, ...]) -> sa.Compiled:
    return statement.compile(dialect=dialect, column_keys=list(names))
