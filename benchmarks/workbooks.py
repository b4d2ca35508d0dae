"""Makes a shared drive of workbooks as offices keep them: in folders, by month, in copies, with titles and totals."""

import random
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import count, product
from pathlib import Path
from typing import Any

import xlsxwriter

TEAMS = ("Finance", "Operations", "People", "Marketing", "Purchasing", "Support", "Facilities", "Legal")
TOPICS = (
    "travel", "training", "repairs", "freight", "licences", "catering", "printing", "insurance", "cleaning", "fuel",
    "postage", "uniforms", "security", "storage", "advertising", "recruiting", "telephony", "furniture", "audits",
    "packaging", "samples", "events", "software", "parking", "laundry", "tooling", "signage", "gardening", "couriers",
)  # fmt: skip
PAPERS = ("log", "register", "tracker", "review", "claims", "requests", "schedule", "workings", "checks", "returns")
TABS = ("Detail", "Approved", "Pending", "Vendors", "Sites", "Accruals", "Rates", "Queries", "Owners", "Changes")
LABELS = ("Region", "Owner", "Supplier", "Category", "Site", "Channel", "Stage", "Carrier", "Grade", "Cost centre")
FIGURES = ("Amount", "Units", "Hours", "Tax", "Fee", "Weight (kg)", "Discount", "Cost", "Visits", "Deposit")
SYLLABLES = ("al", "ber", "cor", "dun", "el", "far", "gil", "har", "is", "jor", "kel", "lin", "mor", "nor", "os", "pem")
ASKED_FILE, QUESTION = "Operations/kiln firings.xlsx", "What is the total gas used in kiln firings?"


def write_drive(folder: Path, books: int) -> int:
    """Gives the right answer to QUESTION. A smaller drive is a part of a larger one."""
    total = _write_asked(folder / ASKED_FILE)
    for _, (name, design, month) in zip(range(books - 1), _names(), strict=False):
        (path := folder / f"{name}.xlsx").parent.mkdir(parents=True, exist_ok=True)
        shapes, values = random.Random(design), random.Random(name)
        with xlsxwriter.Workbook(path) as book:
            for tab in shapes.sample(TABS, 4):
                _write_tab(book, tab, path.stem, month, shapes, values)
    return total


def _names() -> Iterator[tuple[str, str, int]]:
    """A path, what decides its columns, and the month of its rows (0 for the whole year)."""
    chance, subjects = random.Random(1), list(product(TOPICS, PAPERS))
    chance.shuffle(subjects)
    for n in count():
        subject = " ".join(subjects[n % len(subjects)]) + " extra" * (n // len(subjects))
        name = f"{chance.choice(TEAMS)}/{subject}"
        if n % 10 == 5:
            yield from ((f"{name}/{subject} 2025-{month:02}", subject, month) for month in range(1, 13))
        else:
            yield name, subject, 0
            if n % 10 == 7:
                yield f"{name} (2)", subject, 0


def _write_asked(path: Path) -> int:
    path.parent.mkdir(parents=True, exist_ok=True)
    chance = random.Random(0)
    rows = [(f"F{n:04}", f"Oven {chance.choice('ABCD')}", chance.randint(40, 900)) for n in range(300)]
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("Firings")
        for n, row in enumerate([("Firing", "Oven", "Gas used"), *rows]):
            sheet.write_row(n, 0, row)
        for tab in TABS[3:6]:
            _write_tab(book, tab, path.stem, 0, chance, chance)
    return sum(row[2] for row in rows)


def _write_tab(book: Any, tab: str, title: str, month: int, shapes: random.Random, values: random.Random) -> None:
    sheet, day_format = book.add_worksheet(tab), book.add_format({"num_format": "yyyy-mm-dd"})
    money = book.add_format({"num_format": shapes.choice(["#,##0.00", "#,##0.00", "$#,##0.00"])})
    labels, figures = shapes.sample(LABELS, shapes.randint(1, 3)), shapes.sample(FIGURES, shapes.randint(1, 4))
    is_dated, top = shapes.random() < 0.7, shapes.choice([0, 0, 2, 3])
    ending = shapes.choice(["none", "none", "formula", "typed", "subtotals"])
    names = [["".join(shapes.sample(SYLLABLES, 3)).title() for _ in range(shapes.randint(4, 40))] for _ in labels]
    header = ["Ref", *["Date"] * is_dated, *labels, *figures]
    first_figure, prefix = len(header) - len(figures), "".join(shapes.sample("ABCDEFGHJK", 2))
    if top:
        sheet.write(0, 0, f"{title.title()}: {tab}")
    sheet.write_row(top, 0, header)
    row, sums, since = top + 1, [0.0] * len(figures), [0.0] * len(figures)
    for n in range(size := values.randint(100, 500)):
        sheet.write(row, 0, f"{prefix}-{month * 1000 + n:05}")
        if is_dated:
            day = date(2025, month or 1, 1) + timedelta(n * (28 if month else 365) // size)
            sheet.write_datetime(row, 1, day, day_format)
        sheet.write_row(row, 1 + is_dated, [values.choice(it) for it in names])
        for place in range(len(figures)):
            figure = values.randint(1, 60) if place % 2 else values.randint(500, 900_000) / 100
            sheet.write(row, first_figure + place, figure, None if place % 2 else money)
            sums[place] += figure
            since[place] += figure
        row += 1
        if ending == "subtotals" and (n % 40 == 39 or n == size - 1):
            sheet.write(row, 0, "Subtotal")
            sheet.write_row(row, first_figure, [round(it, 2) for it in since])
            row, since = row + 1, [0.0] * len(figures)
    if ending != "none":
        sheet.write(row, 0, "Total")
        for column, total in enumerate(sums, first_figure):
            letter = chr(ord("A") + column)
            if ending == "formula":
                sheet.write_formula(row, column, f"=SUM({letter}{top + 2}:{letter}{row})", None, round(total, 2))
            else:
                sheet.write(row, column, round(total, 2))
