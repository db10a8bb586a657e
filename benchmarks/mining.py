"""Times `mine_rules` beside rusket, a miner in Rust.

    python -m benchmarks.mining FOLDER [TABLE ...]

FOLDER has the public data sets in `data/`. Both miners get the same table, with small integers for items and sorted by
basket, which rusket needs. Its time is that of the quicker of its FP-Growth and Eclat. The output is Markdown. It needs
Linux and the extra `bench`.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from benchmarks.concealment import best_timings
from benchmarks.measure import prepared
from benchmarks.speed import heading, row
from benchmarks.workloads import WORKLOADS

BOTH = "fpgrowth", "eclat"
FP_GROWTH = ("fpgrowth",)  # where many items are frequent, its Eclat takes several times as long, up to minutes
SUPPORTS = {
    "groceries": {0.005: BOTH},
    "retail": {0.005: BOTH},
    "quest-1M": {0.002: BOTH, 0.0005: FP_GROWTH},
    "quest-10M": {0.002: FP_GROWTH, 0.0005: FP_GROWTH},
    "retail-10M": {0.005: BOTH, 0.0002: FP_GROWTH},
    "mushroom-10M": {0.2: BOTH, 0.1: BOTH},
}
"""For each table a usual support and perhaps a very low one, with rusket's methods to try."""
AS_INTEGERS = """
    CREATE OR REPLACE TABLE sales AS
    SELECT DISTINCT tid::INTEGER AS tid, dense_rank() OVER (ORDER BY item)::INTEGER AS item FROM sales ORDER BY ALL
"""
ROWS_IN_ALL_TRIES = 10_000_000


def build(workload, folder, path):
    """Returns the number of rows."""
    with duckdb.connect(path) as con:
        con.execute("SET enable_progress_bar = false")
        workload.build(con, folder)
        if con.table("sales").types != ["INTEGER", "INTEGER"]:
            con.execute(AS_INTEGERS)
        return len(con.table("sales"))


def compare(name, path, rows, arguments, methods):
    """The miners take turns. A small table gets more tries, since its times are short enough for noise to matter."""
    peers = [f"rusket.{method}" for method in methods]
    works = {miner: prepared(str(path), miner, arguments, "python") for miner in ("mine_rules", *peers)}
    rules = {miner: work() for miner, work in works.items()}
    timings = best_timings(works, min(20, max(3, ROWS_IN_ALL_TRIES // rows)))
    cells = []
    for clock in "seconds", "cpu_seconds":
        own = getattr(timings["mine_rules"], clock)
        quickest = min(getattr(timings[peer], clock) for peer in peers)
        cells += [f"{own:.3f}", f"{quickest:.3f}", f"**{own / quickest:.2f}**"]
    note = f" (rusket: {rules[peers[0]]:,})" if rules[peers[0]] != rules["mine_rules"] else ""
    row(name, f"{100 * arguments['min_support']:g}%", f"{rules['mine_rules']:,}{note}", *cells)


def main(folder, *names):
    times = "Seconds", "rusket's", "Ratio", "CPU seconds", "rusket's", "Ratio"
    heading("`mine_rules` beside rusket (Python)", "Table", "Support", "Rules", *times)
    for name in names or SUPPORTS:
        workload = WORKLOADS[name]
        with TemporaryDirectory() as scratch:
            path = Path(scratch) / "sales.duckdb"
            rows = build(workload, Path(folder), path)
            for support, methods in SUPPORTS[name].items():
                compare(name, path, rows, workload.arguments | {"min_support": support}, methods)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
