"""Baskets into Spark and back."""

import duckdb
import pyarrow as pa

THRESHOLDS = {"min_support": 0.1, "min_confidence": 0.5}


def frame(spark, rows):
    return spark.createDataFrame(pa.Table.from_pylist(rows))


def long_rows(baskets):
    return [{"tid": tid, "item": item} for tid, basket in enumerate(baskets) for item in sorted(basket)]


def baskets_in(rows):
    """By `tid`, from rows of `item` or of `items`."""
    found = {}
    for row in rows:
        found.setdefault(row["tid"], set()).update(row["items"] or () if "items" in row else [row["item"]])
    return [frozenset(found[tid]) for tid in sorted(found)]


def rows_of(table):
    return table.toArrow().to_pylist()


def tables_in(spark, schema=None):
    return {row.tableName for row in spark.sql(f"SHOW TABLES IN {schema or spark.catalog.currentDatabase()}").collect()}


def rules_in(rows, kind=None):
    return {(frozenset(row["lhs"]), frozenset(row["rhs"])) for row in rows if row.get("kind") == kind}


def on_duckdb(function, rows, *arguments, **settings):
    return function(duckdb.connect(), pa.Table.from_pylist(rows), *arguments, **settings)
