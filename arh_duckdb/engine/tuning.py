"""DuckDB's settings for a cursor of our own."""

from arh_duckdb.engine.database import Database

_SLOTS = 1 << 21
"""In all threads together. A slot takes up to 64 bytes."""
_USUAL_BITS = 12


def expect_rows(db: Database, rows: int) -> None:
    """Let DuckDB group integer keys in arrays, which is a third faster than hashing if there are rows to fill them."""
    bits = min(rows // 4, _SLOTS // db.threads).bit_length() - 1
    if bits > _USUAL_BITS and not db.value("SELECT current_setting('lock_configuration')"):
        db.run(f"SET SESSION perfect_ht_threshold = {bits}")
