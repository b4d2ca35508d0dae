"""Headers in both Chinese and English."""

import pytest

from connectors.text import identifier
from tests.connectors.tables.sheets import column, load


@pytest.mark.parametrize(
    "header",
    [
        "金額 Amount",
        "金額Amount",
        "金額/Amount",
        "金額\nAmount",
        "Amount (金額)",
        "金額（Amount）",
        "Amount - 金額",
        "金額(千元) Amount (NT$000)",
    ],
)
def test_both_halves_of_one_cell(header):
    assert column(["5", "7"], header).typed[identifier(header)].names == ("金額", "Amount")


@pytest.mark.parametrize("header", ["金額 (TWD)", "重量 kg", "客戶ID", "Q1營收", "Pixel 銷量", "Amount", "金額"])
def test_one_name_in_two_scripts_is_not_split(header):
    assert column(["5", "7"], header).typed[identifier(header)].names == ()


def test_a_half_that_columns_share_names_none_of_them():
    sheet = load("店,Pixel 銷量,Galaxy 銷量\n甲,1,2\n乙,5,9\n")
    assert [it.names for it in sheet.typed.values()] == [()] * 3


def test_two_rows_that_make_the_name():
    sheet = load("館別,借閱,罰款\nBranch,Loans,Fines\n東門,3,40\n磨坊,9,75\n")
    assert sheet.typed["借閱_loans"].names == ("借閱", "Loans")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("館別,金額\nBranch,Amount\n東門,3\n磨坊,9\n", ("金額", "Amount")),
        ("Branch,Amount\n館別,金額\nEastgate,3\nMillbrook,9\n", ("金額", "Amount")),
        ("姓名,部門\nName,Department\n林小美,編目\n陳大同,流通\n", ("部門", "Department")),
    ],
)
def test_a_row_in_the_second_language_is_no_record(text, names):
    sheet = load(text)
    assert sheet.names == text.lower().split("\n")[0].split(",")
    assert (len(sheet.rows), sheet.typed[sheet.names[1]].names, sheet.warnings) == (2, names, [])


@pytest.mark.parametrize(
    "text",
    [
        "姓名,部門\nAda Stone,Sales\n林小美,編目\n陳大同,流通\n",
        "姓名,金額\nAda Stone,pending\n林小美,3\n陳大同,9\n",
        "欄位,說明\nname,customer name\ndate,order date\nqty,order quantity\n",
    ],
)
def test_a_first_record_in_the_other_language_stays(text):
    assert len(load(text).rows) == 3
