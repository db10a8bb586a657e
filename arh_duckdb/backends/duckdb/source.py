"""The table that a call works on."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from arh_duckdb.backends.base import Transactions
from arh_duckdb.backends.duckdb.transactions import ArrayTransactions
from arh_duckdb.counting.items import Items
from arh_duckdb.counting.lookups import item_table_of, vocabulary_of
from arh_duckdb.engine.base import Engine
from arh_duckdb.engine.catalog import Catalog, Name
from arh_duckdb.engine.database import Database
from arh_duckdb.engine.sql import commas, quote, step
from arh_duckdb.engine.stored import read_stored
from arh_duckdb.engine.table import Column, Table
from arh_duckdb.formats.lines import as_lists
from arh_duckdb.formats.options import FileOptions
from arh_duckdb.formats.source import is_database, read_plain_table, read_table
from arh_duckdb.formats.style import FileStyle, is_file_name
from arh_duckdb.layouts.base import Layout
from arh_duckdb.layouts.collated_keys import check_collated_key
from arh_duckdb.layouts.detect import choose_layout
from arh_duckdb.layouts.vocabulary import ItemTable
from arh_duckdb.model.errors import ArhError
from arh_duckdb.model.settings import ReadOptions

log = logging.getLogger(__name__)

_COLLATIONS = "C", "nocase", "noaccent", "nfc", "nocase.noaccent", "nocase.nfc", "nfc.nocase"
"""Those that decide which texts are equal. A language's collation only orders them."""


@dataclass(frozen=True)
class Source:
    db: Database
    table: Table
    name: Name | None = None
    """None if it is not in the catalog."""
    path: Path | None = None
    """The file that was given in place of a table's name."""
    style: FileStyle | None = None
    """How that file is written."""

    @classmethod
    def stored(cls, catalog: Catalog, text: str) -> "Source":
        name = catalog.require(text)
        return cls(catalog.db, read_stored(catalog, name), name)

    @classmethod
    def frame(cls, db: Database, data: Any) -> "Source":
        return cls(db, Table.snapshot(db, "frame", db.expose("frame", data)))

    @classmethod
    def file(cls, db: Database, path: Path, reading: ReadOptions) -> "Source":
        _refuse_database(path)
        table, style = read_table(db, path, FileOptions(), reading)
        return cls(db, table, path=path, style=style)

    @classmethod
    def handed_over(
        cls, db: Database, label: str, columns: list[list[str]], collations: list[int | None], rows: pa.Table
    ) -> "Source":
        """From the results of `sql/api/collations.sql` and `sql/api/as_text.sql` on the caller's side."""
        cells = commas(Column(name, type_, "").restored(f"cells[{n}]") for n, (name, type_) in enumerate(columns, 1))
        typed = f"SELECT {cells} FROM {db.expose('rows', rows)} AS t ORDER BY t.n ASC"
        found = db.value(step("api/collations", source=typed))
        collated = [
            quote(name) if wanted == plain else _collated(db, name, wanted)
            for (name, _), wanted, plain in zip(columns, collations, found, strict=True)
        ]
        return cls(db, Table.snapshot(db, label, f"(SELECT {commas(collated)} FROM ({typed}))"))

    def as_stored(self, text: str) -> "Source":
        """The same rows, as a reading of the stored view `text`."""
        catalog = Catalog(self.db)
        name = catalog.require(text)
        return replace(self, table=replace(self.table, label=catalog.label(name)), name=name)

    def with_lines_as_lists(self) -> "Source":
        """A file with a basket a line, as a table has it."""
        return replace(self, table=as_lists(self.db, self.table))

    def layout(self, settings: ReadOptions, dropped: Sequence[Column] = ()) -> Layout:
        layout = self._layout(settings, dropped)
        check_collated_key(self.db, layout)
        log.info("Read %s: %s.", self.table.label, layout)
        products = self._item_table(settings.item_table, layout) if settings.item_table else None
        return replace(layout, vocabulary=vocabulary_of(self.db, self.table, layout, products, settings))

    def _item_table(self, text: str, layout: Layout) -> ItemTable:
        products = self.beside(text)
        key = products.primary_key
        return item_table_of(self.db, products.table, key[0] if len(key) == 1 else None, layout)

    def beside(self, text: str) -> "Source":
        """Another table or file of the call. A table wins over a file, and may lie in this one's schema."""
        catalog = Catalog(self.db)
        if name := catalog.find_near(text, self.name):
            return Source.stored(catalog, name.sql)
        if not is_file_name(text):
            return Source.stored(catalog, text)  # its error names the nearest table
        if not self.db.value("SELECT current_setting('enable_external_access')"):
            raise ArhError(f"{text} is no table, and this database may not read files.")
        path = Path(text).expanduser()
        _refuse_database(path)
        advice = "Save it as one plain table in UTF-8, with headings on the first line and only its rows below."
        table, style = read_plain_table(self.db, path, FileOptions(), advice)
        return Source(self.db, table, path=path, style=style)

    @property
    def primary_key(self) -> list[str]:
        """The names of its columns, if the table has one."""
        return (self.db.value(step("catalog/primary_key"), self.name.parts[-3:]) if self.name else None) or []

    def _layout(self, settings: ReadOptions, dropped: Sequence[Column]) -> Layout:
        return choose_layout(self.db, self.table, settings, dropped)

    @property
    def engine(self) -> Engine:
        return self.db

    def transactions(self, items: Items, watched: Collection[int] = ()) -> Transactions:
        return ArrayTransactions.read(items, watched)

    def items(self, settings: ReadOptions, dropped: Sequence[Column] = ()) -> Items:
        return Items(self.db, self.layout(settings, dropped), settings.ignore_case)


def _collated(db: Database, column: str, wanted: int | None) -> str:
    """SQL for the column under the collation for which `sql/api/collations.sql` gives the `wanted` number."""
    samples = commas(f"'' COLLATE {collation} AS c{n}" for n, collation in enumerate(_COLLATIONS))
    numbers = db.value(step("api/collations", source=f"SELECT {samples}"))
    if wanted not in numbers:
        raise ArhError(
            f"The column {column!r} has a collation that cannot be kept from a TEMP or uncommitted table, or from a "
            "relation. Store and commit the table, and give its name."
        )
    return f"{quote(column)} COLLATE {_COLLATIONS[numbers.index(wanted)]} AS {quote(column)}"


def _refuse_database(path: Path) -> None:
    if is_database(path):
        raise ArhError(f"{path} is a database. ATTACH it, and give the name of one of its tables.")
