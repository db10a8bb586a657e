"""The Python functions. The named arguments of each function are the fields of its class in `settings`."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import duckdb
import pyarrow as pa
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from arh_duckdb.api import functions, inputs, relations
from arh_duckdb.api.arguments import on_rules, on_table
from arh_duckdb.api.caller import PLACE, Caller, describing_query
from arh_duckdb.api.functions import Call, Function
from arh_duckdb.api.macros import register as register
from arh_duckdb.backends.duckdb.joined import tables_beside
from arh_duckdb.backends.duckdb.source import Source
from arh_duckdb.engine import frames, rule_tables
from arh_duckdb.engine.catalog import Catalog, select_all
from arh_duckdb.engine.database import Database
from arh_duckdb.engine.sql import commas, step
from arh_duckdb.model.errors import ArhError
from arh_duckdb.model.rules import RuleSet
from arh_duckdb.model.settings import (
    CompareOptions,
    ExposureOptions,
    FilterOptions,
    HideOptions,
    ItemsetOptions,
    ReadOptions,
    SanitizeOptions,
    SuggestOptions,
    VerifyOptions,
)
from arh_duckdb.model.summary import Summary

TableLike = Any
"""The name of a table or view, a file's path, a relation, an Arrow table, or a pandas or Polars frame."""
RulesLike = Any
"""One rule or several as text, or any `TableLike` with `lhs` and `rhs`."""

Con = DuckDBPyConnection


@on_rules(HideOptions)
def hide_rules(con: Con, table: TableLike, rules: RulesLike, settings: HideOptions) -> Summary:
    """Write a copy of `table` in which `rules` cannot be mined, and a view of the side effects.

    It commits on its own, so it refuses TEMP and uncommitted tables.
    """
    with _opened(functions.HIDE_RULES, con, table, rules, settings) as call:
        if settings.replace or settings.append:
            given = [one for one in (table, rules) if isinstance(one, DuckDBPyRelation)]
            under = [name for relation in given for name in relations.tables_under(Database(con), relation)]
            call = replace(call, also_read=under)
        return Summary(**functions.HIDE_RULES.run(call).to_pylist()[0])


@on_rules(SanitizeOptions)
def sanitized(con: Con, table: TableLike, rules: RulesLike, settings: SanitizeOptions) -> DuckDBPyRelation:
    """The rows of `table` with `rules` hidden, for a single release. It writes nothing."""
    with _opened(functions.SANITIZED, con, table, rules, settings) as call:
        copy = functions.sanitized_table(call)
        rows = call.source.db.arrow(copy.portable_query)
    return con.from_arrow(rows).select(commas(c.restored(c.ref) for c in copy.columns))


@on_rules(CompareOptions)
def compare_algorithms(con: Con, table: TableLike, rules: RulesLike, settings: CompareOptions) -> DuckDBPyRelation:
    """Each algorithm's summary or `error`, the least damage first. It writes nothing."""
    return con.from_arrow(_call(functions.COMPARE_ALGORITHMS, con, table, rules, settings))


@on_table(SuggestOptions)
def suggest_rules(con: Con, table: TableLike, settings: SuggestOptions) -> DuckDBPyRelation:
    """Candidates for hiding: significant rules that are strong and overlap little."""
    return con.from_arrow(_call(functions.SUGGEST_RULES, con, table, None, settings))


@on_table(FilterOptions)
def mine_rules(con: Con, table: TableLike, settings: FilterOptions) -> DuckDBPyRelation:
    """Every rule at or above the thresholds."""
    return con.from_arrow(_call(functions.MINE_RULES, con, table, None, settings))


@on_table(ItemsetOptions)
def mine_itemsets(con: Con, table: TableLike, settings: ItemsetOptions) -> DuckDBPyRelation:
    """Every itemset at or above `min_support`."""
    return con.from_arrow(_call(functions.MINE_ITEMSETS, con, table, None, settings))


@on_rules(VerifyOptions)
def verify_rules(con: Con, table: TableLike, rules: RulesLike, settings: VerifyOptions) -> DuckDBPyRelation:
    """Each rule's count, support and confidence in `table`, and whether it is hidden."""
    return con.from_arrow(_call(functions.VERIFY_RULES, con, table, rules, settings))


@on_rules(ExposureOptions)
def rule_exposure(con: Con, table: TableLike, rules: RulesLike, settings: ExposureOptions) -> DuckDBPyRelation:
    """Each rule as a receiver finds it: in the whole of `table`, in each part, and in each other grouping."""
    return con.from_arrow(_call(functions.RULE_EXPOSURE, con, table, rules, settings))


@on_table(ReadOptions)
def item_affinity(con: Con, table: TableLike, settings: ReadOptions) -> DuckDBPyRelation:
    """The Jaccard similarity of each two items that occur together."""
    return con.from_arrow(_call(functions.ITEM_AFFINITY, con, table, None, settings))


def _call(function: Function, con: Con, table: TableLike, rules: RulesLike, settings: ReadOptions) -> pa.Table:
    with _opened(function, con, table, rules, settings) as call:
        return function.run(call)


@contextmanager
def _opened(function: Function, con: Con, table: TableLike, rules: RulesLike, settings: ReadOptions) -> Iterator[Call]:
    """The call, in a transaction on a cursor of our own. Closing that cursor undoes whatever was not committed."""
    theirs = Database(con)
    with con.cursor() as cursor:
        db = Database(cursor)
        db.use(*theirs.value(f"SELECT {PLACE}"))
        rule_set = _read_rules(theirs, db, rules)
        location = inputs.locate(theirs, table) if isinstance(table, str | os.PathLike) else None
        name = location if isinstance(location, str) else None
        catalog = Catalog(db)
        in_transaction = theirs.in_transaction
        is_seen_by_both = name and not in_transaction and catalog.find(name)
        if name and not (is_seen_by_both or inputs.is_table(theirs, name)):
            Catalog(theirs).require(name)  # its error names the nearest table
        description = describing_query(catalog, name, tables_beside(vars(settings)), in_transaction=in_transaction)
        caller = Caller(**json.loads(theirs.value(description)))
        caller.copy_session_to(db)
        rows = None
        if name and caller.must_hand_over(catalog, name, writer=function.name if function.writes else None):
            rows = theirs.arrow(step("api/as_text", source=f"({select_all(name)})"))
        if not name:
            cursor.begin()
        if location:
            source, settings = inputs.open_source(catalog, location, settings, caller, rows)
        else:
            source = _frame(db, frames.exact(table, settings.id_column))
            settings = replace(settings, id_column=settings.id_column or frames.index_key(table, settings.layout))
        yield Call(inputs.joined(source, settings, caller), rule_set, settings, caller)


def _frame(db: Database, data: Any) -> Source:
    if isinstance(data, DuckDBPyRelation):
        return relations.as_source(db, data)
    try:
        return Source.frame(db, data)
    except (duckdb.InvalidInputException, TypeError):
        raise ArhError(
            f"Cannot read a {type(data).__name__} as a table. Give a table's name, a file's path, an Arrow table or a "
            "data frame."
        ) from None


def _read_rules(theirs: Database, db: Database, rules: RulesLike) -> RuleSet:
    if rules is not None and not isinstance(rules, str | os.PathLike | list | tuple | set | frozenset):
        return rule_tables.read(db, _frame(db, rules).table.query)
    location = inputs.locate_rules(theirs, rules)
    if isinstance(location, str) and not inputs.is_table(theirs, location):
        raise ArhError(f"{rules!r} is neither a table or file of rules nor a rule such as 'a, b => c'.")
    return inputs.rule_set(rules, location, theirs.value(inputs.rules_query(location)))
