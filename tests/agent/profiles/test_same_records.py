"""The same records give the same answers: in one file or many, long or wide, a row an order or a row a line."""

from datetime import date
from functools import partial

import pytest

from tests.agent.profiles.books import TOWNS, a_row_a_line, a_row_an_order, monthly, orders, renumbered, split, wide
from tests.agent.query.desks import desk

SEEDS = range(3)
LAYOUTS = {
    "a row an order": a_row_an_order,
    "fields repeated": a_row_a_line,
    "only the number repeated": partial(a_row_a_line, kept=1),
    "nothing repeated": partial(a_row_a_line, kept=0),
    "a file a month": lambda book: split(book, lambda it: f"orders {it.day:%b %Y}"),
    "a folder a month": lambda book: split(book, lambda it: f"{it.day:%Y-%m}/orders", a_row_a_line),
    "a file a town": lambda book: split(book, lambda it: f"orders_{it.town}", partial(a_row_a_line, kept=0)),
    "each town with its own numbers": lambda book: split(book, lambda it: f"orders/{it.town}", renumbered),
    "numbered downloads": lambda book: split(book, lambda it: f"orders ({it.day.month})"),
    "months, and a copy of one": lambda book: (
        split(book, lambda it: f"orders_{it.day:%Y%m}")
        | {"orders_202602 - Copy": a_row_an_order([it for it in book if it.day.month == 2])["orders"]}
    ),
    "growing exports": lambda book: {
        f"orders_2026-0{month + 1}-01": a_row_a_line([it for it in book if it.day.month <= month])["orders"]
        for month in (2, 3, 4)
    },
}


def figures(at, **arguments):
    return {tuple(row[:-1]): pytest.approx(row[-1]) for row in at.data(**arguments).rows}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_orders(tmp_path, layout, seed):
    book = orders(seed)
    with desk(tmp_path, LAYOUTS[layout](book)) as at:
        [table] = at.run.catalog.foremost(at.run.catalog.tables)
        own = {(town,): [it.total for it in book if it.town == town] for town in TOWNS}
        for function, work_out in {"sum": sum, "avg": lambda it: sum(it) / len(it), "max": max}.items():
            found = figures(at, metric=f"{function}(order_total)", group_by="town")
            assert found == {town: work_out(it) for town, it in own.items()}
        in_february = [it for it in book if it.day.month == 2 and it.total > 900]
        found = figures(at, metric=f"count({table})", period="2026-02", where="order_total > 900")
        assert found == {(): len(in_february)}
        if at.run.catalog.tables[table].column("goods"):
            mugs = [it for it in book if "Mug" in it.lines]
            assert figures(at, metric="sum(order_total)", filters={"goods": "Mug"}) == {
                (): sum(it.total for it in mugs)
            }
            in_brill = sum(sum(it.lines.values()) for it in book if it.town == "Brill")
            assert figures(at, metric="sum(quantity)", filters={"town": "Brill"}) == {(): in_brill}
            assert figures(at, metric="count(*)") == {(): sum(len(it.lines) for it in book)}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("name", "spelling"),
    [
        ("takings", "{:%Y-%m}"),
        ("takings", "{:%b-%y}"),
        ("takings", "{:%B %Y}"),
        ("takings", "{:%Y-%m-%d}"),
        ("takings", "115年{0.month}月"),
        ("takings 2026", "{:%b}"),
        ("takings_2026", "{0.month}月"),
    ],
)
def test_months_as_columns(tmp_path, name, spelling, seed):
    book = orders(seed)
    long = [["Town", "Month", "Amount"], *([*key, it] for key, it in monthly(book).items())]
    with desk(tmp_path, {name: wide(book, spelling), "by month": long}) as at:
        [made] = [it for it in at.run.catalog.tables if it.endswith("_long")]
        assert at.run.catalog.tables[made].column("date").low == str(date(2026, 1, 1))
        for cut in (
            {"group_by": "month"},
            {"group_by": "town", "period": "2026-Q1"},
            {"period": "2026-03", "compare": "previous"},
        ):
            assert (
                at.data(metric=f"sum({made}.amount)", **cut).rows == at.data(metric="sum(by_month.amount)", **cut).rows
            )
