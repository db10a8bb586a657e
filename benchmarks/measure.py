"""Times one piece of work in a process of its own, so that its peak memory is its own too."""

import json
import math
import re
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

_SHORT = 2
_REPEATS = 3
# A child's peak memory starts at its parent's, so a bare interpreter starts it.
_LAUNCHER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - started, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Measurement:
    seconds: float
    megabytes: float
    rules: int | None = None
    """How many rules a miner found."""
    cpu_seconds: float | None = None
    """Of all threads together. Only `in_process` measures it."""


def in_process(**task):
    """The best of three tries, without imports and the table's loading. The rest is for `prepared`."""
    command = [sys.executable, "-m", "benchmarks.measure"]
    done = subprocess.run(command, input=json.dumps(task), stdout=subprocess.PIPE, text=True, check=True)
    return Measurement(**json.loads(done.stdout.splitlines()[-1]))


def whole_process(command, repeats=_REPEATS, before=lambda: None):
    """The best time of a command from its start to its end."""

    def once():
        before()
        seconds, kilobytes, status = subprocess.check_output([sys.executable, "-Sc", _LAUNCHER, *command]).split()[-3:]
        if int(status) not in (0, 1):  # 1 says that a rule is visible
            raise RuntimeError(f"{shlex.join(command)} failed")
        return Measurement(float(seconds), int(kilobytes) / 1024)

    return _best(once, repeats)


def _best(once, repeats, short=_SHORT):
    """Only `short` work is repeated."""
    first = once()
    return min([first, *(once() for _ in range(repeats - 1 if first.seconds < short else 0))], key=lambda m: m.seconds)


def _pyfim(con, baskets, arguments):
    import fim

    def work():
        lists = con.sql(baskets).to_arrow_table().column(0).to_pylist()
        support, confidence = 100 * arguments["min_support"], 100 * arguments["min_confidence"]
        return len(fim.fpgrowth(lists, target="r", mode="o", zmin=2, supp=support, conf=confidence))

    return work


def _mlxtend(con, baskets, arguments):
    import pandas
    from mlxtend.frequent_patterns import association_rules, fpgrowth
    from mlxtend.preprocessing import TransactionEncoder

    def work():
        lists, encoder = con.sql(baskets).to_arrow_table().column(0).to_pylist(), TransactionEncoder()
        flags = encoder.fit(lists).transform(lists, sparse=True)
        itemsets = fpgrowth(pandas.DataFrame.sparse.from_spmatrix(flags), arguments["min_support"])
        rules = association_rules(itemsets, len(lists), min_threshold=arguments["min_confidence"])
        return int((rules.consequents.map(len) == 1).sum())

    return work


def _rusket(con, arguments, method):
    """The rows must be sorted by basket, and the items be small integers."""
    import numpy as np
    import rusket
    from scipy.sparse import csr_matrix

    def work():
        tids, items = con.sql("SELECT tid, item FROM sales").fetchnumpy().values()
        offsets = np.concatenate([[0], np.flatnonzero(tids[1:] != tids[:-1]) + 1, [len(tids)]])
        flags = csr_matrix((np.ones(len(items), bool), items, offsets))
        itemsets = rusket.mine(flags, arguments["min_support"], use_colnames=False, method=method)
        measures = ["support", "confidence", "lift"]
        rules = rusket.association_rules(itemsets, min_threshold=arguments["min_confidence"], return_metrics=measures)
        return sum(len(rhs) == 1 for rhs in rules.consequents.tolist())

    return work


def sql_call(function, positional, arguments):
    """With a `?` for each argument."""
    return f"{function}({', '.join(['?'] * len(positional) + [f'{name} := ?' for name in arguments])})"


def _ours(con, function, interface, rules, arguments):
    import arh_duckdb

    arh_duckdb.register(con)
    positional = ["sales", *([rules] if rules else [])]
    if arguments.get("algorithm", "optimize") == "optimize" and rules and function != "verify_rules":
        tiny = con.sql("SELECT n // 2 AS tid, n % 2 AS item FROM range(200) r(n)")  # loads the compiled search
        arh_duckdb.sanitized(con, tiny, "0 => 1", min_support=0.5, min_confidence=0.5, margin=0)

    def python():
        result = getattr(arh_duckdb, function)(con, *positional, **arguments)
        return len(result) if function == "mine_rules" else None

    def sql():
        call = sql_call(function, positional, arguments)
        query = f"CALL {call}" if function == "hide_rules" else f"CREATE OR REPLACE TEMP TABLE result AS FROM {call}"
        rows = con.execute(query, [*positional, *arguments.values()]).fetchall()
        return rows[0][0] if function == "mine_rules" else None

    return {"python": python, "sql": sql}[interface]


def prepared(database, function, arguments, interface=None, baskets=None, rules=None, memory_limit=None):
    """With a `memory_limit`, the work runs on the file itself. Otherwise the table is first loaded into memory."""
    import duckdb

    con = duckdb.connect(database if memory_limit else ":memory:", config={"memory_limit": memory_limit or "12GB"})
    con.execute("SET enable_progress_bar = false")
    if not memory_limit:
        con.execute(f"ATTACH '{database}' AS file (READ_ONLY); CREATE TABLE sales AS FROM file.sales; DETACH file")
    if function == "copy":
        return lambda: con.execute("CREATE OR REPLACE TABLE copy AS FROM sales") and None
    if function in ("pyfim", "mlxtend"):
        return {"pyfim": _pyfim, "mlxtend": _mlxtend}[function](con, baskets, arguments)
    if function.startswith("rusket."):
        return _rusket(con, arguments, function.removeprefix("rusket."))
    return _ours(con, function, interface, rules, arguments)


def main():
    task = json.load(sys.stdin)
    work, peaks = prepared(**task), []

    def once():
        cpu_started = time.process_time()
        started = time.perf_counter()
        rules = work()
        cpu_seconds = time.process_time() - cpu_started
        seconds = time.perf_counter() - started
        peaks.append(int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024)
        return Measurement(seconds, peaks[0], rules, cpu_seconds)

    short = _SHORT if task["function"] == "mlxtend" else math.inf  # no ratio rests on mlxtend
    print(json.dumps(vars(_best(once, _REPEATS, short))))


if __name__ == "__main__":
    main()
