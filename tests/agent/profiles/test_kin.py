"""Files and tabs of one shape: parts of a whole, versions of each other, or neither."""

import io

import openpyxl
import pytest

from agent.catalog.profiles.stamps import read_stamps
from tests.connectors.tables.sheets import as_xlsx
from tests.workspaces import ask, gaps, values, write


def sales(*days, amount=10):
    return "Date,Town,Amount\n" + "".join(f"2026-{day},Ash,{amount + n}\n" for n, day in enumerate(days))


def plan(amount):
    return f"Team,Amount\nYard,{amount}\nDesk,1\n"


def tab(amount):
    return [["Team", "Amount"], ["Yard", amount], ["Desk", 1]]


def staff(salary, *hired):
    rows = "".join(f"{name},Yard,{day},{salary}\n" for name, day in zip(("Ada", "Ben", "Cy"), hired, strict=False))
    return f"Name,Team,Hire Date,Salary\n{rows}"


HIRED = ("2020-01-05", "2021-02-06", "2026-02-01")
CLIENTS = "Client,Town,Owner,Amount\nAsh,Hull,Ada,90\nElm,Bath,Ben,50\n"
MONTHS = {"sales jan.csv": sales("01-05"), "sales feb.csv": sales("02-05", amount=200)}
SHOPS = {"台北店銷售.csv": "品名,金額\n茶,5\n餅,7\n", "台中店銷售.csv": "品名,金額\n茶,5\n餅,30\n"}


@pytest.mark.parametrize(
    ("files", "question", "figures", "said"),
    [
        (MONTHS, "Total sales amount", [210], '"sales jan.csv", "sales feb.csv" are counted together'),
        (MONTHS, "Total amount in February", [200], "counted together"),
        (SHOPS, "台中店的金額總共多少？", [35], "合併計算"),
        ({"pay 2026-01.csv": plan(5), "pay 2026-02.csv": plan(5)}, "Total amount by month", [6, 6], "together"),
        (
            {"pay.xlsx": as_xlsx(Jan=tab(5), Feb=tab(7), Q1=tab(12), Summary=tab(12))},
            "Total pay amount for Yard",
            [12],
            "together",
        ),
        (
            {"rent final.csv": plan(5), "rent final (2).csv": plan(7), "rent old.csv": plan(3)},
            "Total rent amount for Yard",
            [7],
            'I used "rent final (2).csv"',
        ),
        ({"rent v2.csv": plan(5), "rent v10.csv": plan(7)}, "Total amount for Yard", [7], 'left out "rent v2.csv"'),
        ({"rent draft.csv": plan(5), "rent.csv": plan(7)}, "Total rent draft amount for Yard", [5], "a later version"),
        ({"租金.csv": plan(5), "租金_修正版.csv": plan(7)}, "Yard 的 amount 總共多少？", [7], "未計入「租金.csv」"),
        (
            {"till.csv": sales("01-05", "01-06"), "mine.csv": sales("01-05", "01-06", "01-07")},
            "Total amount",
            [33],
            "left out",
        ),
        ({"rent New York.csv": plan(5), "rent Leeds.csv": plan(7)}, "Total amount for New York", [6], "together"),
        ({"budget.csv": plan(5), "actuals.csv": plan(7)}, "Total budget amount", [6], ""),
        ({"books.xlsx": as_xlsx(Income=tab(5), Expenses=tab(7))}, "Total income amount", [6], ""),
        (
            MONTHS | {"sales mar.csv": "Date,Town,Sum\n2026-03-05,Ash,9\n"},
            "Total sales amount",
            [210],
            'amount is missing from "March"',
        ),
        (
            {
                "sales jan.csv": sales("01-05", "01-09", "02-01"),
                "sales feb.csv": sales("02-01", "02-07", "02-09", amount=12),
            },
            "Total amount",
            [72],
            "count twice",
        ),
        ({"Leeds.csv": sales("01-05"), "York.csv": sales("01-05", amount=7)}, "Total amount", [17], "together"),
        ({"north.csv": plan(5), "south.csv": plan(7)}, "Total amount", [14], "together"),
        ({"rent/Leeds.csv": plan(5), "rent/York.csv": plan(7)}, "Total amount", [14], "together"),
        ({"rent.csv": plan(5), "parking.csv": plan(7)}, "Total rent amount", [6], ""),
        (
            {"clients.csv": CLIENTS + "Oak,Hull,Ada,5\n", "top clients.csv": CLIENTS},
            "Total top clients amount",
            [140],
            "",
        ),
        (
            {
                "fixed assets.csv": "Item,Amount\nVan,5\nLathe,7\n",
                "current assets.csv": "Item,Amount\nCash,50\nTin,9\n",
            },
            "Total fixed assets amount",
            [12],
            "",
        ),
        (
            {"rent.xlsx": as_xlsx(Leeds=tab(5), York=tab(7), Firm=[*tab(12)[:2], ["Desk", 2]])},
            "Total amount in rent all",
            [14],
            '"rent.xlsx (Firm)" equals the sum of the other parts',
        ),
        (
            {"staff.csv": staff(5, *HIRED[:2]), "staff 2026-03-01.csv": staff(6, *HIRED)},
            "How many staff?",
            [3],
            'left out "staff.csv"',
        ),
        (
            {"payroll 2026-01.csv": staff(5, *HIRED[:2]), "payroll 2026-02.csv": staff(5, *HIRED[:2])},
            "Total salary by month",
            [10, 10],
            "together",
        ),
        (
            MONTHS | {"sales 2025.csv": sales("03-01").replace("2026", "2025")},
            "Total amount",
            [220],
            '"sales 2025.csv"',
        ),
        (
            {
                "till.csv": sales("01-05", "01-06", "01-07"),
                "till (1).csv": sales("01-06", "01-07", "01-08", amount=11),
            },
            "Total amount",
            [36],
            'the earlier rows of "till.csv" are not counted',
        ),
    ],
)
def test_kin(tmp_path, files, question, figures, said):
    answer = ask(write(tmp_path, files), question)
    assert values(answer) == figures, answer["text"]
    assert said in answer["text"] if said else "Note" not in answer["text"]


def test_each_part_is_cited_and_one_that_cannot_be_read_is_a_gap(tmp_path):
    answer = ask(write(tmp_path, MONTHS | {"sales mar.xlsx": b"PK", "rota.xlsx": b"PK"}), "Total amount")
    assert [it["location"] for it in answer["sources"]] == ["sales jan.csv", "sales feb.csv"]
    assert (answer["status"], gaps(answer)) == ("partial", [("files", "malformed")])
    assert "sales mar.xlsx" in answer["text"] and "rota" not in answer["text"]


@pytest.mark.parametrize(
    ("files", "settings", "question", "figures"),
    [
        (MONTHS | {"sales mar.csv": sales("03-01")}, "sales_mar: {alone: true}", "Total sales amount", [210]),
        (
            {"budget.csv": plan(5), "costs.csv": plan(7)},
            "outlay: {parts: [budget, costs]}",
            "Total outlay amount",
            [14],
        ),
        ({"rent.csv": plan(5), "rent (2).csv": plan(7)}, "rent: {versions: [rent_2]}", "Total amount", [6]),
        ({"rent.csv": "Team,Jan,Feb\nYard,5,7\nDesk,1,2\n"}, "rent: {long: 2025}", "Total rent in 2025", [15]),
        ({"rent.csv": "Team,2024,2025\nYard,5,7\nDesk,1,2\n"}, "rent: {long: false}", "Total rent by year", []),
    ],
)
def test_a_setting_overrides_each(tmp_path, files, settings, question, figures):
    assert values(ask(write(tmp_path, files | {"asktrail.yaml": f"tables: {{{settings}}}"}), question)) == figures


def test_a_hidden_tab_is_an_old_version_and_no_branch(tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(as_xlsx(Wanted=tab(5), Agreed=tab(7))))
    book["Wanted"].sheet_state = "hidden"
    book.save(tmp_path / "rent.xlsx")
    answer = ask(tmp_path, "Total amount")
    assert values(answer) == [8] and 'left out "rent.xlsx (Wanted)"' in answer["text"]


def test_a_table_that_is_named_for_its_rows_counts_them(tmp_path):
    write(tmp_path, {"shops.csv": "Shop,2024,2025\nAsh,50,70\nElm,10,20\n"})
    assert values(ask(tmp_path, "How many shops?")) == [2]
    assert values(ask(tmp_path, "Total amount by year")) == [60, 90]


def test_months_as_columns_take_each_rows_own_year(tmp_path):
    write(tmp_path, {"rent.csv": "Year,Team,Jan,Feb,Mar\n2024,Yard,1,2,3\n2025,Yard,10,20,30\n"})
    assert values(ask(tmp_path, "Total rent in February 2025")) == [20]


@pytest.mark.parametrize(
    ("texts", "stamps"),
    [
        (
            ["sales_202601", "sales2026-2", "03.2026 sales", "2026_04_sales"],
            ["2026-01", "2026-02", "2026-03", "2026-04"],
        ),
        (
            ["11501", "115年2月", "三月", "2026 Q2", "Q3-26", "FY26"],
            ["2026-01", "2026-02", "March", "2026-Q2", "2026-Q3", "FY2026"],
        ),
        (["export_20260301_101500", "export 2026-03-02"], ["2026-03-01", "2026-03-02"]),
        (["Jan 26", "Feb 26"], ["2026-01", "2026-02"]),
        (["Jan 26", "Jan 27"], ["January 26", "January 27"]),
        (["Shop 101", "marketing", "2026-02-31", "this month"], ["None"] * 4),
    ],
)
def test_periods_in_names(texts, stamps):
    assert [str(it.stamp) for it in read_stamps(texts)] == stamps
