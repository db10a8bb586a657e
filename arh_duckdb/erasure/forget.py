"""Finds the baskets that are to be forgotten, and the releases that hold them."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import duckdb

from arh_duckdb.audit.run import AuditRun
from arh_duckdb.audit.tables import Audit
from arh_duckdb.backends.duckdb.source import Source
from arh_duckdb.engine.catalog import Catalog, fold
from arh_duckdb.engine.database import Database
from arh_duckdb.engine.sql import commas, quote, step
from arh_duckdb.engine.table import Table
from arh_duckdb.erasure.release import StoredRelease
from arh_duckdb.erasure.sweep import mark_for_sweep
from arh_duckdb.layouts.base import Layout
from arh_duckdb.model.errors import ArhError, unknown
from arh_duckdb.releases.keys import BasketKeys

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Forgotten:
    """What became of one release."""

    release: str
    baskets: int
    withdrawn_baskets: int
    """Others that had to go too, since a rule could have been mined from what remained of their batch."""
    output_is_outdated: bool
    """Whether the output lies outside the database, so that only the next run can rewrite it."""


def forget(db: Database, name: str, condition: str) -> list[Forgotten]:
    """Erase each basket with a row that meets the condition, from every release of one source.

    `name` is that of the source, or of one of its outputs or jobs. The caller commits, and then sweeps the file.
    """
    catalog = Catalog(db)
    releases = _releases(catalog, name)
    first = releases[0]
    keys = first.ledger.keys
    source = _source(catalog, first.run)
    tables = [table for release in releases for table in (release.ledger.released, release.ledger.originals)]
    matches = _matching_keys(keys, [*tables, *([source] if source else [])], condition)
    first.tombstones.add(matches)
    ids = f"SELECT id FROM {keys.keyed(matches)}"
    first.erase_edits(ids)
    if source and db.count(f"FROM {keys.only(_matching_keys(keys, [source], 'true'), ids).sql}"):
        log.warning(
            "%s still has rows of these baskets. To erase those too, delete them and forget again.", source.label
        )
    mark_for_sweep(db, Audit(catalog.database))
    return [_erased(release, release.tombstones.among(release.ledger.released)) for release in releases]


def forget_departed(db: Database, run: AuditRun, source: Layout) -> Forgotten:
    """Erase the baskets that have left the source from one release."""
    release = StoredRelease(Catalog(db), run)
    ledger = release.ledger
    keys = ledger.keys
    in_source = f"SELECT id FROM {BasketKeys(db, source).keyed(source.table)}"
    departed = keys.without(ledger.released, in_source).stored(db, "departed")
    release.tombstones.add(departed, in_every_release=False)
    return _erased(release, f"SELECT id FROM {keys.keyed(departed)}")


def _erased(release: StoredRelease, ids: str) -> Forgotten:
    erased = release.erase(ids)
    return Forgotten(release.label, *erased, output_is_outdated=bool(erased.baskets) and release.is_delivered_elsewhere)


def _releases(catalog: Catalog, name: str) -> list[StoredRelease]:
    """The named one first. An audit holds a source's values for as long as any of its releases does."""
    runs = Audit(catalog.database).releases(catalog)
    table = catalog.find(name)

    def is_named(run: AuditRun) -> bool:
        names = [
            run.job or "",
            *(label for own in (run.output, run.source) for label in (own.table, catalog.label(own))),
        ]
        return (
            table.key in (run.output.key, run.source.key) if table and not run.job else fold(name) in map(fold, names)
        )

    named = [run for run in runs if is_named(run)]
    if not named:
        raise unknown("output, job or source", name, [run.job or catalog.label(run.output) for run in runs])
    if len({run.source.key for run in named}) > 1:
        raise ArhError(f"{name} fits releases of several sources. Give the full name of one of their outputs.")
    first = next((run for run in reversed(named) if run.settings["id_column"]), None)
    if not first:
        raise ArhError(
            f"{name} was released without id_column, so its baskets cannot be known again. "
            "Delete them from the source, and make the copy afresh with replace."
        )
    releases = [StoredRelease(catalog, first)]
    for run in runs:
        if run is not first and run.source.key == first.source.key:
            release = StoredRelease(catalog, run)
            if fold(str(run.settings["id_column"])) == fold(str(first.settings["id_column"])):
                releases.append(release)
            else:
                log.warning("%s has another id_column, so it keeps its rows. Forget them there too.", release.label)
    return releases


def _source(catalog: Catalog, run: AuditRun) -> Table | None:
    """It has the columns that were dropped from the copy. None unless it can be read here."""
    if not catalog.kind(run.source):
        return None
    try:
        with catalog.db.sibling() as trial:
            trial.describe(f"FROM {run.source.sql}")
    except duckdb.Error:  # a view of what is not attached
        return None
    return Source.stored(catalog, run.source.sql).table


def _matching_keys(keys: BasketKeys, tables: Sequence[Table], condition: str) -> Table:
    """The key columns of the rows that meet a condition, in each of the tables that has its columns."""
    db = keys.db
    key = commas(f"{quote(column.name)} AS {column.ref}" for column in keys.layout.key)

    def matching(rows: str) -> str:
        return f"({step('erasure/matching', key=key, table=rows, condition=condition)})"

    def has_its_columns(table: Table) -> bool:
        """It is tried on another cursor, since an error would end our transaction."""
        with db.local().sibling() as trial:
            return trial.binds(
                matching(f"SELECT {commas(f'NULL::{c.type} AS {quote(c.name)}' for c in table.columns)}")
            )

    try:
        usable = list(filter(has_its_columns, tables)) or tables[-1:]
        matches = db.store("matches", " UNION ".join(matching(table.query) for table in usable))
    except duckdb.Error as error:
        columns = commas(dict.fromkeys(column.name for table in tables for column in table.columns))
        cause = str(error).partition("\n")[0]
        raise ArhError(
            f"where must be an SQL condition on the columns {columns}. Nothing was erased. {cause}"
        ) from None
    return replace(keys.layout.table, columns=keys.layout.key).with_rows(f"FROM {matches}")
