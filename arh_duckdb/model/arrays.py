"""Array types, and the few idioms for ragged and bit-packed data that the array code shares."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]
Words = NDArray[np.uint64]

BLOCK_WORDS = 1 << 18
"""How many words one array operation works on, so that its operands stay in the cache."""

# Once glibc has freed a block this large, it keeps smaller ones for reuse (mallopt(3), the dynamic mmap threshold).
# Otherwise each temporary array is mapped afresh, and the page faults take as long as the work.
np.empty(30 << 20, np.uint8)


def offsets_of(lengths: Ints | Bools) -> Ints:
    """Where each of these runs starts when they lie end to end, and where the last one stops."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    offsets[1:] = lengths
    return np.cumsum(offsets, out=offsets)  # five times faster in place


def ranges(starts: Ints | int, lengths: Ints) -> Ints:
    """`arange(start, start + length)` for each pair, end to end."""
    offsets = offsets_of(lengths)
    result = np.repeat(starts - offsets[:-1], lengths)
    result += np.arange(len(result))
    return result


def owners(lengths: Ints) -> Ints:
    """For each element of these runs, the index of its run."""
    return np.repeat(np.arange(len(lengths)), lengths)


def run_starts(values: NDArray[Any]) -> Bools:
    """Where a value differs from the one before it."""
    starts = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def distinct(values: Ints) -> Ints:
    """The different values in rising order, several times faster than `np.unique`."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def places_by_value(values: Ints) -> Iterator[tuple[int, Ints]]:
    """Each different value in rising order, with the places where it stands."""
    order = np.argsort(values, kind="stable")
    starts = np.flatnonzero(run_starts(values[order]))
    return zip(values[order[starts]].tolist(), np.split(order, starts[1:]), strict=False)


def padded_rows(itemsets: Sequence[Sequence[int]]) -> Ints:
    """A row for each itemset: its items in falling order, padded with -1."""
    lengths = np.array([len(items) for items in itemsets], np.int64)
    rows = np.full((len(itemsets), lengths.max(initial=0)), -1)
    rows[owners(lengths), ranges(0, lengths)] = [item for items in itemsets for item in items]
    return -np.sort(-rows, axis=1)


def is_among(values: Ints, pool: Ints) -> Bools:
    """As `np.isin`, and faster for large integers."""
    ordered = np.append(np.sort(pool), np.iinfo(np.int64).max)
    return np.equal(ordered.take(ordered.searchsorted(values)), values)


def sort_runs(values: Ints, longest: int) -> None:
    """Sort values that are out of order only within runs: in short rows, which is twice as fast, then at the seams."""
    width = max(256, 3 * longest)
    end = len(values) // width * width
    last_seam = max(0, end - longest)
    values[:end].reshape(-1, width).sort()
    values[width - longest : last_seam].reshape(-1, width)[:, : 2 * longest].sort()
    values[last_seam:].sort()


def blocks(costs: Ints, budget: int) -> Iterator[slice]:
    """Cut into consecutive slices that each cost up to `budget`, or hold one element."""
    offsets = offsets_of(costs)
    start = 0
    while start < len(costs):
        stop = max(start + 1, int(offsets.searchsorted(offsets[start] + budget, "right")) - 1)
        yield slice(start, stop)
        start = stop


def padded(bits: int) -> int:
    """`bits` rounded up to whole words."""
    return max(64, -(-bits // 64) * 64)


def pack(flags: NDArray[Any]) -> Words:
    """The last axis as a bitset."""
    packed = np.packbits(flags, axis=-1, bitorder="little")
    if missing := padded(flags.shape[-1]) // 8 - packed.shape[-1]:
        packed = np.concatenate([packed, np.zeros((*packed.shape[:-1], missing), np.uint8)], axis=-1)
    return np.ascontiguousarray(packed).view(np.uint64)


def unpack(bitsets: Words, size: int) -> Bools:
    """The first `size` bits of each bitset."""
    return np.unpackbits(bitsets.view(np.uint8), axis=-1, count=size, bitorder="little").view(bool)


def set_bits(bitsets: Words | NDArray[np.uint8]) -> Ints:
    """The places of the bits that are set, with all bitsets end to end. Empty bytes cost little."""
    data = bitsets.reshape(-1).view(np.uint8)
    used = np.flatnonzero(data != 0)
    bits = np.flatnonzero(np.unpackbits(data[used], bitorder="little").view(bool))
    return used[bits >> 3] * 8 + (bits & 7)


def popcount(bitsets: Words) -> Ints:
    """How many bits of each bitset are set."""
    counts: Ints = np.einsum("...w->...", np.bitwise_count(bitsets), dtype=np.uint32)  # `sum` is slow on short rows
    return counts.astype(np.int64)


def scramble(values: NDArray[Any]) -> Words:
    """A one-to-one hash of each integer (the SplitMix64 finalizer)."""
    mixed = values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return mixed ^ (mixed >> np.uint64(31))
