"""The UDFs that run as a macro is executed: they open a call, wait for its work, and give its rows."""

import json
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from threading import Lock, get_ident
from typing import Any

import duckdb
import pyarrow as pa

from arh_duckdb.api import inputs
from arh_duckdb.api.binding import Binding
from arh_duckdb.api.caller import Caller
from arh_duckdb.api.functions import Call, Function
from arh_duckdb.api.job import Job
from arh_duckdb.engine import arrow
from arh_duckdb.engine.catalog import Catalog
from arh_duckdb.engine.database import Database
from arh_duckdb.engine.sql import step
from arh_duckdb.model.errors import ArhError

STATE = "STRUCT(job BIGINT, needs_rows BOOLEAN, pending BOOLEAN, size BIGINT, error VARCHAR)"

_EXPECTED_ERRORS = ArhError, OSError, duckdb.Error


@dataclass
class _Pending:
    """A call that a query has opened."""

    query_id: int
    job: Job
    batches: list[pa.Table] = field(default_factory=list)
    result: pa.ChunkedArray | None = None
    """The rows as structs."""
    ended: bool = False
    loops: set[int] = field(default_factory=set)
    """Which of the macro's polling loops are running."""
    lock: Lock = field(default_factory=Lock)

    def end(self) -> None:
        self.ended = True
        self.job.close()
        self.batches.clear()


class Running:
    """Errors travel as values, because an exception from a UDF reaches the user with a traceback."""

    def __init__(self, con: duckdb.DuckDBPyConnection, binding: Binding, functions: Sequence[Function]) -> None:
        self._functions = {function.name: function for function in functions}
        self._con = weakref.proxy(con)  # the database owns the UDFs: a strong reference would keep it open
        self._binding = binding
        self._numbers = count()
        self._pending: dict[int, _Pending] = {}

    def open(self, name: str, query_id: int, arguments: str, rule_rows: str | None) -> dict[str, Any]:
        self._forget_other_queries(query_id)
        call = json.loads(arguments)
        function = self._functions[name]
        caller = Caller(**call["caller"])
        db = Database(self._con.cursor())
        try:
            caller.copy_session_to(db)
            settings = function.settings.of(call["settings"])
            rules = inputs.rule_set(call["rules"], inputs.locate_rules(db, call["rules"]), rule_rows)
            location = inputs.locate(db, call["table"])
            writer = function.name if function.writes else None
            catalog = Catalog(db)
            needs_rows = isinstance(location, str) and caller.must_hand_over(catalog, location, writer=writer)
        except _EXPECTED_ERRORS as error:
            db.cursor.close()
            return _state(error=str(error))
        batches: list[pa.Table] = [db.arrow(step("api/as_text", source="range(0)"))] if needs_rows else []

        def work() -> pa.Table:
            if not db.in_transaction:
                db.cursor.begin()
            rows = pa.concat_tables(batches) if needs_rows else None
            source, fitted_settings = inputs.open_source(catalog, location, settings, caller, rows)
            return function.run(Call(inputs.joined(source, fitted_settings, caller), rules, fitted_settings, caller))

        number = next(self._numbers)
        self._pending[number] = _Pending(query_id, Job(db.cursor, work, self._binding.context), batches)
        return _state(job=number, needs_rows=needs_rows, pending=True)

    def _forget_other_queries(self, query_id: int) -> None:
        for number, earlier in list(self._pending.items()):
            if earlier.query_id != query_id:
                self._pending.pop(number, None)
                earlier.end()

    def feed(self, job: pa.ChunkedArray, n: pa.ChunkedArray, cells: pa.ChunkedArray) -> pa.ChunkedArray:
        batches = self._pending[job[0].as_py()].batches
        batches.append(pa.Table.from_arrays([n, cells], schema=batches[0].schema))
        return n

    def poll(self, job: int, loop: int) -> dict[str, Any]:
        pending = self._pending[job]
        pending.loops.add(loop)
        with pending.lock:
            if pending.ended or (len(pending.loops) > 1 and get_ident() != self._binding.thread):
                pending.loops.discard(loop)
                return _state()
            state = self._advance(pending)
            return state | {"job": job, "pending": not pending.ended}

    def _advance(self, pending: _Pending) -> dict[str, Any]:
        try:
            result = pending.job.poll()
        except BaseException as error:
            pending.end()
            if isinstance(error, KeyboardInterrupt):
                self._con.interrupt()
            elif not isinstance(error, _EXPECTED_ERRORS):
                raise
            return _state(error=str(error) or "Interrupted.")
        if result is None:
            return _state()
        pending.result = result.to_struct_array()
        pending.end()
        return _state(size=len(result))

    def fetch(self, n: pa.ChunkedArray) -> pa.Array:
        numbers = arrow.to_numpy(n)
        job, first = divmod(int(numbers[0]), 1 << 32)
        result = self._pending[job].result
        assert result is not None
        is_run = (numbers[1:] - numbers[:-1] == 1).all()
        rows = result.slice(first, len(n)) if is_run else result.take(arrow.from_numpy(numbers - (job << 32)))
        return rows.chunk(0) if rows.num_chunks == 1 else rows.combine_chunks()


def _state(**values: Any) -> dict[str, Any]:
    return {"job": None, "needs_rows": False, "pending": False, "size": None, "error": None} | values
