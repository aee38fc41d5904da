"""Connections and transactions, on SQLite or PostgreSQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Table, bindparam, create_engine, exc, inspect, make_url, select
from sqlalchemy.pool import NullPool

from nbassay.course.folder import Course
from nbassay.errors import Refusal
from nbassay.gradebook import tables as t

WAIT_SECONDS = 60  # for another writer
CONNECT_SECONDS = 10
WRITER_LOCK = int.from_bytes(b"nbassay")  # PostgreSQL names its advisory locks by number

BEGIN_READING = {
    "sqlite": "BEGIN",
    "postgresql": "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
}
BEGIN_WRITING = {
    "sqlite": "BEGIN IMMEDIATE",
    "postgresql": f"SET LOCAL lock_timeout = '{WAIT_SECONDS}s'; "
    f"SELECT pg_advisory_xact_lock({WRITER_LOCK})",
}
MENDS = {  # by a phrase of the database's own message
    "full": "Free some space",
    "space": "Free some space",
    "i/o error": "See whether the disk is full",
    "lock": "Wait for the other program that is writing to it",
    "readonly": "Get write access to the file and its folder",
    "not a database": "Restore it from a copy",
    "malformed": "Restore it from a copy",
    "connect": "Start the server or correct c.CourseDirectory.db_url",
}


class Database:
    """Holds no connection between transactions, so threads may share it and forks inherit none."""

    def __init__(self, course: Course) -> None:
        try:
            url = make_url(course.db_url)
            self.kind = url.get_backend_name()
            if self.kind not in BEGIN_WRITING or not url.database:
                raise ValueError("it names no SQLite or PostgreSQL database")
            options = {"connect_timeout": CONNECT_SECONDS}
            if self.kind == "sqlite":
                url = url.set(database=str(_touched(course.root / url.database)))
                options = {"timeout": WAIT_SECONDS}
            self.engine = create_engine(url, poolclass=NullPool, connect_args=options)
        except (exc.ArgumentError, ValueError) as error:
            raise Refusal(
                f"c.CourseDirectory.db_url cannot be used: {error}. Write it like "
                "'sqlite:///gradebook.db' or 'postgresql://user@host/database'."
            ) from error
        except ImportError as error:
            raise Refusal(
                f"The gradebook's driver is missing ({error}). Install nbassay's postgres extra."
            ) from error
        self.name = url.database if self.kind == "sqlite" else url.render_as_string()
        self._prepare()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Sees the gradebook as it is at one moment."""
        with self._transaction(BEGIN_READING) as db:
            yield db

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Waits for other writers, then commits everything or nothing. Do not nest."""
        with self._transaction(BEGIN_WRITING) as db:
            yield db

    @contextmanager
    def _transaction(self, begin: dict[str, str]) -> Iterator[Connection]:
        try:
            with self.engine.begin() as db:
                db.exec_driver_sql(begin[self.kind])
                yield db
        except (exc.IntegrityError, exc.ProgrammingError):
            raise  # a fault of the program, not of its surroundings
        except exc.DatabaseError as error:
            cause = str(error.orig).strip().splitlines()[0].rstrip(".")
            mend = next((m for phrase, m in MENDS.items() if phrase in cause.lower()), "Mend that")
            raise Refusal(
                f"The gradebook {self.name} cannot be used: {cause}. "
                f"{mend}, then run the command again; finished work is kept."
            ) from error

    def _prepare(self) -> None:
        with self.reading() as db:
            if self._checked_tables(db) >= t.metadata.tables.keys():
                return
        with self.writing() as db:
            present = self._checked_tables(db)  # another process may have been quicker
            t.metadata.create_all(db)
            if t.alembic_version.name not in present:
                db.execute(t.alembic_version.insert(), {"version_num": t.NBGRADER_REVISION})
            if t.stored_format.name not in present:
                db.execute(t.stored_format.insert(), {"version": t.FORMAT})

    def _checked_tables(self, db: Connection) -> set[str]:
        present = set(inspect(db).get_table_names())

        def stored(table: Table) -> Any:
            return db.scalar(select(table)) if table.name in present else None

        if t.grade.name in present and stored(t.alembic_version) != t.NBGRADER_REVISION:
            raise Refusal(
                f"The gradebook {self.name} comes from another version of nbgrader. "
                "Copy it somewhere safe, then run `nbgrader db upgrade`."
            )
        if (stored(t.stored_format) or 0) > t.FORMAT:
            raise Refusal(
                f"The gradebook {self.name} comes from a newer nbassay. Upgrade this one."
            )
        return present


def insert_rows(db: Connection, table: Table, rows: list[dict[str, Any]]) -> None:
    if rows:  # given none, SQLAlchemy would insert one row of defaults
        db.execute(table.insert(), rows)


def update_rows(db: Connection, table: Table, rows: dict[str, dict[str, Any]]) -> None:
    """`rows` maps primary keys to new values, of the same columns in each."""
    if rows:
        (key,) = table.primary_key
        statement = table.update().where(key == bindparam("key"))
        db.execute(statement, [{"key": id, **values} for id, values in rows.items()])


def put_row(db: Connection, table: Table, id: str, **values: Any) -> None:
    """Updates the row with this primary key, or inserts it."""
    (key,) = table.primary_key
    if not db.execute(table.update().where(key == id), values).rowcount:
        db.execute(table.insert(), {key.name: id, **values})


def storable(text: str | None) -> str | None:
    """PostgreSQL refuses NUL, and both databases refuse half a surrogate pair."""
    return text.replace("\0", "").encode(errors="replace").decode() if text else None


def _touched(path: Path) -> Path:
    if not path.exists():
        path.touch()  # SQLite would leave out the group's write access, whatever the umask
    return path
