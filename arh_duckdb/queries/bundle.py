"""Checks the tables that go out beside a copy, against the source that the copy was made from."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from arh_duckdb.audit.run import AuditRun
from arh_duckdb.backends.duckdb.joined import with_basket_table
from arh_duckdb.backends.duckdb.rereading import PLAIN
from arh_duckdb.backends.duckdb.source import Source
from arh_duckdb.backends.duckdb.transactions import ArrayTransactions
from arh_duckdb.engine.catalog import Catalog, fold
from arh_duckdb.engine.sql import commas, literal, step
from arh_duckdb.engine.table import Column, Table
from arh_duckdb.layouts.basket_table import BasketTable
from arh_duckdb.layouts.long import Long
from arh_duckdb.leaks.beside import Beside, Versions
from arh_duckdb.leaks.check import find_invariants
from arh_duckdb.leaks.sample import ColumnSample
from arh_duckdb.model.edits import Edits
from arh_duckdb.model.errors import ArhError, CannotHide
from arh_duckdb.model.settings import AUDIT_SCHEMA
from arh_duckdb.outputs.bundle import Member
from arh_duckdb.outputs.copies import basket_copy_of, with_basket_copy
from arh_duckdb.progress import report
from arh_duckdb.queries.exposure import large_parts
from arh_duckdb.steps.findings import Inspection, Sign
from arh_duckdb.steps.levels import levels_of
from arh_duckdb.steps.looks import looks
from arh_duckdb.steps.shares import Lookout, Share

_RULE_COLUMNS = {b"lhs", b"rhs"}


def check_stored_bundle(catalog: Catalog, members: Sequence[Member]) -> None:
    """Check each stored copy against the other `members`. Its source is read as it is now."""
    for member in members:
        if not (run := member.run):
            continue
        others = [other for other in members if other is not member]
        if catalog.kind(run.source):
            source = with_basket_table(Source.stored(catalog, run.source.sql), run.verifying)
            check_beside(source, with_basket_copy(catalog, run, member.table), run, others)
        elif strangers := [other for other in others if not other.stored or other.stored != basket_copy_of(run)]:
            raise ArhError(
                f"{strangers[0].name} cannot be checked without {catalog.label(run.source)}, the source of "
                f"{member.name}. Attach that with init, or write the bundle by a policy's job."
            )


def check_beside(source: Source, copy: Table, run: AuditRun, others: Sequence[Member]) -> None:
    """Refuse if another table gives away the secrets or the edits of a run's `copy`."""
    report("Checking the other tables")
    db = source.db
    for other in others:
        _check_is_not_private(Catalog(db), other, run)
    kept = [name.rpartition(".")[2] for name in run.settings.get("keep") or ()]
    dropped = [source.table.column(name) for name in run.settings.get("drop") or ()]
    reading = replace(run.verifying, item_table=None, item_name=None)  # the audit has the items' names
    own = Versions.of(db, source.layout(reading, dropped), copy)
    joined = own
    for other in others:
        if not other.stored or other.stored != basket_copy_of(run):  # that one is joined already
            joined = _joined(joined, Beside(joined, other.table, other.name).without(kept))
    for other in others:
        if findings := list(Beside(joined, other.table, other.name).without(kept).giveaways()):
            raise _gives_away(other.name, findings)

    own_names = {column.name for column in own.source.table.columns}
    if added := [column for column in joined.source.table.columns if column.name not in own_names]:
        for column, finding in _broken_invariants(joined, run, added):
            raise _gives_away(_table_of(column), [finding])
        _check_parts(joined, run, added)


def _gives_away(table: str, findings: Sequence[str]) -> CannotHide:
    return CannotHide(
        f"{table} would give the edits away: {'; '.join(findings)}. Nothing was written. Leave it out, or send a view "
        "without such columns. For a table with a row for each basket, hide with basket_table and send its copy."
    )


def _table_of(column: Column) -> str:
    return str(column.in_basket_table).partition(".")[0]


def _check_is_not_private(catalog: Catalog, other: Member, run: AuditRun) -> None:
    """The source, another copy of it, the audit, and any table of rules."""
    name = other.stored
    if (name and name.key == run.source.key) or (other.run and other.run.source.key == run.source.key):
        what = "another copy of the same source" if other.run else "the source"
        raise CannotHide(f"{other.name} is {what}, and the difference between the two shows the edits. Leave it out.")
    read = [table for _, table in catalog.scans(name)] if name and catalog.kind(name) == "VIEW" else []
    is_audit = any(AUDIT_SCHEMA in table.lower() for table in [name.schema if name else "", *read])
    has_rule_columns = {fold(column.name) for column in other.table.columns} >= _RULE_COLUMNS
    rules = commas(literal(rule.replace(" ", "").lower()) for rule in ["=>", *run.settings["rules"]])
    tests = [f"lower(replace({one.ref}, ' ', '')) IN ({rules})" for one in other.table.columns if one.type == "VARCHAR"]
    spells_a_rule = tests and catalog.db.rows(f"FROM {other.table.sql} WHERE {' OR '.join(tests)} LIMIT 1")
    if is_audit or has_rule_columns or spells_a_rule:
        raise CannotHide(f"{other.name} holds rules or a part of the audit, and so tells the secrets. Leave it out.")


def _joined(versions: Versions, other: Beside) -> Versions:
    """With the columns of the `other` table, if each row of the copy has at most one row there."""
    layout = versions.source
    item = layout.item_columns[0] if isinstance(layout, Long) else None
    for links in other.keys:
        if all(ours := [link.ours or item for link in links]):
            key = [column.name for column in ours if column]
            own_key = [link.theirs.name for link in links]
            with suppress(ArhError):  # no row matches
                table = BasketTable.of(versions.db, other.table, other.name, layout.table, key, own_key)
                return Versions.of(
                    versions.db, layout.on(table.joined(layout.table)), table.joined(versions.copy.table)
                )
    return versions


def _broken_invariants(versions: Versions, run: AuditRun, columns: Collection[Column]) -> Iterator[tuple[Column, str]]:
    """What hiding would have found of these columns, had they been the source's own."""
    db = versions.db
    layout = versions.source
    if not layout.key:
        return
    items = run.items(db, layout)
    baskets = ArrayTransactions.read(items)
    removed = db.rows(f"SELECT DISTINCT {layout.vocabulary.name_of('item')} FROM {versions.edits} WHERE NOT added")
    codes = np.array(list(items.codes(name for (name,) in removed if name).values()), np.int64)
    edits = Edits(np.zeros_like(codes), codes, np.zeros(len(codes), bool))
    secrets = [list(items.codes(rule.items).values()) for rule in run.secrets.named]
    sample = ColumnSample(items, baskets.size, baskets.item_counts, edits, versions.edits, secrets)
    is_edited = f"{layout.key_sql} IN (SELECT key FROM {versions.edits})"
    facts = [sample.facts(one.table, is_edited) for one in (versions.source, versions.copy)]
    for invariant in find_invariants(sample):
        if invariant.column in columns and not invariant.ranked_by:
            before, after = (
                db.value(step("beside/failing_baskets", holds=invariant.holds, facts=one)) for one in facts
            )
            if after > before:
                yield invariant.column, f"{invariant.column.name} {invariant.claim} in the source"


def _check_parts(versions: Versions, run: AuditRun, columns: Collection[Column]) -> None:
    """The large parts that these columns give, unless the run was told which parts to conceal."""
    if not run.verifying.margin or run.settings.get("parts") is not None:
        return
    thresholds = run.verifying.thresholds()
    items = run.items(versions.db, versions.copy)
    levels = levels_of(items, run.secrets)
    baskets = ArrayTransactions.read(items, list(levels[0].codes.values()))
    by_name = {column.name: column for column in columns}
    parts = [part for part in large_parts(baskets, thresholds) if part.partitions[0].column in by_name]
    inspection = Inspection(levels[0], [Lookout(part, longer_forms=False) for part in parts], thresholds)
    for look in looks(inspection, levels, [PLAIN], [Share(baskets)]) if parts else ():
        for finding in look.findings:
            if finding.sign is Sign.VISIBLE and run.hides_throughout(finding.rule):
                column = by_name[finding.scope.partitions[0].column]
                raise CannotHide(
                    f"With {_table_of(column)} beside the copy, '{look.text(finding)}' can be mined where "
                    f"{finding.scope.label}. Nothing was written. Leave it out, or hide with a basket_table that has "
                    f"the column {column.name}."
                )
