"""Passes Ctrl-C on to DuckDB, which in Python would first finish its running tasks: up to a whole scan."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

import duckdb


@contextmanager
def interrupting(cursor: duckdb.DuckDBPyConnection) -> Iterator[None]:
    """The program's own handler still decides: the query is interrupted only if that raises."""
    usual = signal.getsignal(signal.SIGINT)
    if not callable(usual) or threading.current_thread() is not threading.main_thread():
        yield
        return
    raised: list[BaseException] = []

    def handler(number: int, frame: FrameType | None) -> None:
        try:
            usual(number, frame)
        except BaseException as error:
            raised.append(error)
            cursor.interrupt()
            raise

    try:
        signal.signal(signal.SIGINT, handler)
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        if raised:  # DuckDB raises a RuntimeError in its place
            raise raised[0] from None
