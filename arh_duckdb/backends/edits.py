"""Hands a plan's edits over to SQL."""

from collections.abc import Collection
from dataclasses import replace

from arh_duckdb.counting.items import Items
from arh_duckdb.engine import arrow
from arh_duckdb.engine.sql import step
from arh_duckdb.engine.table import Column
from arh_duckdb.layouts.base import Changes
from arh_duckdb.model.arrays import Ints
from arh_duckdb.model.edits import Edits, Moves


def stored_edits(
    items: Items, edits: Edits, rows: Ints, recomputed: Collection[Column] = (), keys: Ints | None = None
) -> Changes:
    """The edits in the local DuckDB.

    `rows` has the first row of each edit's basket. Its key is looked up there, unless `keys` has it.
    """
    db = items.db
    layout = items.layout
    columns = {"row": rows, "code": edits.item, "added": edits.added}
    if keys is None:
        planned = db.expose("planned", arrow.table(**columns))
        query = step("apply/edits", planned=planned, table=layout.table.sql, basket=layout.basket, key=layout.key_sql)
    else:
        planned = db.expose("planned", arrow.table(key=keys, **columns))
        query = step("apply/keyed_edits", planned=planned, key_type=layout.key[0].type)
    stored = db.store("edits", query)
    changes = Changes(db, items.as_spelled, stored, recomputed, has_additions=bool(edits.added.any()))
    if not isinstance(edits, Moves):
        return changes
    takers = rows[edits.added]
    pairs = arrow.table(code=edits.item[edits.added], giver_row=rows[~edits.added][: len(takers)], taker_row=takers)
    moves = db.store("moves", step("moves/moves", moves=db.expose("pairs", pairs), edits=stored))
    carried = [column for column in layout.table.columns if column.name in edits.carried]
    return replace(changes, moves=moves, carried=carried)
