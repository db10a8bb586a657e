"""Work runs on a cursor of our own, which does not see the caller's TEMP objects or uncommitted changes.

The caller therefore describes its table, down to a digest of every value. Our cursor reads the table only if it finds
the same. Otherwise the caller hands its rows over. PostgreSQL needs no digest: our cursor takes the caller's snapshot.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import duckdb

from arh_duckdb.engine.catalog import POSTGRES, Catalog, Name, fold, name_parts, select_all
from arh_duckdb.engine.database import Database
from arh_duckdb.engine.postgres import Postgres, as_relation
from arh_duckdb.engine.sql import commas, literal, quote, step
from arh_duckdb.model.errors import ArhError

PLACE = "[current_database(), current_setting('search_path')]"
"""The caller's side of `Database.use`."""

_TEMP_QUALIFIERS = {b"temp", b"main"}
_NO_TABLE = "SELECT true AS _arh_no_table"
_UNDESCRIBED = [["_arh_no_table", "BOOLEAN"]]
"""The columns of a caller that was asked about no table."""


def describing_query(
    catalog: Catalog, table: str | None, beside: Sequence[str] = (), *, in_transaction: bool, lists_tables: bool = True
) -> str:
    """The query that gives a `Caller` as JSON, for a call on `table` that also reads the tables `beside` it.

    `in_transaction` must be true unless the caller is known not to be. Unless it `lists_tables`, it has no TEMP ones.
    """
    name = catalog.find(table) if table else None
    source = select_all(table) if table else _NO_TABLE
    server = "NULL"
    digest = "NULL"
    if name and catalog.types[name.catalog] == POSTGRES and in_transaction:
        server = f"SELECT session FROM {as_relation(name.catalog, step('postgres/session'))} AS session"
    elif name and _needs_digest(catalog, name, in_transaction):
        digest = step("api/digest", source=source)
    others = filter(None, (catalog.find_near(text, name) for text in beside))
    digests = (
        f"[{literal(other.sql)}, ({step('api/digest', source=f'FROM {other.sql}')})]"
        for other in others
        if _needs_digest(catalog, other, in_transaction)
    )
    return step(
        "api/caller",
        place=PLACE,
        temporary=step("api/temporary") if lists_tables else "MAP {}",
        source=source,
        collations=step("api/collations", source=source),
        digest=digest,
        server=server,
        beside=commas(digests),
    )


def _needs_digest(catalog: Catalog, name: Name, in_transaction: bool) -> bool:
    """Not if our cursor cannot read it anyway, nor if all its values are stored and the caller has no transaction."""
    if not catalog.db.binds(f"FROM {name.sql}"):
        return False
    if in_transaction or catalog.kind(name) == "VIEW":
        return True
    return bool(catalog.db.value(step("api/has_generated_columns", name=literal(name.table))))


@dataclass(frozen=True)
class Caller:
    """What the calling connection sees."""

    place: list[str]
    settings: dict[str, str]
    """The session's settings that decide how values are written and compared."""
    variables: list[list[str]]
    """Each one's name, value and type."""
    temporary: dict[str, str]
    """Whether each TEMP object is a TABLE or a VIEW."""
    columns: list[list[str]]
    """The name and type of each of the table's columns, or `_UNDESCRIBED`."""
    collations: list[int | None]
    digest: str | None
    server: dict[str, Any] | None
    """For a table in PostgreSQL: whether the caller's transaction there `has_written`, and its `snapshot`."""
    beside: list[list[str]]
    """The name and the digest of each other table of the call that may look different from here."""

    def copy_session_to(self, db: Database) -> None:
        """Give `db` the caller's search path, settings and variables."""
        db.use(*self.place)
        [own_values] = db.rows(f"SELECT {commas(f'current_setting({literal(name)})' for name in self.settings)}")
        for (name, value), own in zip(self.settings.items(), own_values, strict=True):
            if own != value:
                db.run(f"SET SESSION {quote(name)} = ?", [value])
        for name, value, type_ in self.variables:
            if type_ != '"NULL"':  # which nothing casts to, and which an unset variable has too
                is_null = value == "NULL" and type_ != "VARCHAR"
                db.run(f"SET VARIABLE {quote(name)} = CAST(?::VARCHAR AS {type_})", [None if is_null else value])

    def must_hand_over(self, catalog: Catalog, table: str, *, writer: str | None) -> bool:
        """Whether our cursor does not see the caller's rows of `table`. A `writer`, a function's name, refuses those.

        It leaves that cursor, whose `catalog` it takes, in the transaction in which it compared them.
        """
        db = catalog.db
        source = select_all(table)
        name = None if self._is_temporary(table) else catalog.find(table)
        is_stored = name and db.binds(source)
        db.cursor.begin()
        if name and self.server and self.server["snapshot"]:
            Postgres(db, name.catalog).run(f"SET TRANSACTION SNAPSHOT {literal(self.server['snapshot'])}")
        if not is_stored:
            difference = "is TEMP or uncommitted, or reads something that is"
        elif self.server and self.server["has_written"]:
            difference = "is on a server where this transaction has uncommitted changes"
        elif not self._has_same_columns(db, source):
            difference = "has uncommitted changes to its columns, or reads something TEMP"
        elif self.digest is None or self.digest == (ours := _digest(db, source)):
            return False
        elif writer and self._varies(db, table, ours):
            return True
        else:
            difference = (
                "gives other connections other rows: it has uncommitted changes, reads something TEMP, depends on a "
                "setting of this session, or changed as the call began"
            )
        if writer:
            raise ArhError(
                f"{table} {difference}. {writer} commits on its own, so it takes only stored, committed "
                "tables and views. Store and commit it first, or use sanitized(…), which writes nothing."
            )
        return True

    def check_beside(self, db: Database, tables: Sequence[str]) -> None:
        """Refuse unless `db` sees the call's other `tables` as the caller does. Their rows are never handed over."""
        unseen = [table for table in tables if self._is_temporary(table)]
        for table, digest in self.beside:
            if digest != _digest(db, f"FROM {table}") and not self._varies(db, table, _digest(db, f"FROM {table}")):
                catalog = Catalog(db)
                unseen.append(catalog.label(catalog.require(table)))
        if unseen:
            raise ArhError(
                f"{unseen[0]} is TEMP, has uncommitted changes, or reads something that does. The tables beside the "
                "source are read on another connection: store and commit it first."
            )

    def _is_temporary(self, table: str) -> bool:
        *qualifiers, name = map(fold, name_parts(table))
        return name in map(fold, self.temporary) and set(qualifiers) <= _TEMP_QUALIFIERS

    def _has_same_columns(self, db: Database, source: str) -> bool:
        if self.columns == _UNDESCRIBED:
            return True
        columns = [list(column) for column in db.describe(source)]
        if columns != self.columns:
            return False
        has_text = any(collation is not None for collation in self.collations)
        return not has_text or db.value(step("api/collations", source=source)) == self.collations

    def _varies(self, db: Database, table: str, digest: str | None) -> bool:
        """Whether it is a view that gives other rows at each reading, as one with now() or random() does."""
        catalog = Catalog(db)
        if catalog.kind(catalog.require(table)) != "VIEW":
            return False
        with db.sibling() as other:
            self.copy_session_to(other)
            return _digest(other, select_all(table)) != digest


def _digest(db: Database, source: str) -> str | None:
    """None if the rows cannot be read here. The caller has read its own, so they are other rows."""
    try:
        return str(db.value(step("api/digest", source=source)))
    except (duckdb.ConversionException, duckdb.InvalidInputException, duckdb.OutOfRangeException):
        db.cursor.rollback()
        db.cursor.begin()
        return None
