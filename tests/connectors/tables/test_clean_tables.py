"""A header and records, with nothing else, keep every row or carry a warning."""

import random
from datetime import date, timedelta

from tests.connectors.tables.sheets import as_csv, load_all

TOWNS = ["Alby", "Bree", "Cray", "Dorn", "Eyam", "Fenn", "台北", "恒春"]
MISLEADING = ["Total Gas", "Net One", "All Saints", "Source Foods", "Notes", "Approved", "Updated", "#4 Mill", "A: b"]


def labels(chance, size):
    kind = chance.choice(["key", "town", "misleading", "day", "year", "remark"])
    start = date(2024, 1, 13)
    return [
        {
            "key": f"r{n}",
            "town": chance.choice(TOWNS),
            "misleading": chance.choice(TOWNS + MISLEADING),
            "day": start + timedelta(n),
            "year": 1950 + n,
            "remark": chance.choice(
                ["", "late", "early", "a remark that goes on for so long that it reads like a note"]
            ),
        }[kind]
        for n in range(size)
    ]


def figures(chance, size):
    top, step = chance.choice([3, 10, 50, 1000, 100_000]), chance.choice([1, 1, 1, 5, 250, 12.37])
    low = chance.choice([0, 1, 1, -top])
    values = [round(chance.randint(low, top) * step, 2) for _ in range(size)]
    if chance.random() < 0.25:  # a price list, with refunds
        values = [chance.choice(values[:3]) * chance.choice([1, 1, 1, -1]) for _ in range(size)]
    gaps, mark = chance.choice([0, 0, 0.1, 0.3]), chance.choice(["", "", "n/a", "-"])
    return [mark if chance.random() < gaps else value for value in values]


def clean_table(seed):
    chance = random.Random(seed)
    size = chance.choice([2, 3, 4, 5, 6, 8, 12, 20, 60])
    columns = [labels(chance, size) for _ in range(chance.randint(0, 2))]
    columns += [figures(chance, size) for _ in range(chance.randint(0, 4))]
    if chance.random() < 0.3:
        chance.shuffle(columns)
    columns.insert(0, chance.choice([[f"k{n}" for n in range(size)], chance.choices(TOWNS + MISLEADING, k=size)]))
    return [[f"field {letter}" for letter in "abcdefg"[: len(columns)]], *zip(*columns, strict=True)]


def loses_rows_silently(rows):
    sheets = load_all(as_csv(rows))
    warned = any(note.column is None for note in sheets[0].warnings)  # a column's warning reaches only its own answers
    return len(sheets[0].rows) != len(rows) - 1 and not warned


def test_a_clean_table_never_loses_a_row_silently():
    assert [seed for seed in range(200, 400) if loses_rows_silently(clean_table(seed))] == []
