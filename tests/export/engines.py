"""The databases that exported SQL is run in, behind one small interface."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import contextmanager
from datetime import date
from pathlib import Path

import duckdb
import polars as pl
import psycopg
import pytest

TYPES = {
    pl.Float64: "DOUBLE PRECISION",
    pl.Float32: "REAL",
    pl.Int64: "BIGINT",
    pl.String: "TEXT",
    pl.Null: "TEXT",
    pl.Boolean: "BOOLEAN",
    pl.Date: "DATE",
    pl.Datetime: "TIMESTAMP",
}


def require_program(path, name):
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name}")
    return path


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class Engine:
    def __init__(self, dialect, connection):
        self.dialect, self.connection = dialect, connection

    def load(self, frame, table="t", types=None):
        """The frame as a table, with its row numbers in `at`. `types` overrides some columns'."""
        frame = frame.select(pl.int_range(pl.len()).alias("at"), pl.all())
        declared = {
            name: "TIMESTAMPTZ" if getattr(kind, "time_zone", None) else TYPES[kind.base_type()]
            for name, kind in frame.schema.items()
        } | (types or {})
        columns = ", ".join(f"{quoted(name)} {kind}" for name, kind in declared.items())
        table, run = quoted(table), self.connection.execute
        run(f"DROP TABLE IF EXISTS {table}")
        run(f"CREATE TABLE {table} ({columns})")
        if self.dialect == "duckdb":
            self.connection.register(
                "incoming", frame.rename(lambda n: n.encode().hex()).to_arrow()
            )
            run(f"INSERT INTO {table} SELECT * FROM incoming")
        elif self.dialect == "postgres":
            with self.connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                for row in frame.iter_rows():
                    copy.write_row(row)
        else:
            rows = ([str(v) if isinstance(v, date) else v for v in row] for row in frame.rows())
            marks = ", ".join("?" * frame.width)
            self.connection.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)

    def run(self, query):
        """A list of values for each column of the result, in the order the rows were loaded."""
        cursor = self.connection.execute(query)
        rows = sorted(cursor.fetchall(), key=lambda row: row[0])
        return {name: [row[at] for row in rows] for at, (name, *_) in enumerate(cursor.description)}


@contextmanager
def connected(dialect):
    opened = {"duckdb": duckdb.connect, "sqlite": lambda: sqlite3.connect(":memory:")}
    with opened.get(dialect, _postgres)() as connection:
        yield Engine(dialect, connection)


@contextmanager
def _postgres():
    """A server of our own, which listens only on a socket in a temporary folder."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    programs = Path(require_program(found[0], "PostgreSQL")).resolve().parent
    # PostgreSQL refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--no-sync", "-U", "tester", "-A", "trust", "-E", "UTF8", "--locale=C")
        options = f"-k {folder} -c listen_addresses= -c fsync=off -c jit=off"
        run("pg_ctl", "-w", "-l", f"{folder}/log", "-o", options, "start")
        try:
            address = {"host": folder, "user": "tester", "dbname": "postgres"}
            with psycopg.connect(**address, autocommit=True) as connection:
                yield connection
        finally:
            run("pg_ctl", "-m", "immediate", "stop")
