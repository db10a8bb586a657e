"""Picks rows by their numbers without a join, after which the whole table would have to be sorted again."""

from arh_duckdb.engine.base import Engine
from arh_duckdb.engine.sql import step

_BLOCK = 1 << 18
"""The rows in one bitmap. DuckDB copies a constant for each chunk that it is used on."""


def is_among(db: Engine, rows: str) -> str:
    """A condition on `row`: whether the query `rows` has it."""
    return _search(db.rows(step("row_bitmaps", rows=rows, block=_BLOCK)))


def _search(bitmaps: list[tuple[int, str]]) -> str:
    """A binary search for the row's block."""
    if half := len(bitmaps) // 2:
        return f"if(row < {bitmaps[half][0]}, {_search(bitmaps[:half])}, {_search(bitmaps[half:])})"
    for first, bits in bitmaps:
        bit = f"get_bit(from_base64('{bits}')::BIT, (row & {_BLOCK - 1})::INTEGER)"
        return f"(row BETWEEN {first} AND {first + _BLOCK - 1} AND {bit} = 1)"
    return "false"
