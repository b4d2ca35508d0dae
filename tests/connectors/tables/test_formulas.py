import datetime as dt
import io
import time
import zipfile
from decimal import Decimal

import pytest
import xlsxwriter

from connectors.tables.reading.formulas import calculate
from tests.connectors.tables.sheets import as_xlsx, load, load_all

HEADER = ["Item", "Units", "Price", "Cost"]
ITEMS = [["pear", 3, 2.5], ["plum", 4, 10], ["pear", 0, 7]]


def written(rows, table=None, dates=()):
    """As XlsxWriter saves it. A pair is a formula and its stored result; a formula alone is stored as 0."""
    book = xlsxwriter.Workbook(data := io.BytesIO())
    sheet, rates = book.add_worksheet("s"), book.add_worksheet("Tax rates")
    for n, row in enumerate([["Item", "Rate"], ["pear", 0.1], ["plum", 0.2]]):
        rates.write_row(n, 0, row)
    book.define_name("Levy", "='Tax rates'!$B$3")
    if table:
        sheet.add_table(table, {"name": "Sold", "total_row": True, "columns": [{"header": it} for it in rows[0]]})
    day = book.add_format({"num_format": "d mmm yyyy"})
    for n, row in enumerate(rows):
        for column, cell in enumerate(row):
            style = day if column in dates and n else None
            if isinstance(cell, tuple):
                sheet.write_formula(n, column, cell[0], style, cell[1])
            else:
                sheet.write(n, column, cell, style)
    book.close()
    return data.getvalue()


def first(data):
    return load_all(data)[0]


def edited(data, *pairs):
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(saved := io.BytesIO(), "w") as new:
        for name in old.namelist():
            part = old.read(name).decode()
            for before, after in pairs:
                part = part.replace(before, after)
            new.writestr(name, part)
    return saved.getvalue()


def costs(formula):
    return [HEADER, *([*item, formula.replace("#", str(n))] for n, item in enumerate(ITEMS, 2))]


@pytest.mark.parametrize("save", [written, lambda rows: as_xlsx(s=rows)])
def test_formulas_with_no_result_are_worked_out_and_it_is_told(save):
    sheet = first(save([*costs("=B#*C#"), ["Total", "=SUM(B2:B4)", None, "=SUM(D2:D4)"]]))
    assert (sheet["cost"], sheet.warnings) == ([7.5, 40, 0], [])
    assert [(note.column, "formula" in note.finding()) for note in sheet.told] == [("cost", True)]


@pytest.mark.parametrize(
    ("formula", "results"),
    [
        ("=ROUND(C#*1.07,2)", ["2.68", "10.7", "7.49"]),
        ("=ROUND(-C#,0)+ROUNDUP(0.1+0.2,1)", ["-2.7", "-9.7", "-6.7"]),
        ("=-2^2+B#*50%-(1-2)", ["6.5", "7", "5"]),
        ('=IF(A#="PEAR",B#,MAX(B#:C#))', [3, 10, 0]),
        ("=IFERROR(C#/B#*3,-1)", ["2.5", "7.5", -1]),
        ("=SUM(B$2:B#)", [3, 7, 7]),
        ("=C#*VLOOKUP(A#,'Tax rates'!A:B,2,FALSE)", ["0.25", 2, "0.7"]),
        ("=INDEX('Tax rates'!B:B,MATCH(A#,'Tax rates'!A:A,0))", ["0.1", "0.2", "0.1"]),
        ("=_xlfn.XLOOKUP(A#,A2:A2,C2:C2,1)", ["2.5", 1, "2.5"]),
        ("=C#*Levy", ["0.5", 2, "1.4"]),
        ('=SUMIF(A:A,A#,C:C)+COUNTIFS(B:B,">0",A:A,"<>plum")', ["10.5", 11, "10.5"]),
        ("=SUMPRODUCT(B2:B4,C2:C4)", ["47.5"] * 3),
    ],
)
def test_everyday_formulas(formula, results):
    assert first(written(costs(formula)))["cost"] == [*map(Decimal, results)]


def test_text_dates_and_table_references():
    rows = [["Item", "Sent", "Due", "Code", "Units", "Twice"]]
    rows += [["pear", dt.date(2025, 1, 20), "=B2+30", '=UPPER(LEFT(A2,2))&"-"&YEAR(C2)', 4, "=Sold[@Units]*2"], []]
    sheet = first(written(rows, "A1:F3", dates=(1, 2)))
    assert sheet.rows == [("pear", dt.date(2025, 1, 20), dt.date(2025, 2, 19), "PE-2025", 4, 8)]


@pytest.mark.parametrize(
    "formula",
    [
        "=NPV(0.1,B#:C#)",
        "=IFERROR(NPV(0.1,B#),0)",
        "=[1]Other!A1",
        "=D#+1",
        "=TODAY()",
        "=" + "(" * 900 + "1" + ")" * 900,
        "{=B2:B4*C2:C4}",
    ],
)
def test_what_cannot_be_worked_out_is_blank_with_a_doubt(formula):
    sheet = first(written(costs(formula)))
    assert sheet["cost"] == [None] * 3
    assert "formula" in sheet.warnings[0].finding() and '"plum"' in sheet.warnings[0].finding()


def test_a_calculated_zero_stays():
    rows = [HEADER, ["pear", 3, 2, ("=NPV(0,B2)", 3)], ["plum", 0, 1, ("=NPV(0,B3)", 0)], ["fig", 0, 1, ("=B4*C4", 0)]]
    sheet = first(written(rows))
    assert (sheet["cost"], sheet.warnings, sheet.told) == ([3, 0, 0], [], [])
    calculated = edited(written(costs("=NPV(0,0)")), (' fullCalcOnLoad="1"', ""))
    assert (first(calculated)["cost"], first(calculated).warnings) == ([0, 0, 0], [])


def test_zeros_are_worked_out_even_if_the_workbook_does_not_ask():
    assert first(edited(written(costs("=B#*C#")), (' fullCalcOnLoad="1"', "")))["cost"] == [7.5, 40, 0]


def test_shared_formulas():
    data = edited(
        written([*costs("=B#*C#"), [None, ("=SUBTOTAL(9,B2:B4)", 4), ("=SUBTOTAL(9,C2:C4)", 10)]]),
        ("<f>B2*C2", '<f t="shared" ref="D2:D4" si="0">B2*C2'),
        *((f"<f>B{n}*C{n}</f>", '<f t="shared" si="0"/>') for n in (3, 4)),
        ("<f>SUBTOTAL(9,B", '<f t="shared" ref="B5:C5" si="1">SUBTOTAL(9,B'),
        ("<f>SUBTOTAL(9,C2:C4)</f>", '<f t="shared" si="1"/>'),
    )
    assert (first(data)["cost"], first(data).warnings) == ([7.5, 40, 0], [])


def test_a_long_chain_needs_no_deep_stack():
    rows = [["Name", "Left"], *([f"r{n}", f"=B{n + 1}+1"] for n in range(2, 3002))]
    assert first(written(rows))["left"][0] == 3000


def test_the_work_is_bounded(monkeypatch):
    monkeypatch.setattr(calculate, "MAX_STEPS", 100_000)
    started = time.monotonic()
    sheet = load(as_xlsx(s=[["Name", "N", "All"], *([f"r{n}", n, "=SUM(B:B)+SUM(E1:XFD999999)"] for n in range(2000))]))
    assert "formula" in sheet.warnings[0].text and time.monotonic() - started < 10


@pytest.mark.parametrize(
    "formula",
    [
        "=SUBTOTAL(109,B2:B4)",
        "=SUBTOTAL(109,Sold[Units])",
        "=SUBTOTAL(109,[Units])",
        "=_xlfn.AGGREGATE(9,5,$B$2:$B$4)",
        "=ROUND(SUM(B2:B3)+SUM(B4:B4),0)",
    ],
)
@pytest.mark.parametrize("label", [None, "Shown", "Total"])
def test_a_total_by_its_formula_need_not_add_up(formula, label):
    rows = [["Item", "Units"], ["pear", 31], ["plum", 12], ["fig", 77], [label, (formula, 43)]]
    sheet = first(written(rows, "A1:B5"))
    assert (sheet["units"], sheet.warnings, sheet.told) == ([31, 12, 77], [], [])


@pytest.mark.parametrize("label", [None, "Total"])
@pytest.mark.parametrize("gap", [0, 1])
def test_a_filtered_total_may_stand_above_the_header(label, gap):
    top = [label, (f"=SUBTOTAL(9,B{3 + gap}:B99)", 3), (f"=SUBTOTAL(9,C{3 + gap}:C99)", 2.5)]
    sheet = first(written([top, *[[]] * gap, HEADER[:3], *ITEMS]))
    assert (sheet.names, sheet["units"], sheet.warnings) == (["item", "units", "price"], [3, 4, 0], [])


@pytest.mark.parametrize(
    "formula", ["=SUM(B2:B4)*0.1", "=SUM(B4)", "=B3+B4", "=SUM('Tax rates'!B2:B4)+5", "=SUM(C2:C4)"]
)
def test_other_sums_are_records(formula):
    assert len(first(written([HEADER[:3], *ITEMS, ["fig", (formula, 61), None]])).rows) == 4
