"""Writes a sanitized table to a fresh file that holds nothing else, and recounts that file before it appears."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from arh_duckdb.engine.database import Database
from arh_duckdb.engine.table import Table
from arh_duckdb.errors import CannotHide
from arh_duckdb.files import delimited, lines, typed
from arh_duckdb.files.safety import staged
from arh_duckdb.files.source import read_table
from arh_duckdb.files.style import Style
from arh_duckdb.layouts.detect import choose_layout
from arh_duckdb.progress import report
from arh_duckdb.rules import Rule, parse_rule
from arh_duckdb.sanitize.audit import Run
from arh_duckdb.sanitize.counting import Supports, count_rules
from arh_duckdb.sanitize.items import Items
from arh_duckdb.settings import FileReading, Verifying


def export(db: Database, table: Table, run: Run | None, path: Path, source: Style, *, overwrite: bool) -> None:
    """`run` wrote `table` from a source of this style. Without it, nothing can be recounted."""
    name, settings = (run.output.table, run.verifying) if run else (table.label, Verifying())
    with staged(path, replace=overwrite) as place:
        draft = Draft.write(db, table, source, settings, name, place)
        if run:
            rules = [parse_rule(text) for text in run.settings["rules"]]
            supports = draft.recount(rules)
            for rule in supports.visible(settings.target()):
                raise CannotHide(f"'{rule}' is visible in {table.label}, which has changed since it was sanitized.")
            if supports != run.supports(db) and supports != draft.count(draft.table, rules):
                raise draft.misread()


@dataclass(frozen=True)
class Draft:
    """A table, and the file that it was written to."""

    db: Database
    table: Table
    settings: Verifying
    name: str
    """What a DuckDB file calls the table."""
    path: Path
    style: Style

    @classmethod
    def write(cls, db: Database, table: Table, source: Style, settings: Verifying, name: str, path: Path) -> "Draft":
        report(f"Writing {path.name}")
        style = source.for_output(path)
        table = replace(table, from_text=source.is_text, delimiter=source.delimiter if source.kind == "lines" else None)
        if style.kind == "lines":
            lines.write(db, table, style, path)
        elif style.kind == "delimited":
            delimited.write(db, table, style, path)
        else:
            typed.write(db, _typed(db, table, settings, source), style, path, name)
        return cls(db, table, settings, name, path, style)

    def recount(self, rules: Sequence[Rule]) -> Supports:
        """The rules' counts in the file, read afresh."""
        if not self.db.value(f"SELECT count(*) FROM {self.table.sql}"):  # the file may not even have columns
            return Supports(0, dict.fromkeys(rules, (0, 0)))
        return self.count(self._read_back(), rules)

    def misread(self) -> CannotHide:
        """The error for a file whose counts are not the table's. A misread item would look hidden."""
        return CannotHide(f"{self.path.name} would not read back as it was written. Choose another format.")

    def count(self, table: Table, rules: Sequence[Rule]) -> Supports:
        settings = replace(self.settings, layout="list") if self.settings.layout == "baskets" else self.settings
        return count_rules(Items(self.db, choose_layout(self.db, table, settings), settings.ignore_case), rules)

    def _read_back(self) -> Table:
        style = self.style
        if style.kind == "duckdb":
            return typed.read_database(self.db, self.path, self.name)
        names = [column.name for column in self.table.columns]
        file = FileReading(delimiter=style.delimiter, encoding=style.encoding, header=style.header, names=names)
        file = replace(file, header=False, names=()) if style.kind == "lines" else file
        reading = replace(self.settings, layout="baskets" if style.kind == "lines" else "list")
        return read_table(self.db, self.path, file, reading)[0]


def _typed(db: Database, table: Table, settings: Verifying, source: Style) -> Table:
    if not table.from_text:
        return table
    layout = choose_layout(db, table, settings)
    table = lines.as_lists(db, table) if source.kind == "lines" else table
    return typed.with_types(db, table, [*layout.key, *layout.item_columns], decimal_comma=source.delimiter == ";")
