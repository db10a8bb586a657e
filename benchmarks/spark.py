"""Time, driver memory and damage of `hide_rules` on a local Spark cluster, beside DuckDB's on the same table.

    python -m benchmarks.spark DATA_FOLDER [CASE ...]

The table is `retail.dat` of that folder, grown. Each case has a cluster and a process of its own.
The case `costly` has enough damage to compare, and more baskets than `optimize` takes without sampling.
Spark's `seconds` leave out the start of the cluster, and its `processor_seconds` include it.
"""

import json
import os
import resource
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from unittest import mock

import duckdb

import arh_duckdb
from arh_duckdb.progress import listening
from benchmarks.datasets import draw_rules, grown, load_baskets

CONFIDENCE = 0.3
CASES = {"1": (1, 0.005, 7), "10": (10, 0.005, 7), "50": (50, 0.005, 7), "costly": (3, 0.001, 40)}
"""Millions of rows, `min_support` and the number of rules."""
SETTINGS = {
    "spark.driver.memory": "1g",
    "spark.sql.shuffle.partitions": "16",
    "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
    "spark.executor.extraJavaOptions": "-XX:+UseParallelGC",
}


@contextmanager
def local_cluster(folder, executor_megabytes, settings):
    """Two executors of one core each, reachable from this machine alone. No process outlives the block."""
    import pyspark
    from pyspark.sql import SparkSession

    environment = {
        "SPARK_HOME": str(Path(pyspark.__file__).parent),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
        "SPARK_LOCAL_DIRS": str(folder),
        "PYSPARK_PYTHON": sys.executable,
    }
    settings = settings | {
        "spark.master": f"local-cluster[2,1,{executor_megabytes}]",
        "spark.executor.memory": f"{executor_megabytes}m",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
    }
    with mock.patch.dict(os.environ, environment):
        session = SparkSession.builder.config(map=settings).getOrCreate()
    driver = session.sparkContext._gateway.proc
    try:
        yield session
    finally:
        session.stop()
        driver.stdin.close()  # which ends its JVM
        driver.wait()


def processor_seconds():
    """Of this process, and of those under it that have ended."""
    return sum(os.times()[:4])


def figures(summary, seconds, processor):
    times = {"seconds": round(seconds, 1), "processor_seconds": round(processor, 1)}
    return times | {"removed": summary.items_removed, "damage": summary.lost_rules + summary.ghost_rules}


def on_duckdb(data, millions, size, thresholds, folder):
    with duckdb.connect() as con:
        con.execute("SET enable_progress_bar = false")
        load_baskets(con, data / "retail.dat", "small")
        rows = con.sql("SELECT count(*) FROM small").fetchall()[0][0]
        grown(con, "whole", "small", int(millions * 1e6 / (0.9 * rows)) + 1)
        con.execute(f"CREATE TABLE sales AS FROM whole LIMIT {int(millions * 1e6)}; DROP TABLE whole")
        con.table("sales").write_parquet(str(folder / "sales.parquet"))
        rules = draw_rules(con, "sales", size, **thresholds)
        before = processor_seconds()
        summary = arh_duckdb.hide_rules(con, "sales", rules, **thresholds)
        return rules, figures(summary, summary.seconds, processor_seconds() - before)


def on_spark(rules, thresholds, folder):
    from arh_duckdb import spark as engine

    steps, last = Counter(), ["Copying the source", 0.0]

    def listen(step):
        now = time.perf_counter()
        steps[last[0]] += now - last[1]
        last[:] = step, now

    with local_cluster(folder, 3072, SETTINGS) as spark:
        sales = spark.read.parquet(str(folder / "sales.parquet"))
        sales.count()  # waits for the executors
        started = last[1] = time.perf_counter()
        with listening(listen):
            summary = engine.hide_rules(spark, sales, rules, output="copy", **thresholds)
        listen("")
        seconds = time.perf_counter() - started
        status = Path(f"/proc/{spark.sparkContext._gateway.proc.pid}/status").read_text()
    return figures(summary, seconds, processor_seconds()) | {
        "python_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
        "jvm_mb": int(status.partition("VmHWM:")[2].split()[0]) // 1024,
        "steps": {step: round(spent) for step, spent in steps.items() if spent >= 0.5},
    }


def apart(work, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def main(data, *cases):
    for case in cases or CASES:
        millions, support, size = CASES[case]
        thresholds = {"min_support": support, "min_confidence": CONFIDENCE}
        with tempfile.TemporaryDirectory() as folder:
            rules, duck = apart(on_duckdb, Path(data), millions, size, thresholds, Path(folder))
            spark = apart(on_spark, rules, thresholds, Path(folder))
        load = round(os.getloadavg()[1], 1)
        print(json.dumps({"case": case, "duckdb": duck, "spark": spark, "load": load}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
