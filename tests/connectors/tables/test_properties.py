import csv
from contextlib import suppress
from datetime import date
from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from connectors.outcomes import SourceError
from tests.connectors.tables.sheets import as_csv, as_xlsx, load, load_all

HEADER = ["Town", "Day", "Code", "Units", "Cost"]
DATES = [
    date.isoformat,
    lambda day: f"{day:%d/%m/%Y}",
    lambda day: f"{day.month}/{day.day}/{day.year}",
    lambda day: f"{day:%d-%b-%y}",
    lambda day: f"{day:%B} {day.day}, {day.year}",
    lambda day: f"{day.year}年{day.month}月{day.day}日",
    lambda day: f"{day.year - 1911}/{day:%m/%d}",
]
MONEY = [
    str,
    lambda cost: f"{cost:,}",
    lambda cost: f"NT${cost:,}",
    lambda cost: f"(£{-cost:,})" if cost < 0 else f" £{cost:,} ",
    lambda cost: f"{cost:,} €".translate(str.maketrans(",.", ".,")),
    lambda cost: f"{cost:,}".translate(str.maketrans(",.", "\u00a0,")),
]
records = st.lists(
    st.tuples(
        st.sampled_from(["Alby", "Bree, East", 'The "Cray"', "台北", "Dorn;West", "two\nlines", "#1"]),
        st.dates(date(2001, 1, 1), date(2040, 1, 1)),
        st.integers(0, 999).map("{:04}".format),
        st.integers(1, 1800),
        st.integers(-(10**9), 10**9).map(lambda cents: Decimal(cents).scaleb(-2)),
    ),
    min_size=2,
    max_size=12,
).map(lambda rows: [*rows, ("Eyam", date(2024, 5, 28), "0001", 7, Decimal("1234.56"))])  # settles day and month


@st.composite
def dressed(draw, rows, written, total):
    body = [list(row) for row in written]
    if draw(st.booleans()):
        body.insert(draw(st.integers(0, len(body))), [])
    if draw(st.booleans()):
        body.append(["Total", "", "", sum(row[3] for row in rows), total])
    above = draw(st.sampled_from([[], [["Harvest"]], [["Harvest"], [], ["Printed:", "2025-01-01"], []]]))
    below = draw(st.sampled_from([[], [["Source: the growers"]], [[], ["Figures are provisional"]]]))
    margin = [""] * draw(st.integers(0, 2))
    return [margin + row for row in [*above, HEADER, *body, *below]]


@settings(max_examples=60)
@given(records, st.sampled_from(DATES), st.sampled_from(MONEY), st.data())
def test_delimited_text_in_any_style_loads_to_the_same_values(rows, day, money, data):
    written = [(town, day(when), code, units, money(cost)) for town, when, code, units, cost in rows]
    text = as_csv(
        data.draw(dressed(rows, written, money(sum(row[4] for row in rows)))),
        data.draw(st.sampled_from(",;\t|")),
        data.draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])),
        quoting=data.draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        lineterminator=data.draw(st.sampled_from(["\n", "\r\n"])),
    )
    sheet = load(text)
    assert (sheet.rows, sheet.warnings) == (rows, [])


@given(records, st.data())
def test_a_workbook_loads_to_the_same_values(rows, data):
    sheet = load(as_xlsx(s=data.draw(dressed(rows, rows, sum(row[4] for row in rows)))))
    assert (sheet.rows, sheet.warnings) == (rows, [])


CELLS = [
    "",
    "",
    "",
    "a",
    "Total",
    "Note:",
    "1",
    "2",
    "3",
    "2024",
    "1,5",
    "$4",
    "€5",
    "9%",
    "-",
    "3萬5",
    "1e999",
    "1/2/03",
]
CELLS += ["2025-01", "31/31/2025", "date", "#REF!", "9" * 45, "2025-01-01 25:00+99", "Closing balance", "Of which"]


@settings(max_examples=80)
@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=5), max_size=10))
def test_any_grid_loads_or_is_refused(rows):
    with suppress(SourceError):
        assert sum(len(sheet.rows) for sheet in load_all(as_csv(rows))) <= 2 * len(rows)
