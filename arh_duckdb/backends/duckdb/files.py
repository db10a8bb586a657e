"""Opens a file as the source of a call."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from arh_duckdb.backends.duckdb.joined import with_basket_table
from arh_duckdb.backends.duckdb.source import Source
from arh_duckdb.engine.catalog import Catalog
from arh_duckdb.formats.options import FileOptions
from arh_duckdb.formats.safety import spare_files
from arh_duckdb.formats.source import connect, is_database, is_table_of, read_table
from arh_duckdb.formats.style import FileStyle
from arh_duckdb.model.errors import ArhError
from arh_duckdb.model.settings import AUDIT_SCHEMA, ReadOptions


@dataclass(frozen=True)
class OpenFile:
    source: Source
    style: FileStyle


@contextmanager
def open_file(
    path: Path | None,
    file: FileOptions,
    reading: ReadOptions,
    *,
    read_only: bool = True,
    outputs: Iterable[Path | None] = (),
) -> Iterator[OpenFile]:
    """The source, in a transaction on a connection of its own. It must not be a view over one of `outputs`.

    A table that `init` attaches or creates needs no `path`, or may be named in its place.
    """
    table = file.table
    if path and not table and is_table_of(file.init, path):
        table = str(path)
        path = None
    if not path or is_database(path):
        with connect(path, read_only=read_only, init=file.init) as db, db.transaction():
            with spare_files(db, outputs):
                catalog = Catalog(db)
                source = with_basket_table(Source.stored(catalog, table or _only_table(catalog, path)), reading)
            yield OpenFile(source, FileStyle("duckdb"))
        return
    if table:
        raise ArhError(f"table is for DuckDB files, and {path} is not one. Leave it out.")
    with connect(init=file.init) as db:
        rows, style = read_table(db, path, file, reading)
        with db.transaction():
            yield OpenFile(with_basket_table(Source(db, rows), reading), style)


def _only_table(catalog: Catalog, path: Path | None) -> str:
    labels = [catalog.label(name) for name, _ in catalog.objects.values() if name.schema != AUDIT_SCHEMA]
    if len(labels) != 1:
        raise ArhError(f"Give --table, the table to read from {path}. It has: {', '.join(labels) or 'none'}.")
    return labels[0]
