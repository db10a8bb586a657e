import random

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arh_duckdb import ArhError, hide_rules, item_affinity, mine_rules, verify_rules
from arh_duckdb.backends.duckdb import reading
from arh_duckdb.backends.duckdb.source import Source
from arh_duckdb.counting import items
from arh_duckdb.engine.catalog import Catalog
from arh_duckdb.engine.database import Database
from arh_duckdb.mining import eclat
from arh_duckdb.mining import itemsets as lattice
from arh_duckdb.model.settings import ReadOptions
from tests import oracle, shared, strategies, tables


def mined(con, **arguments):
    rows = tables.records(mine_rules(con, "sales", **arguments))
    return {(frozenset(row["lhs"]), frozenset(row["rhs"])): row for row in rows}


@given(
    strategies.baskets, strategies.supports, strategies.confidences, st.integers(1, 4), st.none() | st.integers(2, 4)
)
def test_rules_and_measures_match_brute_force(baskets, support, confidence, max_rhs, max_length):
    con = duckdb.connect()
    tables.store(con, baskets)
    found = mined(con, min_support=support, min_confidence=confidence, max_rhs=max_rhs, max_length=max_length)
    expected = oracle.mine(baskets, support, confidence, max_rhs, max_length)
    assert found.keys() == expected.keys()
    for (lhs, rhs), (count, left) in expected.items():
        row, lift = found[lhs, rhs], count / left / (oracle.count(baskets, rhs) / len(baskets))
        assert (row["lhs"], row["rhs"], row["count"]) == (sorted(lhs), sorted(rhs), count)
        assert (row["support"], row["confidence"], row["lift"]) == pytest.approx(
            (count / len(baskets), count / left, lift)
        )


@pytest.mark.parametrize("layout", ["long", "list"])
def test_a_table_read_in_ranges_of_baskets_has_each_basket_once(con, monkeypatch, layout):
    monkeypatch.setattr(items, "_PAIRS_PER_RANGE", 200_000)
    lists = "SELECT range - 9 AS tid, if(range % 4 = 0, ['a'], ['a', 'b']) AS items FROM range(600000)"
    con.execute(
        f"CREATE TABLE sales AS {lists if layout == 'list' else f'SELECT tid, unnest(items) AS item FROM ({lists})'}"
    )
    assert len(Source.stored(Catalog(Database(con.cursor())), "sales").items(ReadOptions()).ranges) > 2
    at = {"min_support": 0.5, "min_confidence": 0.5}
    for found in verify_rules(con, "sales", "a => b", **at), mine_rules(con, "sales", **at).filter("lhs = ['a']"):
        assert found.select("count, support, confidence").fetchall() == [(450_000, 0.75, 0.75)]


@pytest.mark.parametrize("order", ["tid", "tid > 2000, if(tid > 2000, hash(tid, item), tid)", "item"])
def test_a_basket_is_one_wherever_its_rows_lie(con, order):
    baskets = tables.random_baskets(1, 4000)
    tables.store(con, baskets, "once")
    con.execute(f"CREATE TABLE sales AS FROM (FROM once UNION ALL FROM once WHERE tid % 3 = 0) ORDER BY {order}")
    contents = reading.read_baskets(Source.stored(Catalog(Database(con.cursor())), "sales").items(ReadOptions()))
    expected = con.sql("SELECT min(rowid), tid, count(DISTINCT item) FROM sales GROUP BY tid").fetchall()
    found = zip(contents.rows.tolist(), contents.tags.tolist(), contents.baskets.lengths.tolist(), strict=True)
    assert sorted(found) == sorted(expected)
    assert mined(con, min_support=0.05, min_confidence=0.4).keys() == oracle.mine(baskets, 0.05, 0.4).keys()


@pytest.mark.parametrize("least_lookups", [0, 150, 10**9], ids=["bitsets", "both", "lookups"])
@pytest.mark.parametrize("batch_lookups", [1, 300, 10**9])
def test_the_rules_are_the_same_however_the_items_are_indexed_and_batched(
    con, monkeypatch, least_lookups, batch_lookups
):
    monkeypatch.setattr(eclat, "_LEAST_LOOKUPS", least_lookups)
    monkeypatch.setattr(eclat, "_BATCH_LOOKUPS", batch_lookups)
    rng = random.Random(3)
    baskets = [{"a"} | {item for n, item in enumerate("bcdefghij", 2) if rng.random() < 1 / n} for _ in range(300)]
    tables.store(con, baskets)
    found = {rule: row["count"] for rule, row in mined(con, min_support=0.01, min_confidence=0.2).items()}
    assert found == {rule: count for rule, (count, _) in oracle.mine(baskets, 0.01, 0.2).items()}


def test_codes_go_by_count_and_then_name_on_any_threads(con):
    con.execute("SET threads = 4; SET preserve_insertion_order = false")
    con.execute("CREATE TABLE sales AS SELECT n AS tid, 'item ' || n % 300007 AS item FROM range(400000) r(n)")
    found = Source.stored(Catalog(Database(con.cursor())), "sales").items(ReadOptions())
    rows = found.db.rows(f"SELECT code, -occurrences, item FROM {found.table} ORDER BY code")
    assert rows == [(code, *row) for code, row in enumerate(sorted(row[1:] for row in rows))]


@pytest.mark.parametrize("select", ["tid, items", "tid, unnest(items) AS item"])
@pytest.mark.parametrize(
    "lists",
    [
        "[['1', '2'], ['', '1'], [NULL, '3'], ['3'], [' '], [NULL], [NULL, ''], []]",
        "[[1, 2], [NULL, 1], [NULL, 3], [3], [NULL], []]",
    ],
)
def test_verifying_counts_just_the_baskets_that_hold_an_item(con, select, lists):
    rows = f"SELECT unnest(l) AS items, generate_subscripts(l, 1) AS tid FROM (SELECT {lists} AS l)"
    con.execute(f"CREATE TABLE sales AS SELECT {select} FROM ({rows})")
    found = verify_rules(con, "sales", "1 => 2", min_support=0.25, min_confidence=0.5)
    assert found.select("count, support, confidence, hidden").fetchall() == [(1, 0.25, 0.5, False)]


def test_sparse_data_in_several_passes_matches_brute_force(con, monkeypatch):
    monkeypatch.setattr(reading, "_PAIRS_PER_PASS", 2000)
    rng = random.Random(0)
    themes = [rng.sample(range(300), 5) for _ in range(120)]
    baskets = [frozenset(f"i{n}" for n in [*rng.sample(rng.choice(themes), 4), rng.randrange(3)]) for _ in range(2000)]
    tables.store(con, baskets)
    assert mined(con, min_support=0.003, min_confidence=0.4).keys() == oracle.mine(baskets, 0.003, 0.4).keys()


@pytest.mark.slow
@pytest.mark.parametrize(("data", "support"), [("retail.dat", 0.001), ("mushroom.dat", 0.3), ("bms2.dat", 0.002)])
def test_real_data_matches_another_miner(con, data, support):
    tables.store(con, shared.baskets(data))
    found = {rule: row["count"] for rule, row in mined(con, min_support=support, min_confidence=0.6).items()}
    assert found == {rule: n for rule, (n, _) in shared.judge().mine(shared.baskets(data), support, 0.6).items()}


def test_long_rules_are_not_capped(con):
    tables.store(con, tables.baskets_of("abcdefghijkl abcdefghijkl z"))
    assert len(mined(con, min_support=0.5, min_confidence=1)) == 12 * 2**11 - 12


def test_an_explosion_is_refused(con):
    rng = random.Random(0)
    tables.store(con, [rng.sample(range(500), rng.randint(1, 60)) for _ in range(17_000)])
    with pytest.raises(ArhError, match=r"min_support.*max_length"):
        mine_rules(con, "sales", min_support="1/17000", min_confidence=0.5)


@pytest.mark.parametrize("append", [False, True])
def test_too_many_itemsets_are_refused_before_any_planning(shop, monkeypatch, append):
    monkeypatch.setattr("arh_duckdb.mining.eclat.MAX_ITEMSETS", 3)
    monkeypatch.setattr("arh_duckdb.pipeline.Plans", lambda *arguments: pytest.fail("It planned first."))
    with pytest.raises(ArhError, match="itemsets are frequent"):
        hide_rules(shop, "sales", "a => b", "affinity_hybrid", min_support=0.1, min_confidence=0.5, append=append)


def test_a_sample_refuses_only_what_the_whole_would(con, monkeypatch):
    monkeypatch.setattr(eclat, "_WORDS_BEFORE_SAMPLING", 0)
    monkeypatch.setattr(eclat, "MAX_ITEMSETS", 63)
    con.execute("CREATE TABLE sales AS SELECT tid, item FROM range(40000) t(tid), range(5) i(item)")
    assert len(mined(con, min_support=0.9, min_confidence=0.9)) == 5 * 2**4 - 5
    con.execute("INSERT INTO sales SELECT tid, item FROM range(40000) t(tid), range(5, 7) i(item)")
    with pytest.raises(ArhError, match="More than 63 itemsets"):
        mine_rules(con, "sales", min_support=0.9, min_confidence=0.9)


def test_too_many_rules_are_refused(shop, monkeypatch):
    monkeypatch.setattr(lattice, "MAX_RULES", 10)
    with pytest.raises(ArhError, match=r"more than 10 rules.*max_rhs"):
        mine_rules(shop, "sales", min_support=0.01, min_confidence=0.1)


def test_an_empty_table_has_no_rules(con):
    con.execute("CREATE TABLE sales (tid INTEGER, item VARCHAR)")
    assert mined(con, min_support=0.1, min_confidence=0.1) == {}
    assert item_affinity(con, "sales").fetchall() == []


@given(strategies.cases())
def test_verify_matches_brute_force(case):
    con = duckdb.connect()
    tables.store(con, case.baskets)
    rows = tables.records(
        verify_rules(con, "sales", case.rules, min_support=0.2, min_confidence=0.6, margin=case.margin)
    )
    for row, (lhs, rhs) in zip(rows, case.secrets, strict=True):
        assert row["count"] == oracle.count(case.baskets, lhs | rhs)
        assert row["confidence"] == pytest.approx(row["count"] / oracle.count(case.baskets, lhs))
        assert row["hidden"] != oracle.visible(case.baskets, (lhs, rhs), 0.2, 0.6, case.margin)


def test_verify_counts_rules_over_more_items_than_a_word_has_bits(con):
    rng = random.Random(0)
    tables.store(con, baskets := [frozenset(f"i{n}" for n in rng.sample(range(200), 60)) for _ in range(100)])
    rules = [f"i{n}, i{(7 * n + 1) % 200} => i{(n + 100) % 200}" for n in range(200)]
    rows = tables.records(verify_rules(con, "sales", rules, min_support=0.1, min_confidence=0.1))
    assert [row["count"] for row in rows] == [oracle.count(baskets, a | b) for a, b in map(oracle.rule, rules)]


@given(strategies.baskets, st.sampled_from([None, 0.3]))
def test_affinity_matches_brute_force(baskets, support):
    con = duckdb.connect()
    tables.store(con, baskets)
    counts = oracle.itemsets(baskets)
    expected = {
        (a, b): (n, pytest.approx(n / (counts[frozenset(a)] + counts[frozenset(b)] - n)))
        for pair, n in counts.items()
        if len(pair) == 2 and all(10 * counts[frozenset(item)] >= 3 * len(baskets) or not support for item in pair)
        for a, b in [sorted(pair)]
    }
    assert {row[:2]: row[2:] for row in item_affinity(con, "sales", min_support=support).fetchall()} == expected
