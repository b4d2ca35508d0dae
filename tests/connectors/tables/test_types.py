import io
import re
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

from connectors.tables.notes import entries
from connectors.tables.parallel import MIN_ROWS
from connectors.tables.stored.writing import write
from tests.connectors.tables.sheets import as_csv, as_xlsx, column, load


@pytest.mark.parametrize(
    ("cell", "value"),
    {
        "(1,200)": "-1200",
        "1.2M": "1200000",
        "1.234,56": "1234.56",
        "3萬": "30000",
        "1.5億元": "150000000",
        "1億2000萬": "120000000",
        "3萬5千": "35000",
        "NT$1,200": "1200",
        "-$5.25": "-5.25",
        "$(5.25)": "-5.25",
        "(£1.2m)": "-1200000",
        "1 234,5 €": "1234.5",
        "Rs. 1,23,456": "123456",
        "CHF 1'234.50": "1234.5",
        "300-": "-300",
        "−4": "-4",
        "△12": "-12",
        "+7": "7",
        "12.5%": "0.125",
        "(3%)": "-0.03",
        ".5": "0.5",
        "1.5e-03": "0.0015",
        "１２，０００": "12000",
        "120*": "120",
        "120[1]": "120",
        "120²": "120",
        "45.10 DR": "-45.1",
    }.items(),
)
def test_numbers(cell, value):
    sheet = column([cell, "0"])
    assert ([Decimal(str(each)) for each in sheet["v"]], sheet.warnings) == ([Decimal(value), 0], [])


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "120"],
        ["1E5", "2E3"],
        ["12B", "14B"],
        ["5m", "7m"],
        ["4111111111111111", "4111111111111112"],
        ["+886912345678", "+886912345679"],
        ["1.2.3", "1.2.10"],
        ["10.0.0.1", "10.0.0.2"],
        ["2010-11", "2011-12", "2012-13"],
        ["Mar-11", "Mar-12", "Mar-13"],
        ["NA", "EU", "None"],
        ["3-1", "2-0"],
    ],
)
def test_codes_stay_text(cells):
    sheet = column(cells)
    assert (sheet["v"], sheet.warnings) == (cells, [])


def test_whole_numbers_are_integers_and_money_is_exact():
    assert column(["1,200", "3"]).typed["v"].values.type == pa.int64()
    money = column(["$0.10"] * 3)
    assert (sum(money["v"]), money.typed["v"].currency) == (Decimal("0.3"), "$")
    assert column(["12%", "3%"]).typed["v"].percent


@pytest.mark.parametrize("odd", ["#DIV/0!", "pending"])
def test_a_word_far_down_leaves_the_column_numeric_and_is_counted(odd):
    sheet = column([*["7"] * 3000, odd, "n/a", "1.6"])
    assert sum(filter(None, sheet["v"])) == Decimal("21001.6")
    [warning] = sheet.warnings
    assert (warning.column, "1 cell" in warning.text, odd in warning.text) == ("v", True, True)


def test_types_settle_a_column():
    cells = ["1", "2", "7", "soon"]
    assert column(cells, table={"types": {"v": "text"}})["v"] == cells
    assert not column(cells, table={"types": {"v": "number"}}).warnings
    assert column(["007", "010"], table={"types": {"v": "number"}})["v"] == [7, 10]
    assert "w, which" in column(["1"], table={"types": {"w": "text"}}).warnings[0].text


def test_an_open_decimal_mark_is_settled_by_other_cells_or_a_setting():
    assert "`decimal`" in column(["1.280", "950"]).warnings[0].text
    assert "`decimal`" in column(["1,280", "2,500"], delimiter=";").warnings[0].text
    assert column(["1.280", "950"], decimal="comma")["v"] == [1280, 950]
    assert load("a;b;c\nx;1.280;1,5\ny;2.000;2\n")["b"] == [1280, 2000]
    assert column(["0,125", "1,500"])["v"] == [Decimal("0.125"), Decimal("1.5")]


def test_mixed_currencies_can_not_be_summed():
    sheet = column(["$5", "€7", "USD 2"])
    assert (sheet["v"], sheet["v_usd"], sheet["v_eur"]) == (["$5", "€7", "USD 2"], [5, None, 2], [None, 7, None])
    assert {note.column for note in sheet.warnings} == {"v", "v_usd", "v_eur"}
    assert not column(["NT$5", "7元", "TWD 2"]).warnings
    [warning] = load("name,amount,currency\na,5,USD\nb,7,EUR\n").warnings
    assert warning.column == "amount"


@pytest.mark.parametrize(
    "cell",
    [
        "2026-03-24",
        "2026/3/24",
        "2026.03.24",
        "24/03/2026",
        "3/24/2026",
        "24.03.26",
        "24-Mar-26",
        "24 March 2026",
        "March 24th, 2026",
        "24MAR2026",
        "Tue, 24 Mar 2026",
        "2026年3月24日",
        "115/03/24",
        "民國115年3月24日",
        "115.3.24",
        "2026/3/24 (二)",
        "2026-03-24 00:00:00",
        "20260324",
        "1150324",
        "46105",
        "24. März 2026",
    ],
)
def test_dates(cell):
    sheet = column([cell, ""], "date")
    assert (sheet["date"], sheet.warnings) == ([date(2026, 3, 24), None], [])


@pytest.mark.parametrize(
    "cell", ["2025-01", "Jan 2025", "2025年1月", "Jan-25", "01/2025", "114年1月", "2025M01", "202501"]
)
def test_months(cell):
    sheet = column([cell], "month")
    assert (sheet["month"], sheet.typed["month"].grain) == ([date(2025, 1, 1)], "month")


def test_times():
    cells = ["2026-03-24T13:05:09.25", "2026/3/24 下午 01:05:00", "3/24/2026 12:05 AM"]
    expected = [datetime(2026, 3, 24, 13, 5, 9, 250_000), datetime(2026, 3, 24, 13, 5), datetime(2026, 3, 24, 0, 5)]
    assert column(cells)["v"] == expected
    assert column(["2026-03-24T20:00:00Z"], timezone="Asia/Taipei")["v"] == [datetime(2026, 3, 25, 4)]
    assert column(["2026-03-24T20:00+08:00"])["v"] == [datetime(2026, 3, 24, 20)]


def test_day_or_month_first():
    cells = ["03/04/2025", "05/06/2025"]
    [warning] = column(cells).warnings
    assert (warning.column, "`dates`" in warning.text) == ("v", True)
    for order, first in {"dmy": date(2025, 4, 3), "mdy": date(2025, 3, 4)}.items():
        sheet = column(cells, dates=order)
        assert (sheet["v"][0], sheet.warnings) == (first, [])
    assert column([*cells, "05/26/2025"])["v"][0] == date(2025, 3, 4)
    assert column(["03/04/2025", "26/05/2025", "05/26/2025"]).warnings
    assert column(["25/03/04", "25/03/19"]).warnings
    assert column(["25/03/04"], dates="ymd")["v"] == [date(2025, 3, 4)]


def test_spellings_of_a_category_become_one_but_keys_do_not():
    assert set(column(["RED KITE", "Red Kite", "red  kite ", "Red Kite"])["v"]) == {"Red Kite"}
    keys = ["a0B5x7Qz", "a0B5x7qZ"]
    assert column(keys, "Account ID")["account_id"] == keys


def test_symbols_keep_their_case_but_careless_typing_does_not():
    for symbols in (["Υ", "υ", "Υ", "Φ"], ["m", "M", "k", "Mb", "MB"]):
        assert column(symbols)["v"] == symbols
    assert column(["Y", "y", "Y", "N"])["v"] == ["Y", "Y", "Y", "N"]
    assert column(["HR", "hr", "HR", "Legal", "legal"])["v"] == ["HR", "HR", "HR", "Legal", "Legal"]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Origin", ["731204", "731204", "kiosk", "731204", "448817", "731204"]),
        ("Cost centre", ["410", "520", "630", "shared", "740"]),
        ("Grade", ["K", "1", "2", "3", "10"]),
        ("門市", ["1001", "1002", "網路", "1003", "1007"]),
        ("Slip", ["77101", "77102", "void", "77103", "77105"]),
    ],
)
def test_labels_that_are_mostly_digits_stay_text(header, cells):
    sheet = column(cells, header)
    assert ([*sheet.columns.values()][1:], sheet.notes) == ([cells], "")


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("place", ["1", "2", "5", "T-8", "11", "12"]),
        ("seats", ["44", "44", "60 (articulated)", "44", "38"]),
        ("until", ["1998", "2002", "2002", "2002", "incumbent"]),
        ("salary", ["52341", "52341", "52341", "52341", "on leave"]),
        ("due", ["2026-03-01", "2026-03-09", "on receipt", "2026-04-02"]),
    ],
)
def test_words_among_numbers_or_dates_are_kept_in_a_last_column(header, cells):
    sheet = load(f"{header},name\n" + "".join(f"{cell},r{n}\n" for n, cell in enumerate(cells)))
    assert sheet.names == [header, "name", f"{header}_text"]
    assert (sheet[f"{header}_text"], sheet[header].count(None)) == (cells, 1)
    assert [note.column for note in sheet.warnings] == [header]


def test_blank_marks_and_errors_need_no_second_column():
    assert column(["1", "n/a", "3", "#REF!", "5"]).names == ["name", "v"]


def test_a_text_column_is_called_mostly_numbers_only_if_it_is():
    assert "most of its cells" in column(["4", "9", "17", "30", "few", "many", "lots"]).warnings[0].text
    assert not column(["4", "9", "few", "many"]).warnings
    assert not column(["4", "9", "17", "30", "few", "many", "lots", "-", "-", "-"]).warnings


def test_a_long_table_is_read_and_described_as_a_short_one():
    cells = [["-$1,200.5", "(7)", "1.5%", "Red"], ["$3", "n/a", "20%", "Blue"], ["", "1.2K", "-0.25%", "Red"]]
    short, long = (load(as_csv([["a", "b", "c", "d"], *cells * times])) for times in (1, MIN_ROWS // 3 + 1))
    assert long.rows[-3:] == short.rows
    described = [write([*it.typed.values()], io.BytesIO()) for it in (short, long)]
    assert [[(it.distinct, it.low, it.high, it.values) for it in each] for each in described] == 2 * [
        [
            (2, "-1200.50", "3.00", ()),
            (2, "-7", "1200", ()),
            (3, "-0.0025", "0.2000", ()),
            (2, None, None, ("Red", "Blue")),
        ]
    ]


def test_every_note_that_reaches_an_answer_has_the_same_values_in_chinese():
    for entry in entries().values():
        if entry["level"] != "aside":
            assert set(re.findall(r"{\w+}", entry["en"])) == set(re.findall(r"{\w+}", entry["zh"]))
            assert ("advice_en" in entry) == ("advice_zh" in entry)


def test_what_a_workbook_shows_survives():
    rows = [["name", "code", "rate", "cost", "ratio", "twice"], ["a", 7, 0.125, 5, "#DIV/0!", "=D2*2"]]
    rows += [["b", 12, 0.5, 0.1 + 0.2, 1.234, 4]]
    formats = {"B2": "000", "B3": "000", "C2": "0.0%", "C3": "0%", "D2": "[$€-407]0.00", "D3": '0.00 "€"'}
    sheet = load(as_xlsx(formats=formats, s=rows))
    assert sheet.rows[1] == ("b", "012", Decimal("0.5"), Decimal("0.3"), Decimal("1.234"), 4)
    assert (sheet.typed["rate"].percent, sheet.typed["cost"].currency) == (True, "€")
    assert [note.column for note in sheet.warnings] == ["ratio"]


def test_nines_that_may_stand_for_no_value_are_a_warning():
    assert "-9999" in column(["12.5", "-9999", "-3.1"]).warnings[0].text
    assert column(["999", "-999", "40"]).warnings == column(["-420", "-999", "40"]).warnings == []


def test_numbers_with_flags_stay_text_with_a_warning():
    assert "`types`" in column(["120 p", "131 e", "140", "152 b"]).warnings[0].text
