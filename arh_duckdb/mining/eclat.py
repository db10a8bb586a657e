"""Finds the frequent itemsets: Eclat on bitsets, a block of candidates at a time."""

import math
from collections import defaultdict
from threading import Lock

import numpy as np

from arh_duckdb.mining.baskets import Baskets
from arh_duckdb.mining.index import ItemIndex, Occurrences
from arh_duckdb.mining.itemsets import FrequentItemsets
from arh_duckdb.model.arrays import (
    BLOCK_WORDS,
    Bools,
    Ints,
    Words,
    blocks,
    owners,
    pack,
    padded,
    places_by_value,
    popcount,
    ranges,
)
from arh_duckdb.model.errors import ArhError
from arh_duckdb.progress import in_parallel, report

MAX_ITEMSETS = 5_000_000
_DENSE_SHARE = 1 / 32  # an item this common is cheaper to intersect than to look up basket by basket
_SAMPLE = 4096
_WORDS_BEFORE_SAMPLING = 1 << 29
_BATCH_LOOKUPS = 600_000
_LEAST_LOOKUPS = 20_000  # an item with a bitset is a batch of its own, which costs as much as these

_Branch = dict[int, tuple[list[Ints], list[Ints], list[Ints]]]
"""By length, the itemsets under some items, in pieces: their last items, counts and numbers of children."""


def mine(index: ItemIndex, min_count: int, max_length: int | None = None) -> FrequentItemsets:
    """Every itemset in at least `min_count` baskets. `index` must cover the `common_items`."""
    return _Search(index, min_count, max_length).run()


def mine_baskets(baskets: Baskets, min_count: int, max_length: int | None = None) -> FrequentItemsets:
    return mine(ItemIndex(baskets, common_items(baskets, min_count)), min_count, max_length)


def common_items(baskets: Baskets, min_count: int) -> Bools:
    """The first frequent items, as far as they are worth a bitset over all baskets."""
    counts = baskets.item_counts
    frequent = counts >= min_count
    common = counts >= _DENSE_SHARE * len(baskets)
    is_worth_a_bitset = common & (_lookups(baskets) > _LEAST_LOOKUPS)
    return frequent & np.logical_and.accumulate(~frequent | is_worth_a_bitset)


def _lookups(baskets: Baskets) -> Ints:
    """For each item, about how many others stand before it in all its baskets."""
    return baskets.item_counts * len(baskets.items) // max(1, 2 * len(baskets))


def try_sample(sample: Baskets, share: float, max_length: int | None) -> FrequentItemsets:
    """On a large table, reach the refusal sooner: mine a sample at a support safely above `share`."""
    expected = len(sample) * share
    return mine_baskets(sample, math.ceil(expected + 4 * math.sqrt(expected * (1 - share)) + 4), max_length)


def too_many_itemsets() -> ArhError:
    return ArhError(
        f"More than {MAX_ITEMSETS:,} itemsets are frequent at these settings. "
        "Raise min_support, or limit the length of rules with max_length."
    )


class _Search:
    """A common item's partners are found on bitsets over all baskets. Any other's are looked up in its own baskets."""

    def __init__(self, index: ItemIndex, min_count: int, max_length: int | None) -> None:
        self.baskets = index.baskets
        self.min_count = min_count
        self.max_length = max_length
        self.frequent = np.flatnonzero(self.baskets.item_counts >= min_count)
        self.counts = self.baskets.item_counts[self.frequent]
        common = np.flatnonzero(common_items(self.baskets, min_count))
        self.dense_bitsets = np.array([index.bitset[item] for item in common.tolist()])
        self.rare = Occurrences(self.baskets, self.frequent[len(common) :])
        self.found = len(self.frequent)
        self.words = 0
        self.sampled = len(self.baskets) < 8 * _SAMPLE
        self.lock = Lock()

    def run(self) -> FrequentItemsets:
        costs = _lookups(self.baskets)[self.frequent] + self.frequent
        costs[: len(self.dense_bitsets)] = _BATCH_LOOKUPS + 1  # which leaves each alone in its batch
        # Rare items first: their bitsets are narrow, so an explosion shows at the least cost.
        batches = list(blocks(costs, _BATCH_LOOKUPS))[::-1]
        branches = in_parallel(self._branch, batches, self.baskets.threads)[::-1]
        longest = max((max(branch) for branch in branches), default=0)
        root = np.array([-1]), np.array([len(self.baskets)]), np.array([len(self.frequent)])
        levels = [branch[n] for n in range(1, longest + 1) for branch in branches if n in branch]
        item, count, children = (
            np.concatenate([root[column], *(piece for level in levels for piece in level[column])])
            for column in range(3)
        )
        return FrequentItemsets(item.astype(np.int32), count, children, self.baskets.threads)

    def _branch(self, batch: slice) -> _Branch:
        """The itemsets whose highest code is one of this batch of frequent items."""
        extend = self._intersect if batch.start < len(self.dense_bitsets) else self._project
        children, partners, counts, bitsets = extend(batch)
        branch: _Branch = defaultdict(lambda: ([], [], []))
        branch[1] = [self.frequent[batch]], [self.counts[batch]], [children]
        self._grow(branch, 2, partners, counts, bitsets, ranges(0, children))
        return branch

    def _intersect(self, batch: slice) -> tuple[Ints, Ints, Ints, Words]:
        """For one item: the number of its frequent partners, and their codes, counts and bitsets."""
        report("Mining")
        own = self.dense_bitsets[batch.start]
        earlier = self.dense_bitsets[: batch.start]
        counts = np.zeros(len(earlier), np.int64)
        for block in blocks(np.full(len(earlier), len(own)), BLOCK_WORDS):
            counts[block] = popcount(earlier[block] & own)
        kept = np.flatnonzero(counts >= self.min_count)
        return np.array([len(kept)]), self.frequent[kept], counts[kept], earlier[kept] & own

    def _project(self, batch: slice) -> tuple[Ints, Ints, Ints, Words]:
        """As `_intersect`, for several items and with bitsets over each item's own baskets."""
        items = self.frequent[batch]
        sizes = self.counts[batch]
        width = int(self.frequent[batch.stop - 1]) + 1
        groups = self._pairs(batch, width)
        counts = np.bincount(np.concatenate([pairs for _, pairs in groups], axis=None), minlength=len(items) * width)
        kept = np.flatnonzero(counts >= self.min_count)
        flags = np.zeros((len(kept) + 1, padded(int(sizes.max()))), bool)  # the last row takes all other pairs
        if len(kept) > 1 and self.max_length != 2:
            row_starts = np.full(len(counts), len(kept) * flags.shape[1])
            row_starts[kept] = np.arange(len(kept)) * flags.shape[1]
            columns = ranges(0, sizes)
            for occurrences, pairs in groups:
                cells = row_starts.take(pairs)
                cells += columns.take(occurrences)
                flags.reshape(-1)[cells] = True
        return np.bincount(kept // width, minlength=len(items)), kept % width, counts[kept], pack(flags[:-1])

    def _pairs(self, batch: slice, width: int) -> list[tuple[Ints, Ints]]:
        """Each occurrence of these rare items, paired with the items before it in its basket.

        Occurrences with equally many of those form a group, whose pairs fill a matrix with a column for each. A pair is
        the item's place in the batch times `width`, plus its partner's code.
        """
        span = slice(*(self.rare.offsets[end - len(self.dense_bitsets)] for end in (batch.start, batch.stop)))
        starts = self.rare.starts[span]
        own = owners(self.counts[batch]) * width
        groups: list[tuple[Ints, Ints]] = []
        for before, occurrences in places_by_value(self.rare.before[span]):
            partners = self.baskets.items.take(np.arange(before)[:, None] + starts.take(occurrences).astype(np.intp))
            groups.append((occurrences, partners + own.take(occurrences)))
        return groups

    def _grow(
        self, branch: _Branch, length: int, items: Ints, counts: Ints, bits: Words, earlier_siblings: Ints
    ) -> None:
        """Record these itemsets, then join each with its `earlier_siblings`, which stand just before it."""
        self._check_limits(length, len(items), bits.size)
        if not len(items):
            return
        children = np.zeros(len(items), np.int64)
        for column, piece in zip(branch[length], (items, counts, children), strict=True):
            column.append(piece)
        if length == self.max_length or not earlier_siblings.any():
            return
        for block in blocks(earlier_siblings, BLOCK_WORDS // bits.shape[1]):
            parents = owners(earlier_siblings[block])
            siblings = ranges(np.arange(block.start, block.stop) - earlier_siblings[block], earlier_siblings[block])
            joint = bits.take(siblings, axis=0)
            joint &= bits[block] if block.stop - block.start == 1 else bits[block].take(parents, axis=0)
            joint_counts = popcount(joint)
            kept = np.flatnonzero(joint_counts >= self.min_count)
            children[block] = np.bincount(parents[kept], minlength=block.stop - block.start)
            joint = joint.take(kept, axis=0)
            self._grow(
                branch,
                length + 1,
                items[siblings[kept]],
                joint_counts[kept],
                joint,
                ranges(0, children[block]),
            )

    def _check_limits(self, length: int, itemsets: int, words: int) -> None:
        """Stop as soon as the itemsets are known to be too many."""
        report("Mining")
        with self.lock:
            self.found += itemsets
            self.words += words
            has_too_many_subsets = itemsets > 0 and 2**length > MAX_ITEMSETS
            if self.found > MAX_ITEMSETS or has_too_many_subsets:
                raise too_many_itemsets()
            if self.words > _WORDS_BEFORE_SAMPLING and not self.sampled:
                self.sampled = True
                self._try_sample()

    def _try_sample(self) -> None:
        chosen = np.random.default_rng(0).choice(len(self.baskets), _SAMPLE, replace=False)
        try_sample(self.baskets.take(chosen), self.min_count / len(self.baskets), self.max_length)
