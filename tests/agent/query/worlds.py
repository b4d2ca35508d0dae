"""Random small schemas, and their rows as plain Python sees them.

sales > shop > area, and plans > shop. Each has blanks, unmatched keys, negative numbers and ties."""

import random
from datetime import date, datetime, timedelta
from types import SimpleNamespace

from tests.agent.query.desks import Desk

KINDS = ["Tea", "Iced tea", "O'Neil mix", "烏龍"]
AREAS = ["North", "South"]
FIRST, LAST = date(2025, 1, 1), date(2026, 5, 12)
METRICS = {
    "takings": {"table": "sales", "sql": "sum(amount)"},
    "visits": {"table": "sales", "sql": "count(*)"},
    "yield": {"table": "sales", "sql": "sum(amount) / nullif(sum(qty), 0)"},
}


class World(SimpleNamespace):
    sales: list[dict]  # each with the columns of its shop and area
    plans: list[dict]
    shops: list[dict]
    files: dict
    settings: dict
    desk: Desk

    def __repr__(self):
        return "World"  # a failure names its seed


def world(seed, rows=70):
    chance = random.Random(seed)

    def maybe(value):
        return None if chance.random() < 0.12 else value

    def day():
        return FIRST + timedelta(chance.randrange((LAST - FIRST).days))

    def moment(day):
        return datetime(day.year, day.month, day.day, chance.randrange(1, 24), 30) if day and seed % 2 else day

    keys = [f"S{n}" if seed % 3 else n + 10 for n in range(7)]
    areas = [{"area_id": f"A{n}", "area": name} for n, name in enumerate([*AREAS, "North"])]
    shops = [
        {"shop_id": key, "city": ["Leeds", "York", None][n % 3], "area_ref": [*"0129"][n % 4], "markup": n % 3 + 1}
        for n, key in enumerate(keys[:-1])
    ]
    shops = [it | {"area_ref": f"A{it['area_ref']}"} for it in shops]
    days = [LAST, FIRST, *(maybe(day()) for _ in range(rows - 2))]
    sales = [
        {
            "ref": f"R{n}",
            "sold": moment(it),
            "shop": maybe(chance.choice(keys[1:])),
            "kind": KINDS[n] if n < len(KINDS) else maybe(chance.choice(KINDS)),
            "qty": maybe(chance.randrange(4)),
            "amount": maybe(chance.randrange(-4, 12) * 2.5),
        }
        for n, it in enumerate(days)
    ]
    plans = [
        {"ref": f"P{n}", "due": it, "shop": chance.choice(keys), "goal": maybe(chance.randrange(9))}
        for n, it in enumerate([FIRST, LAST, *(day() for _ in range(25))])
    ]
    tables = {"sales": sales, "plans": plans, "shops": shops, "areas": areas}
    files = {name: [list(it[0]), *(list(row.values()) for row in it)] for name, it in tables.items()}

    joins = {"sales": {}, "plans": {"shop": "shops.shop_id"}, "shops": {}, "areas": {}}
    for many, column, one, key in (("sales", "shop", "shops", "shop_id"), ("shops", "area_ref", "areas", "area_id")):
        if seed // 2 % 2 == (many == "sales"):
            joins[many][column] = f"{one}.{key}"
        else:
            joins[one][key] = f"{many}.{column}"

    area_of = {it["area_id"]: it["area"] for it in areas}
    shops = [it | {"area": area_of.get(it["area_ref"])} for it in shops]
    shop_of, no_shop = {it["shop_id"]: it for it in shops}, dict.fromkeys(shops[0])
    sales = [it | shop_of.get(it["shop"], no_shop) | {"day": day} for it, day in zip(sales, days, strict=True)]
    plans = [it | shop_of.get(it["shop"], no_shop) | {"day": it["due"]} for it in plans]
    settings = {"tables": {name: {"joins": it} for name, it in joins.items()}, "metrics": METRICS}
    return World(sales=sales, plans=plans, shops=shops, files=files, settings=settings)
