"""A bicycle shop's folder with no settings, and its rows for working out what the answers should be."""

import random
from collections import namedtuple
from datetime import date, timedelta

from tests.workspaces import TODAY, as_csv, write

Line = namedtuple("Line", "order day shipped customer town status note product kind quantity price")
PRODUCTS = {
    "Roadster": ("Bikes", 900, 4),
    "Tandem": ("Bikes", 1_500, 0),
    "Helmet": ("Gear", 60, 30),
    "Lock": ("Gear", 25, 12),
}
CUSTOMERS = {
    "Ash Cycles": "Hull",
    "Birch Hire": "Hull",
    "Cedar Club": "York",
    "Damson Tours": "Bath",
    "Elm Couriers": "York",
}
STAFF = [
    ("E1", "Ada Moss", "Workshop", "F", "2019-03-01", "", 41_000),
    ("E2", "Ben Okoro", "Workshop", "M", "2025-06-10", "", 33_000),
    ("E3", "Cai Lund", "Counter", "F", "2022-01-17", "2025-11-30", 29_000),
    ("E4", "Dee Park", "Counter", "F", "2025-09-01", "", 27_000),
    ("E5", "Eli Roth", "Counter", "M", "2016-05-23", "", 52_000),
]
BUDGETS = {"Rent": (1_000, 1_000), "Tools": (300, 420), "Adverts": (500, 380)}  # planned and spent, each month
ISSUES = [
    (
        "Issue key",
        "Summary",
        "Issue Type",
        "Status",
        "Assignee",
        "Due date",
        "Updated",
        "Sprint",
        "Custom field (Story Points)",
    ),
    ("BK-1", "Rewire the stands", "Task", "Done", "Ines", "2026-05-01", "2026-05-02", "Sprint 4", 3),
    ("BK-2", "Till prints twice", "Bug", "In Progress", "Ines", "2026-05-10", "2026-05-19", "Sprint 4", 5),
    ("BK-3", "Repaint the sign", "Task", "Blocked", "Omar", "2026-06-30", "2026-04-28", "Sprint 4", 2),
    ("BK-4", "Order new racks", "Task", "To Do", "", "", "2026-04-02", "Sprint 3", 8),
]


def lines():
    """Elm Couriers has never ordered."""
    chance, found = random.Random(11), []
    for n in range(160):
        day, customer = date(2025, 1, 1) + timedelta(3 * n), chance.choice(list(CUSTOMERS)[:4])
        shipped = None if n % 20 == 19 else day + timedelta(chance.randrange(1, 9))
        status, note = "Shipped" if shipped else "Packing", "Frame arrived scratched" if n % 16 == 0 else ""
        for product in chance.sample(list(PRODUCTS), chance.randrange(1, 4)):
            kind, price, _ = PRODUCTS[product]
            row = (7_000 + n, day, shipped, customer, CUSTOMERS[customer], status, note, product, kind)
            found.append(Line(*row, chance.randrange(1, 6), price))
    return found


def revenue(keep=lambda it: True):
    return sum(it.quantity * it.price for it in lines() if keep(it))


def orders(keep=lambda it: True):
    return len({it.order for it in lines() if keep(it)})


def shop(folder):
    customers, products = (
        {name: f"{letter}{n}" for n, name in enumerate(it, 11)}
        for letter, it in zip("CP", (CUSTOMERS, PRODUCTS), strict=True)
    )
    heads = {it.order: (it.order, it.day, it.shipped, customers[it.customer], it.status, it.note) for it in lines()}
    months = [f"2026-0{n}" for n in range(1, TODAY.month)]
    tables = {
        "orders": [("Order No", "Order Date", "Shipped Date", "Customer ID", "Status", "Notes"), *heads.values()],
        "order_lines": [
            ("Order No", "Product ID", "Qty", "Unit Price"),
            *((it.order, products[it.product], it.quantity, it.price) for it in lines()),
        ],
        "customers": [
            ("Customer ID", "Customer Name", "Town"),
            *((customers[it], it, town) for it, town in CUSTOMERS.items()),
        ],
        "products": [
            ("Product ID", "Product Name", "Category", "List Price", "On Hand"),
            *((products[it], it, *rest) for it, rest in PRODUCTS.items()),
        ],
        "staff": [("Employee No", "Name", "Dept", "Gender", "Hire Date", "Leaving Date", "Annual Salary"), *STAFF],
        "overheads": [
            ("Month", "Account", "Budget", "Actual"),
            *((month, it, *both) for month in months for it, both in BUDGETS.items()),
        ],
        "jira": ISSUES,
    }
    return write(folder, {f"{name}.csv": as_csv(rows) for name, rows in tables.items()})
