"""A table's baskets as arrays, by basket and by item."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from arh_duckdb.arrays import (
    Bools,
    Ints,
    Words,
    blocks,
    offsets_of,
    owners,
    ranges,
    run_starts,
    scramble,
)
from arh_duckdb.edits import Edits
from arh_duckdb.progress import in_parallel

_BLOCK_ENTRIES = 1 << 17


def _code_type(n_items: int) -> type[np.uint16 | np.uint32]:
    return np.uint16 if n_items < 1 << 16 else np.uint32


@dataclass(frozen=True)
class Baskets:
    """Non-empty baskets end to end. Each lists its items once, in rising order."""

    lengths: Ints
    items: Ints
    n_items: int

    @classmethod
    def from_lists(cls, lengths: Ints, items: Ints, n_items: int) -> "Baskets":
        """From non-empty lists in any order and with repeats."""
        shift = n_items.bit_length()
        key_type: Any = np.uint32 if len(lengths) << shift <= 1 << 32 else np.uint64
        keys = np.repeat(np.arange(len(lengths), dtype=key_type) << shift, lengths)
        keys |= items.astype(key_type)
        keys.sort()
        first = run_starts(keys)
        if not first.all():
            lengths = lengths - np.bincount((keys[~first] >> shift).astype(np.intp), minlength=len(lengths))
            keys = keys[first]
        return cls(lengths.astype(np.int32), (keys & (1 << shift) - 1).astype(_code_type(n_items)), n_items)

    @classmethod
    def concatenate(cls, parts: Sequence["Baskets"], n_items: int) -> "Baskets":
        lengths = np.concatenate([np.empty(0, np.int32), *(part.lengths for part in parts)])
        items = np.concatenate([np.empty(0, _code_type(n_items)), *(part.items for part in parts)])
        return cls(lengths, items, n_items)

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def offsets(self) -> Ints:
        return offsets_of(self.lengths)

    @cached_property
    def blocks(self) -> list[slice]:
        """Runs of baskets small enough to work on in the cache."""
        return list(blocks(self.lengths, max(_BLOCK_ENTRIES, 4 * self.n_items)))

    def entries(self, block: slice) -> Ints:
        return self.items[self.offsets[block.start] : self.offsets[block.stop]]

    def starts(self, block: slice) -> Ints:
        """Where each of a block's baskets starts among its `entries`."""
        return self.offsets[block] - self.offsets[block.start]

    @cached_property
    def block_counts(self) -> Ints:
        """Each item's count in each block."""
        counts = [np.bincount(self.entries(block), minlength=self.n_items).astype(np.int32) for block in self.blocks]
        return np.array(counts, np.int32).reshape(len(counts), self.n_items)

    @cached_property
    def item_counts(self) -> Ints:
        return self.block_counts.sum(axis=0, dtype=np.int64)

    def take(self, chosen: Ints) -> "Baskets":
        lengths, starts = self.lengths[chosen], self.offsets[chosen]
        parts = [self.items.take(ranges(starts[block], lengths[block])) for block in blocks(lengths, _BLOCK_ENTRIES)]
        return Baskets(lengths, np.concatenate([self.items[:0], *parts]), self.n_items)

    def only(self, items: Ints, threads: int = 1) -> "Baskets":
        """The baskets cut down to `items`, without those that this empties."""
        wanted = np.zeros(self.n_items, bool)
        wanted[items] = True

        def cut(block: slice) -> Baskets:
            kept = wanted.take(self.entries(block))
            lengths = np.add.reduceat(kept, self.starts(block), dtype=np.int32)
            return Baskets(lengths[lengths > 0], self.entries(block).compress(kept), self.n_items)

        return Baskets.concatenate(in_parallel(cut, self.blocks, threads), self.n_items)

    def hashes(self, counted: Bools | bool = True) -> Words:
        """A hash of each basket's length and of those of its items that are `counted`."""
        item_hashes = scramble(np.arange(self.n_items) + (1 << 32)) * counted
        sums = [np.add.reduceat(item_hashes.take(self.entries(block)), self.starts(block)) for block in self.blocks]
        return np.concatenate([item_hashes[:0], *sums]) + scramble(self.lengths)

    def edited(self, edits: Edits) -> "Baskets":
        by_key = np.argsort(keys := edits.keys())
        keys, added = keys[by_key], edits.added[by_key]

        def edit(block: slice) -> Baskets:
            here = slice(*keys.searchsorted([block.start << 32, block.stop << 32]))
            basket, item, adds = (keys[here] >> 32) - block.start, keys[here] & 0xFFFFFFFF, added[here]
            entries, lengths = self.entries(block), self.lengths[block]
            places = (owners(lengths) << 32 | entries).searchsorted(basket << 32 | item)
            gone, new = places[~adds], places[adds]
            entries = np.insert(np.delete(entries, gone), new - gone.searchsorted(new), item[adds])
            growth = np.bincount(basket, np.where(adds, 1, -1), len(lengths)).astype(np.int32)
            return Baskets(lengths + growth, entries, self.n_items)

        return Baskets.concatenate([edit(block) for block in self.blocks], self.n_items)
