"""One shop's seeded orders, and the ways in which people's systems write them down."""

import random
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date

TOWNS = ["Ashby", "Brill", "Colne"]
GOODS = {"Kettle": 600, "Mug": 150, "Tray": 410, "Jug": 240}
HEADER = ["Order No", "Order Date", "Town", "Order Total", "Goods", "Quantity"]


@dataclass(frozen=True)
class Order:
    number: str
    day: date
    town: str
    lines: dict[str, int]

    @property
    def total(self):
        return sum(GOODS[name] * count for name, count in self.lines.items()) + 60

    @property
    def head(self):
        return [self.number, self.day, self.town, self.total]


def orders(seed):
    """Every town has one in every month."""
    chance = random.Random(seed)
    places = [(month, town) for month in range(1, 5) for town in TOWNS for _ in range(chance.randint(1, 4))]
    return [
        Order(
            f"S-{100 + n}",
            date(2026, month, chance.randint(1, 28)),
            town,
            {name: chance.randint(1, 5) for name in chance.sample(list(GOODS), chance.randint(1, 3))},
        )
        for n, (month, town) in enumerate(places)
    ]


def a_row_an_order(book):
    return {"orders": [HEADER[:4], *(it.head for it in book)]}


def a_row_a_line(book, kept=4):
    """`kept` says how many of an order's fields its later lines repeat."""
    return {
        "orders": [
            HEADER,
            *(
                [*(it.head if n == 0 else it.head[:kept] + [""] * (4 - kept)), *line]
                for it in book
                for n, line in enumerate(it.lines.items())
            ),
        ]
    }


def renumbered(book):
    return a_row_a_line([replace(it, number=f"R-{n}") for n, it in enumerate(book)])


def split(book, name_of, write=a_row_an_order):
    parts = defaultdict(list)
    for it in book:
        parts[name_of(it)].append(it)
    return {name: write(part)["orders"] for name, part in parts.items()}


def monthly(book):
    """Each town's takings in each month."""
    sums = defaultdict(int)
    for it in book:
        sums[it.town, it.day.replace(day=1)] += it.total
    return sums


def wide(book, spelling):
    sums, months = monthly(book), [date(2026, month, 1) for month in range(1, 5)]
    rows = [[town, *(sums[town, it] for it in months)] for town in TOWNS]
    return [["Town", *(spelling.format(it) for it in months), "Total"], *([*it, sum(it[1:])] for it in rows)]
