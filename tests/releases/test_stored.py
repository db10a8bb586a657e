"""What an earlier version stored still opens and grows."""

from pathlib import Path

from tests.releases.growing import assert_exact, assert_hidden_in_every_union, day, load, release


def test_a_release_in_format_1_is_extended(con):
    con.execute(Path(__file__).with_name("format_1.sql").read_text("utf-8"))
    source, sent = load(con, "sales"), load(con)
    assert sent != source and con.sql("FROM sales_sanitized_side_effects WHERE kind = 'hidden'").fetchall()
    history = con.sql("SELECT COLUMNS(*)::VARCHAR FROM arh_audit.runs").fetchall()

    release(con, source)
    assert load(con) == sent
    assert con.sql("SELECT count(DISTINCT source_fingerprint) FROM arh_audit.runs").fetchall() == [(2,)]

    summary = release(con, source | day(2))
    assert load(con).items() > sent.items()
    assert con.sql("SELECT COLUMNS(*)::VARCHAR FROM arh_audit.runs").fetchall()[:2] == history
    assert_hidden_in_every_union(load(con), ["a => b"])
    assert_exact(con, summary, ["a => b"])
