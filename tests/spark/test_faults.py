"""A failure at each step of publishing. Planning is slow and writes nothing, so a ready copy stands in for it."""

import dataclasses
import re
import uuid
from itertools import count

import pytest

from arh_duckdb import ArhError, Summary
from arh_duckdb.sanitize.record import Record
from tests.spark.frames import THRESHOLDS, rows_of, tables_in

pytestmark = pytest.mark.xdist_group("spark")

SUMMARY = Summary(**dict.fromkeys(field.name for field in dataclasses.fields(Summary)))


def bare(sql):
    """With tables by their own names alone."""
    return re.sub(r'"[^"]*"\.', "", sql).replace('"', "")


def empty_record(ledger=None):
    no_edits = "(SELECT '' AS basket, '' AS item, '' AS action LIMIT 0)"
    return Record(str(uuid.uuid4()), "", {}, 0, {}, (1, 1), lambda reader: no_edits, {}, ledger)


class Shop:
    """The output's one row is the number of the call that wrote it."""

    def __init__(self, spark, engine, monkeypatch):
        from arh_duckdb.spark.catalog import SparkCatalog
        from arh_duckdb.spark.cluster import Cluster
        from arh_duckdb.spark.outlet import SparkOutlet

        self.spark, self.engine, self.calls, self.before_step = spark, engine, 0, lambda step: None
        self.monkeypatch, self.attempts = monkeypatch, []
        monkeypatch.setattr(SparkOutlet, "_release", lambda *arguments: self._release(arguments[0]))
        for method in "create", "rename", "drop":
            self._watch(SparkCatalog, method, lambda name, method=method: f"{method} {name.table}")
        self._watch(Cluster, "run", lambda sql: sql.startswith(("INSERT", "CREATE OR REPLACE VIEW")) and bare(sql))

    def _watch(self, owner, method, described):
        original = getattr(owner, method)

        def watched(instance, first, *rest):
            if step := described(first):
                self.before_step(step)
            return original(instance, first, *rest)

        self.monkeypatch.setattr(owner, method, watched)

    def _release(self, outlet):
        self.calls += 1
        self.attempts.append(outlet.attempt)
        rows = self.spark.sql(f"SELECT {self.calls} AS call")
        outlet.output.write(rows)
        outlet.shelf.write(outlet.attempt, [rows.limit(0)] * 3)
        outlet._commit(empty_record(outlet.attempt), SUMMARY)

    def hide(self, **arguments):
        self.engine.hide_rules(self.spark, self.spark.range(1), "a => b", output="sent", **THRESHOLDS, **arguments)

    def output(self):
        return self.spark.table("sent").first().call if "sent" in tables_in(self.spark) else None

    def assert_settled(self, call):
        """The output, the view, the latest run and the ledger are all that call's, and nothing else is left."""
        spark, ledger = self.spark, self.attempts[call - 1]
        assert tables_in(spark) == {"sent", "sent_side_effects"} and self.output() == call
        private = {
            name for name in tables_in(spark, "arh_audit") if name.split("_")[1:2] in ([a] for a in self.attempts)
        }
        assert private == {f"ledger_{ledger}_{part}" for part in ("baskets", "released", "originals")}
        runs = [run for run in rows_of(spark.table("arh_audit.runs")) if run["ledger"] in self.attempts]
        latest = max(runs, key=lambda run: run["finished_at"])
        assert latest["ledger"] == ledger and len(runs) == len({run["ledger"] for run in runs})
        assert latest["run_id"] in spark.sql("SHOW CREATE TABLE sent_side_effects").first()[0]


@pytest.fixture
def shop(spark, engine, monkeypatch):
    shop = Shop(spark, engine, monkeypatch)
    shop.hide(append=True)
    return shop


class Killed(BaseException):
    pass


def kill_at(shop, prefix):
    """Nothing is written from that step on, so no handler can tidy up."""

    def dead(step):
        shop.before_step = dead
        raise Killed

    shop.before_step = lambda step: step.startswith(prefix) and dead(step)
    with pytest.raises(Killed):
        shop.hide(append=True)
    shop.before_step = lambda step: None


def test_after_a_kill_at_any_step_the_next_call_finishes_or_undoes_the_run(shop):
    published = 1
    for step, is_published in [
        ("create ledger_", False),
        ("INSERT INTO edits", False),
        ("create pending_", False),
        ("rename sent", False),
        ("rename arh_draft_", False),
        ("INSERT INTO runs", True),
        ("CREATE OR REPLACE VIEW", True),
        ("drop ledger_", True),
        ("drop pending_", True),
        ("drop arh_old_", True),
    ]:
        kill_at(shop, step)
        published = shop.calls if is_published else published
        assert shop.output() == (None if step == "rename arh_draft_" else published), step
        with pytest.raises(ArhError, match="has been released before"):
            shop.hide()
        shop.assert_settled(published)


def test_an_interrupt_between_the_renames_puts_the_earlier_output_back_at_once(shop):
    steps = count()

    def before_step(step):
        if step.startswith("rename arh_draft_") and not next(steps):
            raise KeyboardInterrupt

    shop.before_step = before_step
    with pytest.raises(KeyboardInterrupt):
        shop.hide(replace=True)
    shop.assert_settled(1)


def test_of_two_calls_at_once_only_the_later_publishes(shop):
    def before_step(step):
        if step.startswith("create pending_"):
            shop.before_step = lambda step: None
            shop.hide(append=True)

    shop.before_step = before_step
    with pytest.raises(ArhError, match="Another call is writing sent"):
        shop.hide(append=True)
    shop.assert_settled(3)


def test_an_output_that_lies_aside_under_an_unknown_name_is_not_planned_again(spark, engine):
    from arh_duckdb.engine.catalog import Name
    from arh_duckdb.sanitize.audit import Audit
    from arh_duckdb.spark.cluster import Cluster

    sent = Name(spark.catalog.currentCatalog(), spark.catalog.currentDatabase(), "sent")
    with Cluster.on(spark) as cluster:
        record = empty_record()
        Audit(sent.catalog).write(cluster, record, SUMMARY, None, sent.beside("frame"), sent, sent.beside("view"))
    spark.sql(f"CREATE TABLE arh_old_{uuid.uuid4().hex} (tid INT) USING parquet")
    with pytest.raises(ArhError, match=r"sent was released and is gone.*arh_old_.*rename it back"):
        engine.hide_rules(spark, spark.range(1), "a => b", output="sent", **THRESHOLDS)
