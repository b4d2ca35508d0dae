"""Refusals, kinds, units and words, on a small shop."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.agent.query.desks import desk


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"metric": "sales", "group_by": "lines.product"}, "No known join leads from a row of orders to one row of"),
        ({"metric": "sum(budget.amount)", "where": "actuals.amount > 5"}, "values of actuals.dept repeat"),
        ({"metric": ["sum(budget.amount)", "sum(actuals.amount)"], "where": "actuals.amount > 92"}, "filter (where"),
        ({"metric": ["count(orders)", "count(customers)"], "filters": {"orders.status": "Paid"}}, "No known join"),
        ({"metric": "sum(lines.price + orders.freight)"}, "counts a row of orders once for each row of lines"),
        ({"metric": "sum(weight)", "group_by": "region"}, "Several joins lead from transfers to customers"),
        ({"metric": "sum(weight)", "period": "2026"}, "Set date_column to one of: transfers.sent, transfers.arrived."),
        ({"metric": "sum(qty)", "group_by": "name"}, "Say which name: "),
        ({"metric": "sum(amount)"}, "Several tables have amount: actuals, budget"),
        ({"metric": "effort", "group_by": "product", "add": "share"}, "effort doesn't add up over groups"),
        ({"metric": "cross", "group_by": "product", "add": "share"}, "cross doesn't add up"),
        ({"metric": "count_distinct(lines.product)", "group_by": "qty", "add": "running_total"}, "doesn't add up"),
        ({"metric": "sales", "group_by": ["month", "region"], "add": "running_total"}, "other groups in `within`"),
        ({"metric": "sales", "group_by": "year", "add": "running_total", "having": "sales > 1"}, "can't skip"),
        ({"metric": "sales", "group_by": "region", "add": "rank", "having": "rank < 3"}, "For a rank, use limit"),
        ({"metric": "sales", "group_by": "month", "limit": 2}, "Give `order` with `limit`"),
        ({"columns": ["orders.total", "status"], "within": "status", "limit": 1}, "Give `sort`"),
        ({"metric": "sales", "compare": "previous"}, "needs `period`"),
        ({"metric": "sales", "group_by": "placed", "period": "2025", "compare": "previous"}, "would not meet"),
        ({"metric": "sales", "group_by": "month", "period": "2025-Q1", "compare": "2024"}, "of the same length"),
        ({"metric": "sum(budget.amount)", "group_by": "week"}, "one date per month"),
        ({"metric": "sum(void_rate)"}, "which has no sum"),
        ({"metric": "sum(orders.status)"}, "holds text"),
        # Each of these would give a figure for something else, if the part that it doesn't know were dropped.
        ({"metric": "sum(round(price))"}, "Use query_tables"),
        ({"metric": "avg(nullif(hours, 0))"}, "Use query_tables"),
        ({"metric": "max(qty, hours)"}, "Use query_tables"),
        ({"metric": "sum(distinct qty)"}, "Use query_tables"),
        ({"metric": "sales", "where": "status like 'P_id'"}, "no _"),
        ({"metric": "sales", "where": "status like customer"}, "no condition"),
        ({"metric": "sales", "where": "total > 5; total < 9"}, "query_tables"),
        ({"metric": "kept filter (where total > 1)"}, "one plain aggregate"),  # its own "!=" drops blanks
        ({"metric": "sales", "where": f"total > {'9' * 400}.5"}, "not a number"),
        ({"metric": "(" * 400 + "sales" + ")" * 400}, ""),
        ({"metric": ["sales as m0", *(f"{'+'.join([f'm{n}'] * 20)} as m{n + 1}" for n in range(11))]}, "too long"),
    ],
)
def test_refusals_say_what_to_mend(shop, arguments, message):
    assert message in shop.refusal(**arguments)


@pytest.mark.parametrize(
    ("metric", "name", "value", "kind", "unit"),
    [
        ("sum(total)", "sum(orders.total)", 430, "total", "NT$"),
        ("COUNT(orders.*)", "count(orders)", 7, "count", ""),
        ("count(distinct orders.customer)", "count_distinct(orders.customer)", 3, "distinct", ""),
        ("sales (net)", "sales", 430, "total", "NT$"),
        ("-sales", "-sales", -430, "total", ""),
        ("postage", "postage", 24, "total", "$"),
        ("count(postage)", "count(postage)", 5, "count", ""),
        ("effort", "effort", 1, "average", "hours"),
        ("sum(effort)", "sum(lines.hours)", 14, "total", "hours"),
        ("thousands", "thousands", 0.43, "total", ""),
        ("void_rate", "void_rate", 1 / 7, "ratio", "%"),
        ("line_rate", "line_rate", 33 / 14, "ratio", ""),
        ("sales / count(orders) as basket", "basket", 430 / 7, "ratio", "NT$"),
        ("sum(price) / sum(hours) as hourly_rate", "hourly_rate", 96.6 / 14, "ratio", ""),
        ("count(orders) filter (where total > 80) / count(orders) as big", "big", 2 / 7, "ratio", "%"),
        ("sales filter (where region = 'north') / sales as north_share", "north_share", 37 / 43, "ratio", "%"),
        ("round(sum(total) / nullif(count(orders), 0), 1) as each", "each", 430 / 7, "ratio", "NT$"),
        ("avg(arrived - sent) as days", "days", 1, "average", ""),
        ("count(transfers) filter (where sent > arrived) as odd", "odd", 0, "count", ""),
    ],
)
def test_a_measure_has_a_name_a_kind_and_a_unit(shop, metric, name, value, kind, unit):
    data = shop.data(metric=metric)
    (heading,) = data.headings
    assert (heading.name, data.rows, heading.kind, heading.style.unit) == (name, [[pytest.approx(value)]], kind, unit)


@pytest.mark.parametrize(
    ("arguments", "rows"),
    [
        (
            {"metric": "sales", "group_by": "region", "sort": "region", "add": "rank"},
            [["North", 370, 1], ["South", 60, 2]],
        ),
        ({"metric": "count(orders)", "group_by": "name", "having": "count(*) = 0"}, [["Dogwood", 0]]),
        (
            {"metric": "count(orders)", "group_by": "name", "where": "region = 'North'", "order": "lowest"},
            [["Alder", 3], ["Birch", 3]],
        ),
        ({"metric": "count(orders)", "group_by": "status", "period": "2025-07"}, [["Paid", 0], ["Void", 0]]),
        (
            {"metric": "count(orders)", "group_by": "weekday", "sort": "weekday", "period": "2025"},
            [["Monday", 1], ["Friday", 1]],
        ),
        ({"metric": "count(orders)", "filters": {"total": [50]}, "where": "status != ''"}, [[1]]),
        ({"metric": "sum(qty)", "period": "2024", "date_column": "orders.placed"}, [[10]]),
        (
            {"metric": "sales", "group_by": "day", "period": "2025-02", "compare": "year_before"},
            [["2025-02-28", 30, 100, -70, -0.7]],
        ),
        (
            {"columns": ["line_id", "qty * 2 as twice"], "sort": "twice", "order": "highest", "limit": 1},
            [[4, 8], [8, 8], [12, 8]],
        ),
    ],
)
def test_rows(shop, arguments, rows):
    assert shop.data(**arguments).rows == rows


def test_what_is_not_there_is_not_a_zero(shop):
    assert shop.query(metric="sales", where="region = 'West'").missing.near == ("North", "South")
    assert shop.query(metric="sales", filters={"order_id": 99}).missing.reason == "value"
    assert shop.query(metric="sales", period="2019").missing.reason == "period"
    data = shop.data(metric="sales", group_by="region", filters={"region": ["North", "South"]}, period="2025")
    assert (data.rows, data.notes) == ([["North", 110]], ("no rows match South.",))


@pytest.mark.parametrize(
    ("period", "earlier"),
    [
        ("quarter to date", "2026-01-01..2026-02-20"),
        ("year to date", "2025-01-01..2025-05-20"),
        ("2026-03", "2026-02-01..2026-02-28"),
        ("2026-03-01..2026-03-07", "2026-02-22..2026-02-28"),
        ("2026-03-10..2026-03-19", "2026-02-28..2026-03-09"),
    ],
)
def test_the_previous_period(shop, period, earlier):
    assert str(shop.data(metric="count(orders)", period=period, compare="previous").query.compare.period) == earlier


def test_an_unfinished_period_says_so(shop):
    data = shop.data(metric="sales", period="this month", compare="previous")
    assert data.columns == ("sales", "previous", "change", "change_pct", "like_for_like", "like_for_like_pct")
    assert data.notes == (
        "the later period is unfinished: its data ends on 2026-05-12. "
        "Like for like, it is compared with 2026-04-01 to 2026-04-12.",
    )
    ahead = shop.data(metric="sum(budget.amount)", period="this month", compare="previous")
    assert ahead.notes == ("the later period is unfinished: it ends on 2026-05-31.",)


@pytest.mark.parametrize(
    ("arguments", "english", "chinese"),
    [
        (
            {"metric": "count(postage)", "period": "2025-02-28"},
            "Number of rows in orders with freight other than $0 (2025-02-28)",
            "運費不是$0 的訂單的筆數（2025-02-28）",
        ),
        (
            {"metric": "sum(orders.total)", "where": ["placed < '2026-01-01'", "freight >= 2.125"]},
            "Total in orders (placed before 2026-01-01; freight at least $2.125)",
            "Total 合計（placed 早於 2026-01-01；運費至少$2.125）",
        ),
        (
            {
                "metric": "sales",
                "group_by": ["region", "status"],
                "within": "region",
                "limit": 2,
                "period": "2025-02-28",
            },
            "Sales by region and status (2025-02-28; top 2 by sales in each region)",
            "各地區、狀態的營收（2025-02-28；各地區中營收最高的 2 項）",
        ),
        (
            {
                "metric": "sales",
                "group_by": "month",
                "period": "2025",
                "compare": "year_before",
                "exclude": {"region": "北區"},
                "having": "sales > 5",
            },
            "Sales by month (leaving out region North; 2025-01-01 to 2025-12-31; each against a year before; "
            "sales over NT$5)",
            "各月的營收（不含地區：北區；2025-01-01 至 2025-12-31；各對比前一年同期；營收高於 NT$5）",
        ),
        (
            {"metric": ["sum(budget.amount)", "sum(actuals.amount)"], "period": "2026-01"},
            "Total amount in budget, total amount in actuals (2026-01-01 to 2026-01-31)",
            "Budget 的 amount 合計、actuals 的 amount 合計（2026-01-01 至 2026-01-31）",
        ),
        (
            {"columns": "orders.total", "where": "weekday(placed) in ('Saturday', 'Sunday') or freight is null"},
            "Rows of orders (weekday of placed Saturday or Sunday, or no freight)",
            "訂單的資料（placed 的星期為週六或週日，或沒有運費）",
        ),
    ],
)
def test_words(shop, arguments, english, chinese):
    assert (shop.data(**arguments).meaning, shop.in_chinese().data(**arguments).meaning) == (english, chinese)


NAMES = ["order", "2024_total", "2024", "金額", "filter", "select", "c0", "n", "stretch"]
LABELS = ["O'Brien", "a\\b\\", 'say "hi"', "'; DROP TABLE t; --", "{0}", "50% off_", "台北"]


def test_any_name_and_any_label_come_through(tmp_path):
    rows = [(label, f"2026-0{n + 1}-0{n + 1}", *range(n, n + len(NAMES))) for n, label in enumerate(LABELS)]
    with desk(tmp_path, {"group": [("label", "day", *NAMES), *rows]}) as it:
        columns = [column.name for column in it.run.catalog.tables["group"].columns[2:]]
        for n, name in enumerate(columns):
            data = it.data(
                metric=f"max(group.{name})", where=f"group.{name} >= 0", period="2026-02", compare="previous"
            )
            assert (data.columns[0], data.rows[0][:2]) == (f"max(group.{name})", [n + 1, n])
        for n, label in enumerate(LABELS):
            literal = "'" + label.replace("'", "''") + "'"
            where = [f"label = {literal}", f"contains(label, {literal})"]
            assert it.data(metric="sum(order)", group_by="label", filters={"label": label}, where=where).rows == [
                [label, n]
            ]


PIECES = "sales sum( count( max( year( ) ) ( orders orders.total total status placed region month * + - / , . = > in is"
PIECES += (
    " not null like or as filter where distinct ' \" \\ ; -- /* 'Paid' '%a' '2025-01-01' 0 1e9 -1.5 金額 select {0}"
)
PIECES += " from customers current_date 0001-01-01..0001-02-01 previous change_pct " + "9" * 40
texts = st.lists(st.sampled_from(PIECES.split()), min_size=1, max_size=7).map(" ".join) | st.text(max_size=8)
ARGUMENTS = "metric columns group_by where having sort within period compare date_column".split()


@settings(max_examples=300)
@given(st.sampled_from(ARGUMENTS), texts, st.sampled_from(["{}", "sum({})", "total > {}", "sales + {}", "sales as {}"]))
def test_any_text_is_refused_or_read_and_none_reaches_the_sql(shop, argument, text, frame):
    arguments = {} if argument == "columns" else {"metric": "sales", "group_by": "status"}
    result = shop.query(**arguments | {argument: frame.format(text)})
    assert result.outcome in ("ok", "invalid_request", "not_found")
    assert "Parser Error" not in result.message
    assert not result.data or set(result.data.tables) <= {"orders", "customers"}
    assert not result.data or not re.search(r";|--|/\*|select|\{", re.sub(r"'[^']*'", "", result.data.sql))
