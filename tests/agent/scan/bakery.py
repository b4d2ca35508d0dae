"""A bakery whose sales are steady but for what a test plants in them."""

import random
from datetime import date, timedelta

import yaml

from tests.workspaces import TODAY, as_csv, write

LAST_WEEK = (date(2026, 5, 11), date(2026, 5, 17))
APRIL = (date(2026, 4, 1), date(2026, 4, 30))
SHOPS = {"Harbour": 12, "Market Hall": 9, "Uphill": 7}  # sales a day
METRICS = {
    "takings": {"table": "sales", "sql": "sum(amount)", "unit": "£", "synonyms": ["營業額"]},
    "waiting": {"table": "sales", "sql": "avg(minutes)", "unit": "minutes"},
}


def steady(day, shop):
    return 1


def planted(factor, shop=None, dates=LAST_WEEK):
    return lambda day, at: factor if dates[0] <= day <= dates[1] and shop in (None, at) else 1


def sales(level=steady, days=200, end=TODAY - timedelta(1)):
    """Each day's rows are seeded by the day, so a longer table holds a shorter one."""
    rows = []
    for day in (end - timedelta(n) for n in range(days)):
        for shop, usual in SHOPS.items():
            pick = random.Random(f"{day}{shop}")
            count = round((usual + pick.randint(-2, 2)) * level(day, shop))
            rows += [
                (day, shop, pick.choice(("Bread", "Cake")), pick.randint(8, 14), pick.randint(2, 6))
                for _ in range(count)
            ]
    return rows


def bakery(folder, rows, files=None, **settings):
    table = as_csv([("day", "shop", "product", "amount", "minutes"), *rows])
    given = {"sources": {"till": {"type": "files", "path": "till"}}, "metrics": METRICS}
    given |= {"glossary": {"Harbour": ["港口"], "shop": ["分店"]}} | settings
    files = {"till/sales.csv": table, "asktrail.yaml": yaml.safe_dump(given, sort_keys=False)} | (files or {})
    return write(folder, files)


def takings(rows, dates, shop=None):
    return sum(amount for day, at, _, amount, _ in rows if dates[0] <= day <= dates[1] and shop in (None, at))


def lines(answer):
    return answer["text"].partition("\n\n")[0].splitlines()
