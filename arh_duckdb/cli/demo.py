import sys
from pathlib import Path

import click

from arh_duckdb import demo, pipeline
from arh_duckdb.api.python import hide_rules, mine_rules
from arh_duckdb.audit.tables import require_run
from arh_duckdb.backends.duckdb.source import Source
from arh_duckdb.cli import display, options
from arh_duckdb.cli.terminal import command, working
from arh_duckdb.engine.catalog import Catalog
from arh_duckdb.formats.source import connect
from arh_duckdb.formats.style import FileStyle
from arh_duckdb.model.errors import ArhError
from arh_duckdb.outputs.bundle import Member
from arh_duckdb.outputs.file import StagedFile
from arh_duckdb.report.review import Review


@command
@click.option("--save", type=options.PATH, help="Instead, write the shop's table `sales` to a file to try things on.")
def main(save: Path | None) -> None:
    """Mine a made-up shop's orders, hide two rules, and show the cost and what a receiver can still find."""
    with connect() as db:
        db.run(f"CREATE TABLE sales AS FROM {db.expose('shop', demo.shop())}")
        if save:
            _save(Source.stored(Catalog(db), "sales"), save)
            return
        orders, rows = db.rows("SELECT count(DISTINCT order_id), count(*) FROM sales")[0]
        thresholds = f"a support of {demo.MIN_SUPPORT:.0%} and a confidence of {demo.MIN_CONFIDENCE:.0%}"
        _heading(f"1. A shop is about to share {orders:,} orders ({rows:,} rows).")
        rules = mine_rules(db.cursor, "sales", min_support=demo.MIN_SUPPORT, min_confidence=demo.MIN_CONFIDENCE)
        click.echo(f"\nAt {thresholds}, anyone can mine {len(rules)} rules from them. The most common:\n")
        display.print_table(
            rules.order("count DESC, confidence DESC").limit(12).to_arrow_table().to_pylist(), display.MINED
        )
        _heading("2. The shop wants to keep two to itself: " + " and ".join(f"'{rule}'" for rule in demo.SECRETS) + ".")
        click.echo(
            "\nTheir longer forms, with more items, would give them away and are hidden too.\n"
            "Each secret goes to a depth of its own under the thresholds, among innocent rules.\n"
        )
        with working():
            summary = hide_rules(
                db.cursor, "sales", demo.SECRETS, min_support=demo.MIN_SUPPORT, min_confidence=demo.MIN_CONFIDENCE
            )
            run = require_run(Catalog(db), "sales_sanitized")
            review = Review.of(db, run)
        display.print_outcome(db, run, summary)
        display.print_review(review)
        _heading("3. Try it yourself:")
        flags = f"--rule '{demo.SECRETS[0]}' --min-support {demo.MIN_SUPPORT:.0%}"
        flags += f" --min-confidence {demo.MIN_CONFIDENCE:.0%}"
        click.echo(
            "\n  arh demo --save shop.csv\n"
            f"  arh hide shop.csv {flags} -o shared.csv --report report.html\n"
            f"  arh exposure shared.csv {flags}"
        )


def _heading(text: str) -> None:
    """The text is our own, so on a terminal it may go past the stream that escapes control codes."""
    is_terminal = sys.stdout.isatty()
    click.secho(f"\n{text}", bold=True, color=is_terminal, file=sys.__stdout__ if is_terminal else None)


def _save(source: Source, path: Path) -> None:
    if path.exists():
        raise ArhError(f"{path} exists already. Choose another name.")
    with StagedFile(source.db, path, FileStyle("duckdb"), replace=False) as file:
        pipeline.export([Member(source.table.label, source.table)], file)
    click.echo(f"Wrote {path}, with the columns order_id and item.")
