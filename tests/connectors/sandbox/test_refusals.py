import sys

import duckdb
import pytest

from connectors.outcomes import Outcome, SourceError
from connectors.sandbox import child as sandbox_child


def refusal(query, sql, **options):
    with pytest.raises(SourceError) as caught:
        query(sql, **options)
    assert caught.value.outcome == Outcome.INVALID_REQUEST
    return caught.value.detail


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("", "one SELECT"),
        ("SELECT 1; SELECT 2", "one SELECT"),
        ("DROP VIEW birds", "one SELECT"),
        ("CREATE TABLE x AS SELECT 1", "one SELECT"),
        ("ATTACH ':memory:' AS x", "one SELECT"),
        ("SET threads = 1", "one SELECT"),
        ("PRAGMA database_list", "one SELECT"),
        ("WITH d AS (DELETE FROM birds RETURNING *) SELECT * FROM d", "one SELECT"),
        ("WITH d AS (INSERT INTO birds FROM birds RETURNING *) SELECT 1", "one SELECT"),
        ("SELECT (WITH d AS (UPDATE birds SET seen = 0 RETURNING 1) FROM d)", "one SELECT"),
        ("FROM query('SELECT 1')", "not allowed"),
        ("FROM duckdb_settings()", "not allowed"),
        ("FROM range((SELECT count(*) FROM glob('*')))", "not allowed"),
        ("SELECT main.CURRENT_SETTING('home_directory')", "not allowed"),
        ("SELECT 'home_directory'.current_setting()", "not allowed"),
        ("SELECT pg_sleep(9)", "not allowed"),
        ("SHOW TABLES", "Tables: birds"),
        ("FROM information_schema.tables", "no table named"),
        ("WITH pg_settings AS (FROM pg_settings) FROM pg_settings", "no table named"),
        ("WITH RECURSIVE pg_settings AS (FROM pg_settings UNION FROM pg_settings) FROM pg_settings", "no table named"),
        ("FROM (WITH pg_settings AS (SELECT 1) SELECT 1), pg_settings", "no table named"),
        ("FROM colors", "Tables: colours"),
        ("SELECT sen FROM birds", '"seen"'),
        ("SELEC 1", "syntax error"),
        ("SELECT kind::INT FROM birds", "Could not convert"),
        ("SELECT ?", "parameter"),
        ("SELECT 1\0; DROP VIEW birds", "not valid text"),
        ("SELECT '\ud800'", "not valid text"),
        ("SELECT " + "1 + " * 30_000 + "1", "longer than"),
    ],
    ids=lambda value: ascii(value[:50]),
)
def test_refuses_with_a_reason_and_goes_on(query, sql, reason):
    assert reason in refusal(query, sql)
    assert query("SELECT sum(seen) FROM birds").rows == [[11]]


@pytest.mark.parametrize("depth", [400, 5000])
def test_deep_nesting_is_refused(query, depth):
    assert refusal(query, "SELECT " + "abs(" * depth + "1" + ")" * depth)


FILE_ACCESS = [
    "FROM '{folder}/private.csv'",
    "FROM read_text('{folder}/private.csv')",
    "COPY (SELECT 1) TO '{folder}/out.csv'",
    "WITH c AS (COPY (SELECT 1) TO '{folder}/out.csv') SELECT 1",
]


@pytest.mark.parametrize("sql", FILE_ACCESS)
def test_files_are_out_of_reach_by_either_layer(query, tmp_path, sql):
    (tmp_path / "private.csv").write_text("a\nhidden\n")
    assert "hidden" not in refusal(query, sql.format(folder=tmp_path))
    with sandbox_child._start_engine().cursor() as unguarded, pytest.raises(duckdb.Error):
        unguarded.execute(sql.format(folder=tmp_path)).fetchall()
    assert not (tmp_path / "out.csv").exists()


def test_the_connection_cannot_be_unlocked():
    with sandbox_child._start_engine().cursor() as unguarded, pytest.raises(duckdb.Error, match="locked"):
        unguarded.execute("SET enable_external_access = true")


def test_nothing_is_left_from_an_earlier_asker(query, tables):
    assert query("FROM colours").total == 2
    for sql in ("FROM colours", "FROM colour", "SELECT colour FROM birds"):
        detail = refusal(query, sql, tables=tables[:1])
        assert "colours" not in detail.replace(sql.split()[-1], "")


@pytest.mark.skipif(sys.platform != "linux", reason="the process's memory limit is set on Linux only")
@pytest.mark.parametrize("sql", ["SELECT len(range(400000000))", "SELECT repeat('x', 3000000000)"])
def test_runaway_memory(query, sql):
    assert "memory" in refusal(query, sql)
    assert query("SELECT 1").rows == [[1]]
