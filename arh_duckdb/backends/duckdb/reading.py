"""Brings a table's baskets into arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from arh_duckdb.counting.items import Items
from arh_duckdb.engine import arrow
from arh_duckdb.engine.tuning import grouping
from arh_duckdb.mining.baskets import Baskets
from arh_duckdb.model.arrays import Ints, Words, run_starts
from arh_duckdb.progress import in_parallel, report

_PAIRS_PER_PASS = 25_000_000  # DuckDB cannot spill `list()` to disk


@dataclass(frozen=True)
class Contents:
    """The baskets that hold an item, in no particular order."""

    baskets: Baskets
    rows: Ints
    """Each basket's first row in the table."""
    tags: Words

    def take(self, chosen: Ints) -> "Contents":
        return Contents(self.baskets.take(chosen), self.rows[chosen], self.tags[chosen])

    def without(self, chosen: Ints) -> "Contents":
        return Contents(self.baskets.without(chosen), np.delete(self.rows, chosen), np.delete(self.tags, chosen))


def read_baskets(items: Items, *, to_edit: bool = True) -> Contents:
    """Without `to_edit`, rows and tags are 0."""
    passes = items.occurrences // _PAIRS_PER_PASS + 1
    parts = [f"hash(basket) % {passes} = {n}" for n in range(passes)] if passes > len(items.ranges) else items.ranges
    reader = _Reader(items, to_edit)
    pieces = []
    for part in parts:
        report("Reading baskets")
        query = items.layout.baskets(items.db, items.table, part, to_edit=to_edit)
        pieces += (reader.lists if "codes" in dict(items.db.describe(query)) else reader.pairs)(query)
    return reader.joined(pieces)


@dataclass(frozen=True)
class _Reader:
    items: Items
    to_edit: bool

    def lists(self, query: str) -> list[Contents]:
        def convert(batch: pa.RecordBatch) -> Contents:
            lengths, codes = arrow.lists_to_numpy(batch["codes"])
            rows, tags = self._identities(batch)
            return self._contents(lengths[lengths > 0], codes, rows[lengths > 0], tags[lengths > 0])

        with grouping(self.items.db, self.items.occurrences):
            baskets = self.items.db.arrow(query)
        return in_parallel(convert, baskets.to_batches(), self.items.db.threads)

    def pairs(self, query: str) -> list[Contents]:
        """A run of pairs with one key and rising rows is nearly always a whole basket. Other runs are merged."""

        def convert(batch: pa.RecordBatch) -> tuple[Ints, Contents]:
            keys = arrow.to_numpy(batch["basket"])
            codes = arrow.to_numpy(batch["code"])
            rows, tags = self._identities(batch)
            is_start = run_starts(keys)
            is_start[1:] |= rows[1:] < rows[:-1]
            starts = np.flatnonzero(is_start)
            return keys[starts], self._contents(np.diff(starts, append=len(keys)), codes, rows[starts], tags[starts])

        threads = self.items.db.threads
        with self.items.db.batches(query) as batches:
            found = in_parallel(convert, batches, threads)
        if not found:
            return []
        keys = np.concatenate([keys for keys, _ in found])
        order = np.argsort(keys, kind="stable")
        is_first = run_starts(keys.take(order))
        is_shared = np.empty(len(keys), bool)
        is_shared[order] = ~(is_first & np.append(is_first[1:], True))
        by_batch = np.split(is_shared, np.cumsum([len(keys) for keys, _ in found])[:-1])
        tasks = [(runs, np.flatnonzero(shared)) for (_, runs), shared in zip(found, by_batch, strict=True)]
        whole = in_parallel(lambda task: task[0].without(task[1]), tasks, threads)
        parts = self.joined([runs.take(shared) for runs, shared in tasks])
        return [*whole, self._merged(parts, keys[is_shared])]

    def _merged(self, runs: Contents, keys: Ints) -> Contents:
        """A basket for each of the runs' `keys`."""
        order = np.argsort(keys, kind="stable")
        firsts = np.flatnonzero(run_starts(keys[order]))
        runs = runs.take(order)
        lengths = np.add.reduceat(runs.baskets.lengths, firsts)
        return self._contents(lengths, runs.baskets.items, np.minimum.reduceat(runs.rows, firsts), runs.tags[firsts])

    def joined(self, pieces: Sequence[Contents]) -> Contents:
        return Contents(
            Baskets.concatenate([piece.baskets for piece in pieces], self.items.size, self.items.db.threads),
            np.concatenate([np.empty(0, np.int32), *(piece.rows for piece in pieces)]),
            np.concatenate([np.empty(0, np.uint64), *(piece.tags for piece in pieces)]),
        )

    def _identities(self, batch: pa.RecordBatch) -> tuple[Ints, Words]:
        if not self.to_edit:
            return np.zeros(len(batch), np.int32), np.zeros(len(batch), np.uint64)
        return arrow.to_numpy(batch["row"]), arrow.to_numpy(batch["tag"])

    def _contents(self, lengths: Ints, codes: Ints, rows: Ints, tags: Words) -> Contents:
        report("Reading baskets")
        return Contents(Baskets.from_lists(lengths, codes, self.items.size), rows, tags.astype(np.uint64))
