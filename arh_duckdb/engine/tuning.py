"""DuckDB's settings for a cursor of our own."""

from collections.abc import Iterator
from contextlib import contextmanager

from arh_duckdb.engine.database import Database

_SLOTS = 1 << 21
"""In all threads together. A slot takes up to 64 bytes."""
_USUAL_BITS = 12


@contextmanager
def grouping(db: Database, rows: int) -> Iterator[None]:
    """Let DuckDB group integer keys in arrays. That is a third faster than hashing only if these rows fill them."""
    bits = min(rows // 4, _SLOTS // db.threads).bit_length() - 1
    is_worthwhile = bits > _USUAL_BITS and not db.is_locked
    if is_worthwhile:
        db.run(f"SET SESSION perfect_ht_threshold = {bits}")
    yield
    if is_worthwhile:
        db.run("RESET SESSION perfect_ht_threshold")
