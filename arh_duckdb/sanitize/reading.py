"""Brings a table's baskets into arrays."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from arh_duckdb import arrow
from arh_duckdb.arrays import Ints, Words, unpack
from arh_duckdb.engine.database import Database
from arh_duckdb.engine.sql import commas, step
from arh_duckdb.mining.baskets import Baskets
from arh_duckdb.mining.index import ItemIndex
from arh_duckdb.progress import in_parallel, report
from arh_duckdb.sanitize.items import Items

_PAIRS_PER_PASS = 25_000_000  # DuckDB cannot spill `list()` to disk
_ITEMS_PER_PASS = 16
_UNKNOWN = np.empty(0, np.int32), np.empty(0, np.uint64)


@dataclass(frozen=True)
class Contents:
    """The baskets that hold an item, in no particular order."""

    baskets: Baskets
    rows: Ints
    """Each basket's first row in the table."""
    tags: Words


def read_baskets(items: Items, *, to_edit: bool = True) -> Contents:
    """Without `to_edit`, rows and tags are left empty."""
    db, layout = items.db, items.layout

    def convert(batch: pa.RecordBatch) -> Contents:
        report("Reading baskets")
        lengths, codes = arrow.lists_to_numpy(batch["codes"])
        rows, tags = (arrow.to_numpy(batch[name])[lengths > 0] for name in ("row", "tag")) if to_edit else _UNKNOWN
        return Contents(Baskets.from_lists(lengths[lengths > 0], codes, items.size), rows, tags)

    parts = [Contents(Baskets.concatenate([], items.size), *_UNKNOWN)]
    passes = items.occurrences // _PAIRS_PER_PASS + 1
    by_hash = passes > len(items.ranges)
    for among in [f"hash(basket) % {passes} = {n}" for n in range(passes)] if by_hash else items.ranges:
        report("Reading baskets")
        batches = db.arrow(layout.baskets(db, items.table, among, to_edit=to_edit)).to_batches()
        parts += in_parallel(convert, batches, db.threads)
    return Contents(
        Baskets.concatenate([part.baskets for part in parts], items.size, db.threads),
        np.concatenate([part.rows for part in parts]),
        np.concatenate([part.tags for part in parts]),
    )


def count_pairs(db: Database, index: ItemIndex, firsts: Ints, seconds: Ints) -> Ints:
    """The pair counts as a matrix. Both lists of codes rise, and `index` covers `firsts`."""
    baskets, rows = index.baskets, []
    codes = arrow.lists(baskets.lengths, arrow.from_numpy(baskets.items))
    for group in np.array_split(firsts, -(-len(firsts) // _ITEMS_PER_PASS)):
        report("Counting pairs")
        held = np.zeros(len(baskets), np.uint16)
        for bit, item in enumerate(group.tolist()):
            held |= unpack(index.bitset[item], len(baskets)) * np.uint16(1 << bit)
        query = step(
            "partner_counts",
            baskets=db.expose("baskets", arrow.table(held=held, codes=codes)),
            bits=commas(f"({item}, {1 << bit})" for bit, item in enumerate(group)),
            last=seconds[-1],
        )
        rows.append(pair_matrix(db.arrow(query), group, seconds))
    return np.concatenate(rows)


def pair_matrix(pairs: pa.Table, firsts: Ints, seconds: Ints) -> Ints:
    """From the columns `a`, `b` and `count`."""
    wanted = np.isin(arrow.to_numpy(pairs["b"]), seconds)
    a, b, count = (arrow.to_numpy(pairs[name])[wanted] for name in ("a", "b", "count"))
    matrix = np.zeros((len(firsts), len(seconds)), np.int64)
    matrix[np.searchsorted(firsts, a), np.searchsorted(seconds, b)] = count
    return matrix
