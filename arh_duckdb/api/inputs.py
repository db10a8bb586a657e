"""What the arguments `table` and `rules` name: a table, a file, or rules written out."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from arh_duckdb.api.caller import Caller
from arh_duckdb.backends.duckdb.joined import tables_beside, with_basket_table
from arh_duckdb.backends.duckdb.source import Source
from arh_duckdb.engine import rule_tables
from arh_duckdb.engine.catalog import Catalog, fold, name_parts, select_all
from arh_duckdb.engine.database import Database
from arh_duckdb.engine.sql import literal, quote, step
from arh_duckdb.formats.rules_file import read_rules
from arh_duckdb.formats.style import is_file_name
from arh_duckdb.model.errors import ArhError
from arh_duckdb.model.rules import RuleSet, is_rule_text
from arh_duckdb.model.settings import HideOptions, ReadOptions, SanitizeOptions

Location = str | Path
"""A table's name, or a file's path."""


def locate(db: Database, given: Any) -> Location:
    """Text is a file's path if it looks like one and `db` has no table of that name."""
    if isinstance(given, os.PathLike):
        return _allowed(db, Path(given))
    *qualifiers, _ = parts = name_parts(given)
    if not is_file_name(".".join(parts)):
        return str(given)
    tables = db.rows(tables_named(given))
    if tables:
        is_whole_name = all(is_whole for (is_whole,) in tables)
        return quote(given) if is_whole_name else str(given)
    is_quoted = given.startswith('"')
    if is_quoted and not qualifiers and Path(parts[0]).exists():  # DuckDB would read it, by guessing its format
        return _allowed(db, Path(parts[0]))
    # It may be a table that only the caller sees, such as temp.data.
    is_in_a_schema = bool(qualifiers) and (fold(qualifiers[0]) == b"temp" or Catalog(db).has_schema(qualifiers))
    if is_quoted or (is_in_a_schema and not Path(given).exists()):
        return str(given)
    return _allowed(db, Path(given).expanduser() if given.startswith("~/") else Path(given))


def is_table(db: Database, text: str) -> bool:
    """Whether `text` names a table or a view, a TEMP one included. Binding alone would abort a transaction if not."""
    return bool(Catalog(db).find(text) or (db.rows(tables_named(text)) and db.binds(select_all(text))))


def tables_named(text: str) -> str:
    """A query with a row for each table or view that `text` may mean."""
    *qualifiers, name = name_parts(text)
    qualifier = literal(qualifiers[-1]) if qualifiers else "database_name"
    return step("api/tables_named", text=literal(text), name=literal(name), qualifier=qualifier)


def check_names_a_table(db: Database, output: str) -> None:
    """Refuse an `output` that is meant as a file. `x.csv` is a table where there is a schema `x`."""
    if '"' in output or not is_file_name(output):
        return
    *qualifiers, _ = name_parts(output)
    if "/" in output or not (qualifiers and Catalog(db).has_schema(qualifiers)):
        raise ArhError(
            f"output is a table's name, and {output} looks like a file's path. Write a table and then run "
            f"COPY <table> TO {literal(output)}, or write the file with `arh hide`. "
            f"For a table of that name, write {quote(output)}."
        )


def _allowed(db: Database, path: Path) -> Path:
    if not db.value("SELECT current_setting('enable_external_access')"):
        raise ArhError(f"{path} is no table, and this database may not read files: enable_external_access is false.")
    return path


def no_table_named(text: str) -> str:
    """A query that fails if the caller has a TEMP or uncommitted table called `text`, which was taken for a file."""
    message = (
        f"{text} names a TEMP or uncommitted table, and looks like a file's path. For the table, give its database "
        f"too, as in temp.main.{quote(text)}. For the file, write ./{text}."
    )
    return step("api/no_table_named", message=literal(message), tables=tables_named(text))


def open_source(
    catalog: Catalog, location: Location, settings: ReadOptions, caller: Caller, rows: pa.Table | None
) -> tuple[Source, ReadOptions]:
    """The source, and the settings for it. `rows` are those that the caller has handed over, if it had to."""
    if isinstance(location, Path):
        return open_file(catalog.db, location, settings)
    if rows is None:
        return Source.stored(catalog, location), settings
    source = Source.handed_over(catalog.db, location, caller.columns, caller.collations, rows)
    return source.as_stored(location) if isinstance(settings, HideOptions) else source, settings


def joined(source: Source, settings: ReadOptions, caller: Caller) -> Source:
    """The source with its `basket_table`, once it is sure that we see the call's other tables as the caller does."""
    caller.check_beside(source.db, tables_beside(vars(settings)))
    return with_basket_table(source, settings)


def open_file(db: Database, path: Path, settings: ReadOptions) -> tuple[Source, ReadOptions]:
    """A copy goes to `<stem>_sanitized` unless the settings name another. In a table, a line of items is a list."""
    source = Source.file(db, path, settings)
    if isinstance(settings, HideOptions):
        settings = dataclasses.replace(settings, output=settings.output or quote(f"{_stem(path)}_sanitized"))
    if not isinstance(settings, SanitizeOptions):
        return source, settings
    _check_fits_a_table(source, settings.drop)
    if source.table.delimiter is None:
        return source, settings
    return source.with_lines_as_lists(), dataclasses.replace(settings, layout="list")


def _check_fits_a_table(source: Source, drop: Sequence[str]) -> None:
    assert source.style
    dropped = {fold(name.strip()) for name in drop}
    if unfit := [name for name in source.style.unportable if fold(name.strip()) not in dropped]:
        raise ArhError(
            f"A table cannot hold the values of {unfit[0]}, which has {source.style.unportable[unfit[0]]}. "
            f"Write a {source.style.suffix} file with `arh hide`."
        )


def _stem(path: Path) -> str:
    """The name without its formats' suffixes. For a pattern, that of the folder in which it is matched."""
    name = next(part for part in reversed(path.absolute().parts) if not set(part) & set("*?"))
    while is_file_name(name) and Path(name).suffix:
        name = Path(name).stem
    return name


def names_a_table(rules: Any) -> bool:
    """Whether the argument `rules` is a name, and not rules that are written out."""
    return isinstance(rules, str) and bool(rules.strip()) and not is_rule_text(rules)


def locate_rules(db: Database, rules: Any) -> Location | None:
    """None if the rules are written out."""
    return locate(db, rules) if names_a_table(rules) or isinstance(rules, os.PathLike) else None


def rules_query(location: Location | None) -> str:
    """What the caller runs to read the rules: a table's rows as JSON, or else NULL."""
    return rule_tables.as_json(select_all(location)) if isinstance(location, str) else "SELECT NULL::JSON"


def rule_set(rules: Any, location: Location | None = None, rows: str | None = None) -> RuleSet:
    """From the argument `rules`, its location, and the result of its `rules_query`."""
    if isinstance(location, Path):
        return read_rules(location)
    if rows is not None:
        return rule_tables.from_json(rows, location)
    if rules is None:
        return RuleSet.from_texts([])
    if isinstance(rules, set | frozenset):
        return RuleSet.from_texts(sorted(rules, key=str))
    return RuleSet.from_texts(rules if isinstance(rules, list | tuple) else [rules])
