"""A join in free SQL that repeats what is added up is sent back, and a sound one is not."""

import pytest

PAIRS = "budget b JOIN actuals a ON a.dept = b.dept"
LINES = "lines l JOIN orders o USING (order_id)"


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT b.dept, sum(b.amount), sum(a.amount) FROM {PAIRS} GROUP BY 1",
        "SELECT dept, sum(actuals.amount - budget.amount) AS over FROM budget JOIN actuals USING (dept) GROUP BY ALL",
        "SELECT b.dept AS d, sum(b.amount) AS s FROM budget b, actuals a WHERE a.dept = b.dept GROUP BY d ORDER BY s",
        f"WITH j AS (SELECT b.dept, b.amount AS plan FROM {PAIRS}) SELECT dept, sum(plan) FROM j GROUP BY dept",
        f"WITH j AS (SELECT b.* FROM {PAIRS}) SELECT sum(amount) / (SELECT max(amount) FROM j) FROM j",
        f"SELECT sum(gap) FROM (SELECT a.amount - b.amount AS gap, rank() OVER (ORDER BY a.month) FROM {PAIRS})",
        f"WITH j AS (SELECT b.dept, sum(b.amount) AS s FROM {PAIRS} GROUP BY 1) SELECT * FROM j ORDER BY s LIMIT 1",
        "WITH b AS (SELECT dept, sum(amount) AS s FROM budget GROUP BY 1) "
        "SELECT sum(coalesce(a.amount, 0) - coalesce(b.s, 0)) FROM actuals a LEFT JOIN b USING (dept)",
        f"SELECT b.dept FROM {PAIRS} GROUP BY 1 HAVING sum(a.amount) > 1000",
        f"SELECT 'all', sum(b.amount) FROM {PAIRS} UNION ALL SELECT dept, amount FROM budget",
        f"SELECT b.dept, sum(sum(b.amount)) OVER () FROM {PAIRS} GROUP BY 1",
        f"SELECT count(*) FROM {PAIRS}",
        f"SELECT sum(o.freight) FROM {LINES}",
        f"SELECT avg(total) FROM {LINES}",
        f"SELECT count(o.order_id) FROM {LINES}",
        f"SELECT sum(CASE WHEN l.qty > 0 THEN o.total ELSE 0 END) FROM {LINES}",
        "SELECT sum(total) FROM orders NATURAL JOIN lines",
    ],
)
def test_sent_back(shop, sql):
    result = shop.sql(sql)
    assert result.outcome == "invalid_request"
    assert "more than once" in result.message


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT b.dept, sum(b.amount), sum(a.amount) FROM {PAIRS} AND a.month = b.month GROUP BY 1",
        f"SELECT region, sum(qty * price), count(*), count(DISTINCT order_id) FROM {LINES} "
        "JOIN customers USING (customer) GROUP BY ALL",
        "SELECT sum(qty * (price - cost)), avg(price - cost), sum(coalesce(price, cost)) "
        "FROM lines JOIN products USING (product)",
        "WITH b AS (SELECT dept, sum(amount) s FROM budget GROUP BY 1), "
        "a AS (SELECT dept, sum(amount) s FROM actuals GROUP BY 1) "
        "SELECT sum(a.s - b.s) FROM a FULL JOIN b USING (dept)",
        "SELECT a.order_id, b.order_id FROM orders a JOIN orders b ON a.customer = b.customer",
        "SELECT count(*) FROM orders a JOIN orders b ON a.total < b.total",
        "SELECT a.order_id, sum(b.total) FROM orders a JOIN orders b ON b.placed <= a.placed GROUP BY 1",
        f"SELECT l.product, sum(o.total) FROM {LINES} GROUP BY 1",
        f"SELECT order_id, avg(o.total), max(o.freight), sum(l.qty) FROM {LINES} GROUP BY 1",
        f"SELECT sum(o.total) FILTER (WHERE line_id % 2 = 0), "
        f"sum(CASE WHEN line_id % 2 = 1 THEN total END) FROM {LINES}",
        f"SELECT sum(CASE WHEN o.status = 'Paid' THEN 1 ELSE 0 END), count_if(o.total > 50) FROM {LINES}",
        f"SELECT avg((o.status = 'Paid')::INT), quantile_cont(qty, 0.9), count(1) FROM {LINES}",
        f"SELECT line_id, sum(qty) OVER (PARTITION BY customer ORDER BY line_id) FROM {LINES}",
        f"SELECT sum(total) FROM (SELECT DISTINCT order_id, total FROM {LINES})",
        "SELECT name, count(o.order_id), sum(total) FROM customers LEFT JOIN orders o USING (customer) GROUP BY 1",
        "SELECT status, sum(total) / max(t.s), sum(total / t.s), avg(total - t.s) "
        "FROM orders, (SELECT sum(total) AS s FROM orders) t GROUP BY 1",
        "SELECT sum(total) FROM orders SEMI JOIN lines USING (order_id)",
        "SELECT sum(total) FROM orders o WHERE EXISTS (SELECT 1 FROM lines l JOIN products USING (product) "
        "WHERE l.order_id = o.order_id)",
        f"WITH j(who, n) AS (SELECT customer, qty FROM {LINES}), t AS (SELECT who, sum(n) AS n FROM j GROUP BY 1) "
        "SELECT region, avg(n), median(n) FROM t JOIN customers c ON c.customer = t.who GROUP BY 1",
        "SELECT m.n, sum(total) FROM range(1, 13) m(n) LEFT JOIN orders ON month(placed) = m.n GROUP BY 1",
    ],
)
def test_not_sent_back(shop, sql):
    result = shop.sql(sql)
    assert (result.outcome, result.message) == ("ok", "")
    assert not result.data.notes


def test_a_join_that_cannot_be_tested_says_so(shop):
    inner = "SELECT sum(qty) FROM lines l JOIN products USING (product) WHERE l.order_id = o.order_id"
    assert "could not test" in shop.sql(f"SELECT ({inner}) AS units FROM orders o").data.notes[0]
