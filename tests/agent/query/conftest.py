import pytest

from tests.agent.query.desks import desk

FILES = {
    "orders": [
        ("order_id", "placed", "customer", "status", "freight", "total"),
        (1, "2024-02-28", "C1", "Paid", "$5", 100),
        (2, "2024-02-29", "C1", "Paid", "$7", 50),
        (3, "2025-02-28", "C2", "Void", "$2", 30),
        (4, "2025-03-10", "C2", "Paid", "$0", 80),
        (5, "2026-01-15", "C3", "", "$4", 60),
        (6, "2026-04-02", "C1", "Paid", "", 20),
        (7, "2026-05-12", "C2", "Paid", "$6", 90),
    ],
    "lines": [
        ("line_id", "order_id", "product", "qty", "price", "hours"),
        *[(n + 1, n // 2 + 1, f"P{n % 3}", n % 4 + 1, f"${n + 0.4}", n % 2 * 2) for n in range(14)],
    ],
    "customers": [
        ("customer", "name", "region", "status", "credit"),
        ("C1", "Alder", "North", "Active", 500),
        ("C2", "Birch", "North", "Paid", 300),
        ("C3", "Cedar", "South", "Active", 200),
        ("C4", "Dogwood", "South", "Active", 100),
    ],
    "products": [("product", "name", "cost"), ("P0", "Pen", 1), ("P1", "Ink", 2), ("P2", "Pad", 3)],
    "transfers": [
        ("sender", "receiver", "sent", "arrived", "weight"),
        ("C1", "C2", "2026-01-05 09:00", "2026-01-07", 3),
        ("C1", "C2", "2026-01-09 10:00", "2026-01-09", 4),
    ],
    "budget": [("dept", "month", "amount"), *[(it, f"2026-0{n}-01", 100) for it in ("IT", "HR") for n in range(1, 7)]],
    "actuals": [
        ("dept", "month", "amount"),
        *[(it, f"2026-0{n}-01", 90 + n) for it in ("IT", "HR") for n in range(1, 7)],
    ],
}
TABLES = {
    "orders": {"joins": {"customer": "customers.customer"}},
    "lines": {"joins": {"order_id": "orders.order_id", "product": "products.product"}},
    "transfers": {"joins": {"sender": "customers.customer", "receiver": "customers.customer"}},
    "budget": {"joins": {"dept": "actuals.dept"}},
}
METRICS = {
    "sales": {"table": "orders", "sql": "sum(total)", "unit": "NT$", "synonyms": ["營收", "sales (net)"]},
    "postage": {"table": "orders", "sql": "sum(freight)"},
    "effort": {"table": "lines", "sql": "avg(hours)", "unit": "hours"},
    "kept": {"table": "orders", "sql": "sum(total) filter (where status != 'Void')"},
    "void_rate": {"table": "orders", "sql": "count(*) filter (where status = 'Void') / count(*)"},
    "line_rate": {"table": "lines", "sql": "sum(qty) / count(*)"},
    "thousands": {"table": "orders", "sql": "sum(total) / 1000"},
    "cross": {"table": "lines", "sql": "sum(qty) * sum(hours)"},
}
GLOSSARY = {"region": ["地區"], "North": ["北區"], "orders": ["訂單"], "freight": ["運費"], "status": ["狀態"]}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with desk(tmp_path_factory.mktemp("shop"), FILES, tables=TABLES, metrics=METRICS, glossary=GLOSSARY) as it:
        yield it
