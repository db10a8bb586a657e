"""Opens any source file."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb

from arh_duckdb.engine.catalog import Catalog
from arh_duckdb.engine.database import Database
from arh_duckdb.engine.sql import quote
from arh_duckdb.engine.table import Table
from arh_duckdb.errors import ArhError
from arh_duckdb.files import delimited, lines, typed
from arh_duckdb.files.safety import spare_files
from arh_duckdb.files.scratch import scratch_folder
from arh_duckdb.files.style import Style, style_of
from arh_duckdb.files.text import Text
from arh_duckdb.progress import report
from arh_duckdb.sanitize import audit
from arh_duckdb.sanitize.source import Source
from arh_duckdb.settings import FileReading, Reading


@dataclass(frozen=True)
class OpenFile:
    source: Source
    style: Style


def is_database(path: Path) -> bool:
    if not path.is_file():
        raise ArhError(f"There is no file {path}.")
    with path.open("rb") as file:
        return file.read(12)[8:] == b"DUCK"


@contextmanager
def connect(path: Path | None = None, *, read_only: bool = False) -> Iterator[Database]:
    """A connection in memory that spills to a private folder. With `path`, that database is the current one."""
    with scratch_folder() as spill, duckdb.connect(config={"temp_directory": str(spill)}) as con:
        db = Database(con)
        db.run("SET enable_progress_bar = false")
        if path:
            if not is_database(path):
                raise ArhError(f"{path} is not a DuckDB file.")
            before = Catalog(db).native
            is_taken = path.name.lower().lstrip(".").partition(".")[0] in before  # DuckDB names it after its file
            db.attach(path, "memory_db" if is_taken else None, read_only=read_only)
            db.run(f"USE {quote(*Catalog(db).native - before)}")
        yield db


@contextmanager
def open_file(
    path: Path, file: FileReading, reading: Reading, *, read_only: bool = True, outputs: Iterable[Path | None] = ()
) -> Iterator[OpenFile]:
    """The source, in a transaction on a connection of its own. It must not be a view over one of `outputs`."""
    if is_database(path):
        with connect(path, read_only=read_only) as db, db.transaction():
            with spare_files(db, outputs):
                source = Source.stored(db, file.table or _only_table(db, path))
            yield OpenFile(source, Style("duckdb"))
        return
    if file.table:
        raise ArhError(f"table is for DuckDB files, and {path} is not one. Leave it out.")
    with connect() as db:
        table, style = read_table(db, path, file, reading)
        with db.transaction():
            yield OpenFile(Source(db, table), style)


def _only_table(db: Database, path: Path) -> str:
    catalog = Catalog(db)
    labels = [catalog.label(name) for name, _ in catalog.objects.values() if name.schema != audit.SCHEMA]
    if len(labels) != 1:
        raise ArhError(f"Give --table, the table to read from {path}. It has: {', '.join(labels) or 'none'}.")
    return labels[0]


def read_table(db: Database, path: Path, file: FileReading, reading: Reading) -> tuple[Table, Style]:
    """Any file but a database, in a scratch table."""
    report(f"Reading {path.name}")
    style, layout = style_of(path), (reading.layout or "").lower()
    if style.kind == "duckdb":
        raise ArhError(f"{path} is not a DuckDB file.")
    if layout == "baskets" and not style.is_text:
        raise ArhError(f"The layout baskets is for text files. For a list in each row of {path}, use list.")
    with _readable(path, style), scratch_folder() as scratch:
        if style.kind == "parquet":
            return typed.read_parquet(db, path), style
        text = Text.open(path, file, scratch)
        if style.kind == "json":
            return typed.read_json(db, text, style)
        if layout == "baskets" or (style.kind == "lines" and not layout):
            return lines.read(db, text, style, file, reading.id_column)
        return delimited.read(db, text, Style("delimited", style.suffix), file)


@contextmanager
def _readable(path: Path, style: Style) -> Iterator[None]:
    try:
        yield
    except duckdb.InvalidInputException as error:
        cause = str(error).removeprefix("Invalid Input Error: ").partition("\n")[0]
        raise ArhError(f"Cannot read {path.name} as {style.kind}. {cause}") from None
