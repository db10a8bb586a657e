"""Keeps an output from replacing a table that the call reads through a relation, or as further rules."""

from collections.abc import Iterable
from typing import Any, cast

from duckdb import DuckDBPyRelation

from arh_duckdb.engine.catalog import Catalog
from arh_duckdb.engine.database import Database
from arh_duckdb.sanitize.destination import Destination, Oversight
from arh_duckdb.sanitize.source import Source
from arh_duckdb.settings import Hiding


def tables_under(db: Database, *inputs: Any) -> list[str]:
    """The tables that those of `inputs` that are relations scan."""
    tables = []
    for relation in (one for one in inputs if isinstance(one, DuckDBPyRelation)):
        explained = cast(DuckDBPyRelation, relation.query("_arh_relation", "EXPLAIN (FORMAT json) FROM _arh_relation"))
        [(_, plan)] = explained.fetchall()
        tables += db.value("SELECT json_extract_string(?, '$..Table')", [plan])
    return tables


def spare_tables(source: Source, settings: Hiding, tables: Iterable[str]) -> None:
    """Refuse an output that is one of these tables or views, or that one of them reads."""
    catalog = Catalog(source.db)
    if names := list(filter(None, map(catalog.find, tables))):
        origin = source.name or catalog.place("_").beside(source.table.label)
        Destination.choose(catalog, origin, settings, Oversight()).check(names, temporary=())
