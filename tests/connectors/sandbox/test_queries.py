from dataclasses import replace
from datetime import date
from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connectors.outcomes import Outcome, SourceError


def test_a_grouped_query(query):
    result = query("SELECT kind, sum(seen) AS n FROM birds GROUP BY 1 ORDER BY 2 DESC;")
    assert (result.columns, result.rows) == (("kind", "n"), [["Wren", 6], ["Robin", 5]])
    assert (result.total, result.truncated) == (2, False)


@pytest.mark.parametrize(
    ("expression", "cell"),
    [
        ("12.00::DECIMAL(9, 2)", 12),
        ("12.50::DECIMAL(9, 2)", 12.5),
        ("10::HUGEINT * 9223372036854775807", 92233720368547758070),
        ("'nan'::DOUBLE", None),
        ("'-inf'::DOUBLE", None),
        ("true", True),
        ("NULL", None),
        ("DATE '2030-01-05'", "2030-01-05"),
        ("date_trunc('month', DATE '2030-01-05')", "2030-01-01"),
        ("TIMESTAMP '2030-01-05 09:30'", "2030-01-05T09:30:00"),
        ("TIME '09:30'", "09:30:00"),
        ("['甲', 'b']", '["甲", "b"]'),
        ("{'a': 1.0}", "{a: 1}"),
        ("'two\nlines'", "two\nlines"),
        ("repeat('x', 5000)", "x" * 2000 + "… [cut]"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_cells_are_ready_for_json(query, expression, cell):
    [[found]] = query(f"SELECT {expression}").rows
    assert (found, type(found)) == (cell, type(cell))


@pytest.mark.parametrize(("rows", "max_rows"), [(0, 3), (3, 3), (4, 3), (500_000, 3), (5, 0)])
def test_a_cut_result_keeps_its_true_total(query, rows, max_rows):
    result = query(f"SELECT range, range FROM range({rows}) ORDER BY 1; -- two columns of one name", max_rows=max_rows)
    assert result.rows == [[n, n] for n in range(min(rows, max_rows))]
    assert (result.total, result.truncated) == (rows, rows > max_rows)


@pytest.mark.parametrize(
    ("sql", "read", "columns"),
    [
        ("SELECT 1640", "", ""),
        ("SELECT count(*) FROM Birds", "birds", ""),
        ("SELECT sum(SEEN) AS n FROM main.birds WHERE kind = 'x' ORDER BY n", "birds", "seen kind"),
        ("FROM birds", "birds", "kind seen day"),
        ("SELECT b FROM birds b", "birds", "kind seen day"),
        ("SELECT #2 FROM birds", "birds", "kind seen day"),
        ("SELECT b FROM birds AS x(a, b)", "birds", "kind seen day"),
        ("SELECT c.* FROM birds JOIN colours c USING (kind)", "birds colours", "kind colour"),
        ("WITH x AS (SELECT seen FROM birds) SELECT * FROM x", "birds", "seen"),
        ("WITH birds AS (SELECT 1640) SELECT * FROM birds", "", ""),
        ("WITH birds AS (SELECT day FROM birds) SELECT * FROM birds", "birds", "day"),
        ("WITH unused AS (FROM birds) SELECT 1640", "", ""),
        ("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3) FROM n", "", ""),
        ("SELECT (SELECT max(seen) FROM birds) UNION SELECT len(colour) FROM colours", "birds colours", "seen colour"),
        ("PIVOT birds ON kind IN ('Wren') USING sum(seen)", "birds", "kind seen day"),
        ("SELECT rank() OVER (PARTITION BY kind ORDER BY day) r FROM birds QUALIFY r = 1", "birds", "kind day"),
        ("SELECT sum(seen) FILTER (day > '2030-01-06') FROM birds GROUP BY ROLLUP (kind)", "birds", "kind seen day"),
        ("SELECT list_transform([seen], lambda x: x + 1) FROM birds, unnest([1])", "birds", "seen"),
        ("DESCRIBE colours", "colours", "kind colour"),
        ("SELECT 名稱 FROM 鳥類", "鳥類", "名稱"),
    ],
)
def test_says_what_the_query_reads(query, sql, read, columns):
    result = query(sql, max_rows=0)  # so that each shape of query is counted too
    assert result.total > 0
    assert (sorted(result.tables), result.columns_used) == (read.split(), set(columns.split()))


def test_the_clock_can_be_set(query):
    sql = "SELECT current_date, today() - 1, year(now()), current_timestamp::DATE"
    assert query(sql, today=date(2001, 3, 4)).rows == [["2001-03-04", "2001-03-03", 2001, "2001-03-04"]]
    assert query("SELECT year(current_date) > 2001").rows == [[True]]


words = st.text("aAbBéÉ", min_size=1, max_size=2)


@settings(max_examples=12)
@given(values=st.lists(words, min_size=1, max_size=12), wanted=words, encoded=st.booleans())
def test_text_compares_alike_in_any_case(query, make_table, values, wanted, encoded):
    """A filter pushed down to Arrow would compare exactly, and lose rows without a word."""
    column = pa.array(values * 400)
    table = make_table("t", v=column.dictionary_encode() if encoded else column)
    same = 400 * sum(value.lower() == wanted.lower() for value in values)
    counts = {
        f"count(*) FROM t WHERE v = '{wanted}'": same,
        f"count(*) FROM t WHERE v <> '{wanted}'": len(column) - same,
        f"count(*) FROM t WHERE v IN ('{wanted}', 'x', 'y', 'z', 'xx', 'yy', 'zz')": same,
        f"count(*) FROM t WHERE v LIKE '{wanted}'": same,
        f"count(*) FROM t WHERE v BETWEEN '{wanted}' AND '{wanted}'": same,
        f"count(*) FROM t JOIN (VALUES ('{wanted}')) w(v) USING (v)": same,
        f"count(*) FROM t WHERE v IN (SELECT '{wanted}')": same,
        "count(DISTINCT v) FROM t": len({value.lower() for value in values}),
        "count(*) FROM (SELECT v FROM t GROUP BY v)": len({value.lower() for value in values}),
        "lower(v) FROM t ORDER BY t.v LIMIT 1": min(value.lower() for value in values),
    }
    assert query("SELECT " + ", ".join(f"(SELECT {sql})" for sql in counts), [table]).rows == [list(counts.values())]


def test_a_lost_cache_file_is_not_blamed_on_the_query(query, tables, tmp_path):
    with pytest.raises(SourceError) as caught:
        query("FROM birds", [replace(tables[0], data=tmp_path / "gone.arrow")])
    assert caught.value.outcome == Outcome.UNAVAILABLE
    assert str(tmp_path) not in caught.value.detail


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("median(x)", 1.375),
        ("MEDIAN(DISTINCT x * 2) FILTER (x > 0)", 2.75),
        ("median(x) OVER ()", 1.375),
        ("x.median()", 1.375),
        ("t.x.quantile_cont(0.5)", 1.375),
        ("quantile_cont(x, 0.25)", 1.3125),
        ("quantile_cont(x, [0.5])", "[1.375]"),
        ("percentile_cont(0.25) WITHIN GROUP (ORDER BY x DESC)", 1.4375),
        ("mad(x)", 0.125),
        ("list_median(list(x))", 1.375),
        ("(SELECT max(m) FROM (SELECT median(x) AS m FROM t))", 1.375),
        (
            "median(x) || ' ' || median(day)::DATE || ' ' || median('it''s 鳥') || ' ' || sum(x)",
            "1.375 2030-01-02 it's 鳥 2.75",
        ),
    ],
)
def test_a_median_of_decimals_is_not_cut_to_their_scale(query, make_table, expression, value):
    table = make_table("t", x=[Decimal("1.25"), Decimal("1.50")], day=[date(2030, 1, 1), date(2030, 1, 3)])
    result = query(f"SELECT {expression} FROM t", [table])
    assert result.rows[0] == [value]
    assert "as_double" not in result.columns[0]
