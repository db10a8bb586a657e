"""What every layout provides."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from arh_duckdb.engine.base import Engine
from arh_duckdb.engine.database import Database
from arh_duckdb.engine.sql import commas, literal, step
from arh_duckdb.engine.table import Column, Table
from arh_duckdb.layouts.marks import Marks
from arh_duckdb.layouts.vocabulary import Vocabulary
from arh_duckdb.model.rules import SPACES

SAMPLE_ROWS = 50_000


@dataclass(frozen=True)
class Changes:
    """Edits to apply, as scratch tables."""

    db: Engine
    items: str
    """`value`, `occurrences`, `item` and `code`."""
    edits: str
    """`row`, `basket`, `key`, `code` and `added`."""
    recomputed: Collection[Column] = ()
    """Columns that are worked out afterwards, so that a new row needs no value for them."""
    moves: str | None = None
    """If each added item is a line of another basket: `code`, `giver`, `giver_row`, `taker` and `taker_row`."""
    carried: Collection[Column] = ()
    """The columns that such a line takes along."""
    has_additions: bool = False


@dataclass(frozen=True)
class Layout(ABC):
    """How one table holds its baskets. It writes the SQL that reads them, and that applies edits to them."""

    name: ClassVar[str]
    item_is_column: ClassVar[bool] = False
    one_item_a_column: ClassVar[bool] = False
    """Whether the items of a column exclude each other, so that a removed one leaves a hole to fill."""

    table: Table
    key: tuple[Column, ...]
    """What identifies a basket. Where a basket is a row, it may be empty."""
    item_columns: tuple[Column, ...]
    vocabulary: Vocabulary = dataclasses.field(default=Vocabulary(), kw_only=True, compare=False)

    @abstractmethod
    def pairs(self) -> str:
        """A query of `basket`, `row`, `tag` and `value`: a row for each time that a basket holds a value."""

    @abstractmethod
    def applied(self, changes: Changes) -> str:
        """A query of `row` and the table's columns, with the edits made. It may come in any order."""

    def edited(self, changes: Changes) -> Table:
        return self.table.with_rows(self.applied(changes))

    def tallies(self) -> str:
        """A query of each `value` and its `occurrences`."""
        return step("read/value_counts", pairs=self.pairs())

    def baskets(self, db: Database, items: str, part: str, *, to_edit: bool) -> str:
        """A query of the `codes` of the baskets in a `part`, and `to_edit` them, their first `row` and `tag`.

        Integer baskets whose rows lie together need no grouping, and come as pairs of `basket` and `code`.
        """
        fragments = {"pairs": self.pairs(), "items": items, "part": part}
        if self.has_integer_baskets(db) and db.value(step("read/lie_together", pairs=self.pairs())):
            return step("read/coded_pairs", identity="row, tag" if to_edit else "", **fragments)
        return step("read/baskets", identity=f"min(row) AS row, {self.tag} AS tag" if to_edit else "", **fragments)

    def has_integer_baskets(self, db: Database) -> bool:
        [(name, type_)] = db.describe(f"SELECT {self.basket} FROM {self.table.sql}")
        return Column(name, type_, "").is_integer and "HUGE" not in type_

    def basket_words(self, marks: Marks) -> str:
        """A query of each basket's words. It may leave out those without a mark if `basket_count` has its own way."""
        return marks.of_baskets(self.pairs(), unmarked=True, integers=self.item_columns[0].is_integer)

    def basket_count(self, marks: Marks) -> str:
        """A query of the number of baskets that hold an item, within `sql/recount/rule_support.sql`."""
        return "SELECT sum(baskets) FROM kinds"

    def fitted(self, db: Database) -> Self:
        """Learn from the data what the reading needs, and refuse a table that has no safe one."""
        return self

    def check_additions(self, db: Database, recomputed: Collection[Column]) -> None:  # noqa: B027
        """Refuse if items cannot be added to this table."""

    def carried(self, db: Engine, recomputed: Collection[Column], kept: Collection[Column]) -> list[Column]:
        """The columns whose values go along with a line that moves, such as its quantity and price."""
        return []

    def lines(self, db: Engine, carried: Collection[Column]) -> str:
        """The `pairs` as `basket`, `value` and `carried`, which is a hash of what the line has in those columns."""
        return f"SELECT basket, value, 1 AS carried FROM ({self.pairs()})"

    def spelling(self, value: str) -> str:
        """The item that a value stands for, or NULL if none."""
        is_json = self.item_columns[0].type.startswith("JSON")
        return trimmed(f"({value} ->> '$')" if is_json else f"{value}::VARCHAR")

    def item(self, value: str) -> str:
        """The same under the name that the owner knows it by. It runs in the local DuckDB."""
        return self.vocabulary.name_of(self.spelling(value))

    def field(self, value: str) -> str:
        """Which of the item columns a value is from, counted from 1."""
        return "1"

    @property
    def basket(self) -> str:
        """What the rows of one basket have in common."""
        return "row"

    @property
    def key_sql(self) -> str:
        """What the audit calls a basket: its key or, without one, its row's number."""
        refs = {c.ref: f"trim({c.ref})" if self.table.from_text else c.ref for c in self.key} or {"": "row + 1"}
        if len(refs) == 1:
            return refs.popitem()[1]
        return f"struct_pack({commas(f'key{n} := {ref}' for n, ref in enumerate(refs.values(), 1))})"

    @property
    def tag(self) -> str:
        """An aggregate over a basket's pairs that tells it from others, whatever the order of rows."""
        return "min(tag)"

    @property
    def tag_is_key(self) -> bool:
        """Whether that is the key itself, which fits a BIGINT."""
        return False

    @property
    def row_tag(self) -> str:
        """A hash of the columns that a view is sure to give alike each time."""
        steady = [column for column in self.other_columns if not column.is_nested and not column.is_float]
        return f"hash({commas(column.ref for column in self.key or steady) or 0})"

    @property
    def other_columns(self) -> list[Column]:
        taken = {*self.key, *self.item_columns}
        return [column for column in self.table.columns if column not in taken]

    @property
    def first_row_columns(self) -> list[Column]:
        """The other columns that describe a basket, and are filled on its first row only."""
        return []

    @property
    def moving_columns(self) -> list[Column]:
        """The other columns whose values an edit may move to another cell of their basket."""
        return self.first_row_columns

    @property
    def filled_down(self) -> Table:
        """The table with the `first_row_columns` filled on every row of their basket."""
        return self.table

    def rows_without_key(self, db: Engine) -> int:
        keys = (f"nullif(trim({c.ref}), '')" if self.table.from_text else c.ref for c in self.key)
        lacks_key = " OR ".join(f"{key} IS NULL" for key in keys)
        return int(db.value(f"SELECT count(*) FROM {self.table.sql} WHERE {lacks_key}"))

    def placed_pairs(self) -> str:
        """The `pairs` with `place`, which orders those of one basket."""
        return f"SELECT *, row AS place FROM ({self.pairs()})"

    def arrivals(self, changes: Changes) -> str | None:
        """A query of the added items and where they go, if any."""
        if not changes.has_additions:
            return None
        arrivals = step(
            "apply/arrivals",
            sample_rows=SAMPLE_ROWS,
            pairs=self.placed_pairs(),
            table=self.table.sql,
            items=changes.items,
            usual_values=step("apply/usual_values", items=changes.items),
            edits=changes.edits,
        )
        if not changes.moves:
            return arrivals
        return step(
            "moves/arrivals", arrivals=arrivals, pairs=self.placed_pairs(), items=changes.items, moves=changes.moves
        )

    @property
    def arguments(self) -> dict[str, object]:
        """The named arguments that give this reading."""
        items: dict[str, object] = {"item_column": self.item_columns[0].name}
        if self.item_is_column:
            items = {"exclude": [column.name for column in self.other_columns if not column.in_basket_table]}
        if basket_key := [column.basket_key for column in self.key if column.basket_key]:
            items["basket_key"] = basket_key
        return {"layout": self.name, "id_column": [column.name for column in self.key], **items}

    def on(self, table: Table) -> Self:
        """The same reading of another table with these columns, such as the copy."""
        by_name = {column.name: column for column in table.columns}
        key = tuple(by_name[column.name] for column in self.key)
        items = tuple(by_name[column.name] for column in self.item_columns)
        return replace(self, table=replace(table, from_text=self.table.from_text), key=key, item_columns=items)

    def __str__(self) -> str:
        key = f"baskets by {names(self.key)}, " if self.key else ""
        return f"layout {self.name}, {key}items in {names(self.item_columns)}"


def names(columns: Sequence[Column]) -> str:
    more = f" and {len(columns) - 20} more" if len(columns) > 20 else ""
    return commas(column.name for column in columns[:20]) + more


def trimmed(text: str) -> str:
    """`text` without spaces at its ends, or NULL if that leaves nothing. `trim` takes four times as long for this."""
    return f"nullif(regexp_replace({text}, {literal(f'^[{SPACES}]+|[{SPACES}]+$')}, '', 'g'), '')"


def exact(value: str, type_: str = "VARCHAR") -> str:
    """`value`, compared byte by byte whatever its column's collation."""
    return f'({value} COLLATE "binary")' if type_ == "VARCHAR" else value


def filled(column: Column) -> str:
    """The column's value, or NULL if it is empty text."""
    return f"nullif({column.ref}, '')" if column.type == "VARCHAR" else column.ref


def hashed(column: Column) -> str:
    """A number that tells the column's values apart. DuckDB's own hash is the same for the 128-bit 0 and -1."""
    may_have_128_bits = "HUGEINT" in column.type or "DECIMAL" in column.type
    return f"hash({column.ref}::VARCHAR)" if may_have_128_bits else f"hash({column.ref})"


def hash_of(values: Iterable[str]) -> str:
    """A number that tells these values together from others."""
    return f"hash({commas(['1', *values])})"


def aggregated(db: Engine, table: Table, aggregates: Sequence[str]) -> tuple[Any, ...]:
    """The value of each aggregate over the whole table."""
    return db.rows(f"SELECT {commas(aggregates)} FROM {table.sql}")[0] if aggregates else ()


def constant_columns(db: Engine, table: Table, columns: Sequence[Column], group: str) -> list[Column]:
    """The columns that have one value in each group."""
    if not columns:
        return []
    constant = commas(f"min({hashed(column)}) = max({hashed(column)})" for column in columns)
    answers = db.rows(step("read/constant_columns", constant=constant, table=table.sql, group=group))[0]
    return [column for column, answer in zip(columns, answers, strict=True) if answer]
