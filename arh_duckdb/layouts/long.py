"""A row for each item of a basket."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Self

from arh_duckdb.engine.base import Engine
from arh_duckdb.engine.bitmap import is_outside
from arh_duckdb.engine.sql import commas, step
from arh_duckdb.engine.table import Column, Table
from arh_duckdb.layouts.base import SAMPLE_ROWS, Changes, Layout, constant_columns, exact, hash_of, names
from arh_duckdb.layouts.column_names import without
from arh_duckdb.layouts.first_rows import FirstRowFields
from arh_duckdb.layouts.line_columns import line_columns
from arh_duckdb.layouts.row_order import find_row_order
from arh_duckdb.model.errors import ArhError


@dataclass(frozen=True)
class Long(Layout):
    name = "long"

    first_rows: FirstRowFields | None = field(default=None, compare=False)
    """Set by `fitted`. A part or a copy of the table shares its source's."""

    @property
    def _value(self) -> str:
        return exact(self.item_columns[0].ref, self.item_columns[0].type)

    @property
    def basket(self) -> str:
        return self.key_sql

    @property
    def tag_is_key(self) -> bool:
        return len(self.key) == 1 and self.key[0].is_integer and not self.key[0].type.endswith(("UBIGINT", "HUGEINT"))

    def _tag_of(self, basket: str) -> str:
        return basket if self.tag_is_key else f"hash({basket})"

    @property
    def tag(self) -> str:
        return self._tag_of("basket")

    def pairs(self) -> str:
        tag = self._tag_of(self.basket)
        return f"SELECT {self.basket} AS basket, row, {tag} AS tag, {self._value} AS value FROM {self.table.sql}"

    def fitted(self, db: Engine) -> Self:
        if rows := self.rows_without_key(db):
            raise ArhError(
                f"{self.table.label} has {rows:,} {'row' if rows == 1 else 'rows'} with a NULL or empty basket key "
                f"({names(self.key)}). Fill in the key, or leave those rows out."
            )
        return replace(self, first_rows=FirstRowFields(db, self))

    @property
    def first_row_columns(self) -> list[Column]:
        return self.first_rows.columns(self.table) if self.first_rows else []

    @property
    def filled_down(self) -> Table:
        return self.first_rows.filled_down(self) if self.first_rows else self.table

    def _fragments(self, changes: Changes) -> dict[str, str]:
        fragments = {"table": self.table.sql, "items": changes.items, "edits": changes.edits}
        return fragments | {"basket": self.basket, "value": self._value}

    def edited(self, changes: Changes) -> Table:
        if changes.has_additions or self.first_row_columns or not self.table.is_scan:
            return super().edited(changes)
        fragments = self._fragments(changes)
        lost = step("apply/long", **fragments | {"table": f"({step('apply/rows_at_stake', **fragments)})"}, side="SEMI")
        return self.table.where(is_outside(changes.db, lost))

    def applied(self, changes: Changes) -> str:
        rows = step("apply/long", side="ANTI", **self._fragments(changes))
        if changes.has_additions:
            rows = f"({rows}) UNION ALL ({self._new_rows(changes)})"
        return self.first_rows.moved(self, rows, changes.edits) if self.first_rows else rows

    def _new_rows(self, changes: Changes) -> str:
        """A query of the added rows, each where the table's order puts it, or else where its item usually stands."""
        rows = self._moved_rows(changes) if changes.moves else self._made_up_rows(changes)
        unknown = {*changes.recomputed, *self.first_row_columns} - set(changes.carried)
        known = [column for column in self.table.columns if column not in unknown]
        order = find_row_order(changes.db, self.table, known, self.basket, self._value)
        return order.placed(self.table, rows) if order else rows

    def _moved_rows(self, changes: Changes) -> str:
        rows = step("moves/rows_needed", sample_rows=SAMPLE_ROWS, **self._fragments(changes))
        needed = self.table.with_rows(rows).stored(changes.db, "needed")
        arrivals = replace(self, table=needed).arrivals(changes)
        of_line = {*self.item_columns, *changes.carried}
        values = {column: f"{'line' if column in of_line else 'beside'}.{column.ref}" for column in self.table.columns}
        return step("moves/new_rows", arrivals=arrivals, table=needed.sql, columns=self._later_row(values))

    def _made_up_rows(self, changes: Changes) -> str:
        item = self.item_columns[0]
        return step(
            "apply/new_rows",
            arrivals=self.arrivals(changes),
            columns=self._new_row(changes.db, changes.recomputed),
            item_value=exact(f"of_item.{item.ref}", item.type),
            **self._fragments(changes),
        )

    def _later_row(self, values: dict[Column, str]) -> str:
        """SQL for a row with these values, except that it leaves the `first_row_columns` blank."""
        blanks = self.first_rows.blanks if self.first_rows else {}
        return commas(f"{blanks.get(column.name, value)} AS {column.ref}" for column, value in values.items())

    def carried(self, db: Engine, recomputed: Collection[Column], kept: Collection[Column]) -> list[Column]:
        return line_columns(db, self, recomputed, kept)

    def lines(self, db: Engine, carried: Collection[Column]) -> str:
        own = hash_of(column.ref for column in carried)
        return f"SELECT {self.basket} AS basket, {self._value} AS value, {own} AS carried FROM {self.table.sql}"

    def check_additions(self, db: Engine, recomputed: Collection[Column]) -> None:
        self._new_row(db, recomputed)

    def _new_row(self, db: Engine, recomputed: Collection[Column]) -> str:
        """A new row takes each column from its basket or its item, whichever decides it in the whole source."""
        others = without(self.other_columns, [*recomputed, *self.first_row_columns])
        of_basket = constant_columns(db, self.table, others, self.basket)
        others = [column for column in others if column not in of_basket]
        of_item = [*self.item_columns, *constant_columns(db, self.table, others, self._value)]
        if unknown := [column for column in others if column not in of_item]:
            raise ArhError(
                f"This algorithm adds rows, and a new row has no right value for {names(unknown)}: neither the "
                "basket nor the item decides it. Name it in drop, or choose an algorithm that only removes items."
            )
        values = {
            column: f"{'of_item' if column in of_item else 'of_basket'}.{column.ref}" for column in self.table.columns
        }
        return self._later_row(values)
