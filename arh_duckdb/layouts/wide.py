"""A row for each basket, with its items side by side in columns such as `Item1 … ItemN`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

from arh_duckdb.engine.base import Engine
from arh_duckdb.engine.database import Database
from arh_duckdb.engine.sql import commas, literal, step
from arh_duckdb.engine.table import Column, Table
from arh_duckdb.layouts.base import Changes, aggregated, exact, names, trimmed
from arh_duckdb.layouts.lists import Lists
from arh_duckdb.layouts.wide_cells import MISSING, Cells, numbered_series
from arh_duckdb.model.errors import ArhError

MOST_COLUMNS = 1000
_NO_ENTRIES = "NULL::STRUCT(place DOUBLE, element VARCHAR)[]"


def _text(column: Column) -> str:
    return exact(f"{column.ref}::VARCHAR")


def _texts(columns: Sequence[Column]) -> str:
    return f"[{commas(map(_text, columns))}]"


def _plain(text: str) -> str:
    """As `wide_cells.plain`, but NULL if that is empty."""
    return f"regexp_replace({trimmed(text)}, '^(-?\\d+)\\.0$', '\\1')"


@dataclass(frozen=True)
class Wide(Lists):
    """The columns may differ in type, so a value is a cell's text."""

    name = "wide"

    padding: tuple[str, ...] = MISSING
    """The texts that fill a short row, and are no item."""
    parallel: tuple[tuple[str, ...], ...] = ()
    """The names of each series of other columns, such as `Qty1 … QtyN`, whose cells move with the items."""

    def fitted(self, db: Database) -> Self:
        if len(self.item_columns) > MOST_COLUMNS:
            raise ArhError(
                f"{self.table.label} has {len(self.item_columns):,} columns of items, and the layout wide takes "
                f"{MOST_COLUMNS:,}. Give a table with a list in each row, or with a row for each item."
            )
        items = Cells.of(db, self.table, self.item_columns)
        parallel = tuple(
            tuple(column.name for column in series)
            for series in numbered_series(self.other_columns).values()
            if len(series) == len(self.item_columns) > 1 and Cells.of(db, self.table, series).run_beside(items)
        )
        return replace(self, padding=items.padding, parallel=parallel)

    @property
    def parallel_series(self) -> list[list[Column]]:
        by_name = {column.name: column for column in self.table.columns}
        return [[by_name[name] for name in series] for series in self.parallel]

    @property
    def moving_columns(self) -> list[Column]:
        return [column for series in self.parallel_series for column in series]

    @property
    def elements(self) -> str:
        return _texts(self.item_columns)

    def value(self, element: str) -> str:
        return exact(element)

    def spelling(self, value: str) -> str:
        text = _plain(value)
        return f"CASE WHEN {text} NOT IN ({commas(map(literal, self.padding))}) THEN {text} END"

    @property
    def arguments(self) -> dict[str, object]:
        key = [column.name for column in self.key]
        return {"layout": self.name, "id_column": key, "exclude": [column.name for column in self.other_columns]}

    def applied(self, changes: Changes) -> str:
        """An edited row closes its gap, and is padded as it was or as the other rows are."""
        rows = self._with_entries(changes)
        edited = replace(self.table, sql=f"(FROM ({rows}) WHERE entries IS NOT NULL)")
        self._check_room(changes, edited)
        items = Cells.of(changes.db, self.table, self.item_columns)
        arriving = {column: f"entries[{n}].element" for n, column in enumerate(self.item_columns, 1)}
        cells = self._cells(changes, edited, arriving, items)
        for number, series in enumerate(self.parallel_series, 1):
            arriving = {
                column: _parallel_text(changes, number, f"entries[{n}].place") for n, column in enumerate(series, 1)
            }
            cells += self._cells(changes, edited, arriving, items)
        return self.table.with_rows(f"SELECT * REPLACE ({commas(cells)}) FROM ({rows})").sql

    def room(self, items: str) -> str:
        return step("moves/wide_room", pairs=self.pairs(), items=items, columns=len(self.item_columns))

    def carried(self, db: Engine, recomputed: Collection[Column], kept: Collection[Column]) -> list[Column]:
        return self.moving_columns

    def beside_element(self, db: Engine, carried: Collection[Column]) -> list[str]:
        """A number may be written another way in another column."""
        cells = (_plain(f"{_texts(series)}[place]") for series in self.parallel_series)
        return [f"coalesce(TRY_CAST({cell} AS DOUBLE)::VARCHAR, {cell})" for cell in cells]

    def _with_entries(self, changes: Changes) -> str:
        """A query of the table's rows as in `sql/apply/wide_rows.sql`."""
        element = self.value("entry.element")
        entries = step("apply/wide_entries", elements=self.elements, value=element, spelling=self.spelling(element))
        unedited = f"(SELECT *, {_NO_ENTRIES} AS entries FROM {self.table.sql})"
        rows = step(
            "apply/wide_rows",
            rows=self.with_edited(changes, unedited, "entries", entries),
            elements=self.elements,
            spelling=self.spelling(self.value("element")),
            parallel=commas(map(_texts, self.parallel_series)),
        )
        if not changes.carried:
            return rows
        texts = commas(f"{_texts(series)}[giver_place]" for series in self.parallel_series)
        return step("moves/wide_rows", rows=rows, entries=self.beside_arrivals(changes, f"[{texts}]"))

    def _check_room(self, changes: Changes, edited: Table) -> None:
        if not changes.has_additions:
            return
        advice = "or leave out move." if changes.moves else "or choose an algorithm that only removes items."
        if self.moving_columns and not changes.moves:
            raise ArhError(
                f"This algorithm adds items, and a new one has no right value for {names(self.moving_columns)}. "
                f"Name those columns in drop, {advice}"
            )
        if aggregated(changes.db, edited, ["max(len(entries))"])[0] > len(self.item_columns):
            raise ArhError(
                f"This algorithm adds an item to a row of {self.table.label} that has no free column. "
                f"Use a table with a list in each row, {advice}"
            )

    def _cells(self, changes: Changes, edited: Table, arriving: dict[Column, str], items: Cells) -> list[str]:
        """SQL for each column of a series after the edits, given SQL for the text that is `arriving` in each."""
        series = list(arriving)
        sample = Cells.of(changes.db, self.table, series)
        paddings = [sample.usual_padding(place, items) for place in range(len(series))]
        self._check_types(changes, edited, arriving)
        return [
            step(
                "apply/wide_cell",
                place=place + 1,
                cell=column.ref,
                moved=_styled(arriving[column], column, sample.decimal_point(place)),
                padding=_padding(series, place, paddings),
            )
            + f" AS {column.ref}"
            for place, column in enumerate(series)
        ]

    def _check_types(self, changes: Changes, edited: Table, arriving: dict[Column, str]) -> None:
        """Refuse if a value would change on its way to a column of another type."""
        if len({column.type for column in arriving}) == 1:
            return
        changed = [
            f"bool_or({_plain(f'TRY_CAST({text} AS {column.type})::VARCHAR')} IS DISTINCT FROM {_plain(text)})"
            for column, text in arriving.items()
        ]
        if unfit := [c for c, fails in zip(arriving, aggregated(changes.db, edited, changed), strict=True) if fails]:
            raise ArhError(
                f"An edited row closes its gap, but the type of {names(unfit)} cannot hold the value that moves there. "
                f"Cast all of {names(list(arriving))} to VARCHAR."
            )


def _parallel_text(changes: Changes, series: int, place: str) -> str:
    """SQL for a parallel series' text for the entry from a `place`. A moved item's place is no whole number."""
    own = f"parallel[{series}][{place}::INTEGER]"
    return f"CASE WHEN {place} % 1 = 0 THEN {own} ELSE landed[{place}][{series}] END" if changes.carried else own


def _padding(series: Sequence[Column], place: int, paddings: Sequence[Sequence[str | None]]) -> str:
    """SQL for a cell that has become free: its row's own padding, or else that of its column or a later one."""
    column = series[place]
    alike = [later for later in range(place, len(series)) if series[later].type == column.type]
    usual = next((text for later in alike for text in paddings[later]), None)
    value = f"CAST({'NULL' if usual is None else literal(usual)} AS {column.type})"
    return f"CASE WHEN padded[{alike[-1] + 1}] THEN {series[alike[-1]].ref} ELSE {value} END"


def _styled(text: str, column: Column, decimal_point: bool | None) -> str:
    """SQL for `text` as a value of the column, with the leading spaces of the cell that it replaces."""
    if column.type != "VARCHAR":
        return f"CAST({text} AS {column.type})"
    text = f"ltrim(decode(encode({text})), ' ')"  # by way of bytes, so that the column keeps its collation
    if decimal_point is not None:
        text = f"regexp_replace({text}, '^(-?\\d+)(\\.0)?$', '\\1{'.0' if decimal_point else ''}')"
    return f"coalesce(regexp_extract({column.ref}, '^ *'), '') || {text}"
