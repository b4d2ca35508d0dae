from decimal import Decimal

import pytest

from tests.connectors.tables.sheets import as_xlsx, load

BANK = """
    Day,Details,Out,In
    2025-03-03,CARD,12.5,
    ,Seed shop,,
    ,90417733,,
    2025-03-04,REFUND,,40
    2025-03-09,TRANSFER,300,
    ,Yard rent,,
"""


@pytest.mark.parametrize("below", ["", "    ,Total,312.5,40\n", "\n    Source: the bank\n"])
def test_text_that_runs_on_is_joined_and_told(below):
    sheet = load(BANK + below)
    assert sheet["details"] == ["CARD Seed shop 90417733", "REFUND", "TRANSFER Yard rent"]
    assert ([note.key for note in sheet.told], sheet.warnings) == (["continued"], [])


def test_the_setting_overrides():
    assert len(load(BANK, table={"continued": False}).rows) == 6
    unsure = "Code,Name,Units\nA1,Pears from,17\n,the north,\nA2,Plums,23\nA3,Figs,9\n"
    assert len(load(unsure).rows) == 4 and '"the north"' in load(unsure).warnings[0].finding()
    assert load(unsure, table={"continued": True})["name"] == ["Pears from the north", "Plums", "Figs"]
    assert load(unsure, table={"continued": False}).warnings == []


def test_rows_keep_their_numbers_in_notes():
    assert "row 8" in load(BANK + "    ,Total,999,1\n").warnings[0].advice()


@pytest.mark.parametrize(
    "text",
    [
        "日期,摘要,支出\n114/03/03,轉帳,120\n,種子行,\n114/03/04,提款,45\n",
        "Day,Payee,Out\n2025-03-03,Seed,120\n,shop,\n2025-03-04,Yard,45\n,rent,\n",
        "Day,Out,Payee\n2025-03-03,120,Seed\n,,shop\n2025-03-04,45,Yard\n",
        "Details,Day,Out\nSeed,2025-03-03,120\nshop,,\nYard,2025-03-04,45\nrent,,\n",
        "Day,Out,Memo,Reference\n2025-03-03,120,Seed,A\n,,shop,B\n2025-03-04,45,Yard,C\n",
        "Statement\n\nDay,Details,Out\n2025-03-03,a,120\n,b,\n,c,\n,d,\n,e,\n,f,\n2025-03-04,a,45\n,b,\n,c,\n,d,\n,e,\n,f,\n",
        "Day,Details,Out\n2025-03-03,CARD,\n,Seed shop,120\n2025-03-04,CARD,\n,Yard,\n,rent,45\n",
    ],
)
def test_other_ways_to_run_on(text):
    sheet = load(text)
    assert (sheet[next(it for it in sheet.names if it in ("out", "支出"))], sheet.warnings) == ([120, 45], [])


def test_merged_cells_beside_two_lines_of_text():
    rows = [["No", "Description", "Units"], [1, "Pears", 17], [None, "ripe"], [2, "Plums", 23], [None, "dried"]]
    sheet = load(as_xlsx(["A2:A3", "C2:C3", "A4:A5", "C4:C5"], s=rows))
    assert sheet.rows == [(1, "Pears ripe", 17), (2, "Plums dried", 23)]


@pytest.mark.parametrize("total", ["", "Total,,437\n,,21.85\n"])
def test_a_record_over_two_rows_under_two_rows_of_header(total):
    sheet = load(
        "Day,Buyer,Cost\nRef,Town,Tax\n2025-03-03,Ada,120\nR1,Alby,6\n2025-03-04,Bo,45\nR2,Bree,2.25\n"
        f"2025-03-09,Cy,272\nR3,Cray,13.6\n{total}"
    )
    assert (sheet.names, sheet.warnings) == (["day", "buyer", "cost", "ref", "town", "tax"], [])
    assert sheet.rows[1][1:] == ("Bo", 45, "R2", "Bree", Decimal("2.25")) and len(sheet.rows) == 3


def test_a_code_and_a_name_take_turns():
    sheet = load("Code,Base,Tax\nName,Bonus,Paid\nE1,900,71\nAda,50,879\nE2,800,64\nBo,0,736\nE3,700,55\nCy,20,665\n")
    assert (sheet["name"], sheet["base"], sheet["paid"]) == (["Ada", "Bo", "Cy"], [900, 800, 700], [879, 736, 665])


def test_second_rows_with_cells_of_their_own():
    filling = load("Name,Town,Units\nAda,Alby,\n,,17\nBo,Bree,\n,,23\nCy,Cray,\n,,58\n")
    assert filling.rows == [("Ada", "Alby", 17), ("Bo", "Bree", 23), ("Cy", "Cray", 58)]
    under = load("Day,Units\n2025-03-03,17\nby van,\n2025-03-04,23\nby rail,\n2025-03-09,58\nby van,\n")
    assert (under["units"], under["day_2"], under.warnings) == ([17, 23, 58], ["by van", "by rail", "by van"], [])


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Day,Account,Debit,Credit\n" + "".join(f"2025-03-0{n},Seed,{n}7,\n,Cash,,{n}7\n" for n in (1, 2, 4)), 6),
        ("Team,Budget,Member\nRed,10,Ada\n,,Bo\nBlue,25,Cy\n,,Di\nGrey,70,Ed\n,,Flo\n", 6),
        ("Team,Member\nRed,Ada\n,Bo\nBlue,Cy\n,Di\nGrey,Ed\n,Flo\n", 6),
        ("Day,Details,Out\n,Seed,\n2025-03-03,Oats,120\n,Fuel,\n2025-03-04,Diesel,45\n", 4),
        ("Description,Units\nPears,17\nPlums,\nFigs,23\nLimes,\nDates,9\n", 5),
        ("Day,Details,Out\n2025-03-03,Order,\n,Oats,12\n,Rye,31\n2025-03-04,Order,\n,Oats,45\n,Rye,8\n", 6),
        ("年,進,出\nYear,In,Out\n2024,17,40\nChange,3,-2\n2025,23,51\nChange,6,11\n", 4),
    ],
)
def test_rows_that_are_records_or_headings_are_not_joined(text, count):
    sheet = load(text)
    assert (len(sheet.rows), sheet.told) == (count, [])
