"""Times each feature through Python, SQL and the command, on generated order lines.

The items are text, and the lines have a customer, a store, a day, a category, a quantity and a price. Python and SQL
read the table in memory. The command reads it from a Parquet file, and its time includes the start of Python.
"""

import logging
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import click
import duckdb

import arh_duckdb
from benchmarks.concealment import BASKET_LENGTH, DAYS, SECRETS, STORES, best_timings
from benchmarks.datasets import draw_rules, quest
from benchmarks.measure import sql_call
from benchmarks.speed import ARH, COMMANDS

THRESHOLDS = {"min_support": 0.005, "min_confidence": 0.3}


def build_sales(con, rows, seed):
    baskets = rows // BASKET_LENGTH
    quest(con, "lines", baskets, length=BASKET_LENGTH, seed=seed)
    con.execute(
        f"""
        CREATE TABLE sales AS
        SELECT tid AS order_id, 'product ' || item AS item, (hash(tid, 1) % {baskets * 2})::INTEGER AS customer,
            'store ' || hash(tid) % {STORES} AS store,
            DATE '2025-01-01' + (tid::BIGINT * {DAYS} // {baskets})::INTEGER AS day,
            'aisle' || item % 100 AS category, (1 + hash(tid, item) % 3)::INTEGER AS quantity,
            (1 + hash(item) % 900 / 100)::DECIMAL(9, 2) AS price
        FROM lines;
        DROP TABLE lines
        """
    )


def features(con):
    """By name: the function, its rules, and its other arguments."""
    rules = draw_rules(con, "sales", SECRETS, **THRESHOLDS)
    pattern = ["* => " + rules[0].partition(" => ")[2]]
    aisles = "(SELECT order_id, category AS item FROM sales)"
    con.execute(f"CREATE VIEW aisles AS {aisles}")
    [pair] = draw_rules(con, "aisles", 1, max_length=2, **THRESHOLDS)
    categories = ["category=" + pair.replace(" => ", " => category=")]
    return {
        "mine": ("mine_rules", None, {}),
        "itemsets": ("mine_itemsets", None, {"min_confidence": None}),
        "affinity": ("item_affinity", None, {"min_confidence": None}),
        "suggest": ("suggest_rules", None, {}),
        "verify": ("verify_rules", rules, {}),
        "exposure": ("rule_exposure", rules, {}),
        "sanitized": ("sanitized", rules, {}),
        "hide": ("hide_rules", rules, {}),
        "affinity_hybrid": ("hide_rules", rules, {"algorithm": "affinity_hybrid"}),
        "erase": ("hide_rules", rules, {"erase": True}),
        "move": ("hide_rules", rules, {"move": True}),
        "value": ("hide_rules", rules, {"value": "quantity * price"}),
        "pattern": ("hide_rules", pattern, {}),
        "categories": ("hide_rules", categories, {}),
        "also_by": ("hide_rules", rules, {"also_by": "customer"}),
    }


def in_python(con, function, rules, arguments):
    result = getattr(arh_duckdb, function)(con, "sales", *([rules] if rules else []), **arguments)
    if function != "hide_rules":
        con.execute("CREATE OR REPLACE TEMP TABLE answer AS FROM result")
    return result


def in_sql(con, function, rules, arguments):
    positional = ["sales", *([rules] if rules else [])]
    call = sql_call(function, positional, arguments)
    con.execute(f"CREATE OR REPLACE TEMP TABLE answer AS FROM {call}", [*positional, *arguments.values()])


def by_command(folder, function, rules, arguments):
    words = [COMMANDS[function], "sales.parquet", *(f"--rule={rule}" for rule in rules or ())]
    for name, value in arguments.items():
        words.append(f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}"))
    if function == "hide_rules":
        words.append("--output=copy.parquet")
    done = subprocess.run([*ARH, *words], cwd=folder, capture_output=True, text=True)
    if done.returncode not in (0, 1):  # 1 says that a rule is visible
        raise RuntimeError(done.stderr)


@click.command(help=__doc__)
@click.argument("rows", default=1_000_000, type=click.IntRange(min=10_000))
@click.argument("names", nargs=-1)
@click.option("--seed", default=0, help="Another number generates another table.")
@click.option("--tries", default=2, type=click.IntRange(min=1))
def main(rows, names, seed, tries):
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as con:
        con.execute("SET enable_progress_bar = false")
        arh_duckdb.register(con)
        build_sales(con, rows, seed)
        con.table("sales").write_parquet(str(Path(folder, "sales.parquet")))
        copy = best_timings({"copy": lambda: con.execute("CREATE OR REPLACE TABLE copy AS FROM sales")}, tries)["copy"]
        click.echo(f"A plain copy takes {copy.seconds:.3f} s.\n")
        click.echo("| Feature | Seconds, Python | SQL | Command |\n|---|--:|--:|--:|")
        for name, (function, rules, own) in features(con).items():
            if names and name not in names:
                continue
            arguments = {key: value for key, value in (THRESHOLDS | own).items() if value is not None}
            if function == "hide_rules":
                arguments["replace"] = True
            works = {"python": partial(in_python, con), "sql": partial(in_sql, con)}
            if function in COMMANDS:
                works["command"] = partial(by_command, folder)
            timings = best_timings(
                {way: partial(work, function, rules, arguments) for way, work in works.items()}, tries
            )
            click.echo(f"| {name} | " + " | ".join(f"{timing.seconds:.2f}" for timing in timings.values()) + " |")


if __name__ == "__main__":
    main()
