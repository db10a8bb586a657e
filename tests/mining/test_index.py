"""The array work, in blocks so small that baskets fall on both sides of their edges."""

import duckdb
import numpy as np
import pytest

from arh_duckdb import mine_rules
from arh_duckdb.edits import Edits
from arh_duckdb.engine.database import Database
from arh_duckdb.mining import baskets as baskets_module
from arh_duckdb.mining import index as index_module
from arh_duckdb.mining.baskets import Baskets
from arh_duckdb.mining.index import ItemIndex
from arh_duckdb.sanitize.pairs import count_pairs

ITEMS = 40


@pytest.fixture(params=range(3))
def matrix(request, monkeypatch):
    monkeypatch.setattr(baskets_module, "_BLOCK_ENTRIES", 1)
    monkeypatch.setattr(index_module, "_BLOCK_FLAGS", 1)
    flags = np.random.default_rng(request.param).random((333, ITEMS)) < 0.2
    flags[:, 7] = True
    return flags


def baskets_of(matrix):
    return Baskets.from_lists(matrix.sum(axis=1), matrix.nonzero()[1], ITEMS)


def lists(baskets):
    return [part.tolist() for part in np.split(baskets.items, baskets.offsets[1:-1])]


def test_edits_flip_just_their_cells(matrix):
    rng = np.random.default_rng(1)
    flipped = (rng.random(matrix.shape) < 0.1) & (np.arange(ITEMS) != 7)
    basket, item = rng.permutation(np.argwhere(flipped)).T
    edited = baskets_of(matrix).edited(Edits(basket, item, ~matrix[basket, item]))
    assert lists(edited) == [np.flatnonzero(row).tolist() for row in matrix ^ flipped]


def test_taking_baskets_keeps_the_order_given(matrix):
    chosen = np.random.default_rng(1).integers(len(matrix), size=100)
    assert lists(baskets_of(matrix).take(chosen)) == [np.flatnonzero(row).tolist() for row in matrix[chosen]]


def test_pair_counts_for_more_items_than_one_pass_takes(con, matrix):
    firsts, seconds = np.arange(1, ITEMS, 2), np.delete(np.arange(ITEMS - 2), [3, 20])
    index = ItemIndex(baskets_of(matrix), np.isin(np.arange(ITEMS), firsts))
    expected = matrix.T[firsts].astype(int) @ matrix[:, seconds]
    assert (count_pairs(Database(con), index, firsts, seconds) == expected).all()


def test_an_error_in_a_stream_stays_duckdbs(con):
    query = "SELECT if(range > 900000, error('late'), range) FROM range(1000000)"
    with pytest.raises(duckdb.Error, match="late"), Database(con).batches(query) as batches:
        list(batches)


@pytest.mark.parametrize("locked", [False, True])
def test_a_large_table_leaves_the_settings_alone(locked):
    con = duckdb.connect(config={"lock_configuration": locked})
    con.execute("CREATE TABLE sales AS SELECT range // 2 AS tid, range % 2 AS item FROM range(100000)")
    settings = con.sql("FROM duckdb_settings()").fetchall()
    assert [rule[2] for rule in mine_rules(con, "sales", min_support=1, min_confidence=1).fetchall()] == [50000] * 2
    assert con.sql("FROM duckdb_settings()").fetchall() == settings
