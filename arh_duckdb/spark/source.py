"""The Spark table that a call works on, and its items."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from pyspark.sql import DataFrame

from arh_duckdb.engine.sql import step
from arh_duckdb.engine.table import Column, Table
from arh_duckdb.errors import ArhError
from arh_duckdb.layouts.base import Layout
from arh_duckdb.layouts.detect import LAYOUTS, choose_layout
from arh_duckdb.layouts.lists import Lists
from arh_duckdb.layouts.long import Long
from arh_duckdb.sanitize.items import Items
from arh_duckdb.sanitize.source import Source
from arh_duckdb.settings import Reading
from arh_duckdb.spark.catalog import SparkCatalog
from arh_duckdb.spark.cluster import Cluster
from arh_duckdb.spark.frames import by_place, numbered, shape_of
from arh_duckdb.spark.limits import MAX_VALUES, ON_DUCKDB


@dataclass(frozen=True, kw_only=True)
class SparkSource(Source):
    """`db` is the driver's, and `table` has the source's columns there, without rows."""

    cluster: Cluster
    data: DataFrame

    @classmethod
    def of(cls, cluster: Cluster, table: Any, label: str = "frame") -> "SparkSource":
        name = None
        if isinstance(table, str):
            catalog = SparkCatalog(cluster)
            table, name, label = catalog.read(table), catalog.find(table), table
        if not isinstance(table, DataFrame) or table.isStreaming:
            raise ArhError(
                f"Cannot read a {type(table).__name__} as a table. Give a table's name or a batch DataFrame."
            )
        return cls(cluster.local(), shape_of(cluster, table, label), name, cluster=cluster, data=table)

    def items(self, settings: Reading, dropped: Sequence[Column] = ()) -> "SparkItems":
        return SparkItems(self.cluster, self.frozen(settings, dropped), settings.ignore_case)

    def frozen(self, settings: Reading, dropped: Sequence[Column]) -> Layout:
        """The source is read once: it may give other rows the next time."""
        layout = self.layout(settings, dropped)
        kept = by_place(self.data).select(*(column.ref for column in layout.table.columns))
        layout = layout.on(replace(layout.table, sql=self.cluster.freeze("source", numbered(kept))))
        return layout.fitted(self.cluster) if isinstance(layout, Long) else layout

    def _layout(self, settings: Reading, dropped: Sequence[Column]) -> Layout:
        kind = LAYOUTS.get((settings.layout or "").lower())
        if not (kind and kind.item_is_column):
            kind = type(layout := choose_layout(self.db, self.table, settings, dropped))
        if kind not in (Long, Lists):
            what = "A list in text" if kind.name == "list" else f"The layout {kind.name}"
            raise ArhError(f"{what} does not work on Spark. Give a row per item or an ARRAY per basket, {ON_DUCKDB}.")
        item = layout.item_columns[0].element if kind is Lists else layout.item_columns[0]
        # An item's value goes to the driver and back, and must come back the same.
        is_plain = item.is_number or item.type in ("VARCHAR", "BOOLEAN", "DATE")
        for column in [key for key in layout.key if key.is_nested] + [item] * (not is_plain):
            type_ = by_place(self.data).schema[column.ref].dataType.simpleString()
            raise ArhError(
                f"{column.name} is of type {type_}, which cannot be a key or hold items on Spark. "
                "Cast it to a number, or to text without a collation."
            )
        return layout


class SparkItems(Items):
    """The executors count the values. The driver names and codes them, so an item is what it is in DuckDB."""

    def __init__(self, cluster: Cluster, layout: Layout, ignore_case: bool | None) -> None:
        self.cluster = cluster
        super().__init__(cluster.local(), layout, ignore_case)

    def _tallies(self) -> str:
        tallies = self.cluster.frame(super()._tallies()).limit(MAX_VALUES + 1).toArrow()
        if len(tallies) > MAX_VALUES:
            raise ArhError(
                f"{self.layout.item_columns[0].name} has more than {MAX_VALUES:,} distinct values, which is too many "
                "for the driver. Check that item_column is right, or leave out the rarest."
            )
        return f"FROM {self.db.expose('tallies', tallies)}"

    @cached_property
    def shared(self) -> str:
        """The items' table, on the cluster."""
        return self.cluster.borrow(self.db, f"SELECT value, item, code FROM {self.table}")

    @cached_property
    def ranges(self) -> list[str]:
        """Spark makes its own partitions."""
        return ["true"]

    def scan(self, name: str, **fragments: object) -> list[tuple[Any, ...]]:
        return self.cluster.rows(step(name, pairs=self.layout.pairs(), items=self.shared, **fragments))

    def afresh(self, table: Table) -> "SparkItems":
        return SparkItems(self.cluster, self.layout.on(table), self.ignore_case)
