"""A row that isn't proved a total is a record, and whatever is left out or in doubt is named."""

import random
import re
from string import Formatter

import pytest

from connectors.tables.cleaning import records
from connectors.tables.notes import entries
from tests.connectors.tables.sheets import as_csv, as_xlsx, load, load_all

REMARKS = [
    "以平均匯率換算",
    "合計",
    "Total",
    "average of two quotes",
    "net of fees",
    "all",
    "Opening balance",
    "含小計",
]
NAMES = ["Total Gas", "Net One", "All Saints", "Average Joe", "總統食品", "平均律樂器", "Gross & Sons", "C/D Player"]


def figure(chance, top):
    return chance.randint(1, top) * chance.choice([1, 1, 10])


@pytest.mark.parametrize("seed", range(150))
def test_a_word_in_a_remark_changes_nothing(seed):
    chance = random.Random(seed)
    size, top = chance.choice([3, 4, 6, 12, 40]), chance.choice([5, 30, 9000])
    header, place = chance.choice([("備註", 3), ("Remarks", 4), ("Extra", 4)])

    def sheet(remarks):
        rows = [["Printed", "Period", "Firm", "Units"], *([1150117, 11412, f"firm {n}", it] for n, it in units)]
        return load(
            as_csv([[*row[:place], it, *row[place:]] for row, it in zip(rows, [header, *remarks], strict=True)])
        )

    units = [(n, figure(chance, top)) for n in range(size)]
    remarks = [chance.choice(REMARKS) if chance.random() < 0.4 else chance.choice(["", "late"]) for _ in range(size)]
    worded, plain = sheet(remarks), sheet([it and "late" for it in remarks])
    assert worded["units"] == [it for _, it in units]
    assert len(worded.warnings) == len(plain.warnings)


@pytest.mark.parametrize("seed", range(200))
def test_a_word_inside_a_name_costs_no_record(seed):
    chance = random.Random(seed)
    size, top, labels = chance.choice([4, 6, 12, 40]), chance.choice([5, 30, 9000]), chance.choice([1, 2])
    names = [chance.choice(NAMES) if chance.random() < 0.3 else f"firm {n}" for n in range(size)]
    rows = [[*[name, f"town {n % 3}"][:labels], figure(chance, top)] for n, name in enumerate(names)]
    units = [row[-1] for row in rows]
    total = [[*["Total", ""][:labels], sum(units)]] * chance.choice([0, 1])
    if max(units[0], units[-1]) * 2 != sum(units):  # or it is the sum of all the others
        assert load(as_csv([[*["Firm", "Town"][:labels], "Units"], *rows, *total]))["units"] == units


@pytest.mark.parametrize("seed", range(150))
def test_the_lines_of_an_order_are_all_records(seed):
    chance, rows = random.Random(seed), []
    for order in range(chance.choice([2, 3, 8, 25])):
        lines = [
            [
                chance.choice(["Kettle", "Mug", "Tray", "Notes pad", *NAMES[:3]]),
                chance.randint(1, 3),
                50 * chance.randint(1, 6),
            ]
            for _ in range(chance.randint(1, 4))
        ]
        fields = [
            f"A{order}",
            f"2025-03-{order + 1:02}" if seed % 2 else f"buyer {order}",
            sum(a * b for _, a, b in lines),
        ]
        rows += [[*(fields if n == 0 else [""] * 3), *line] for n, line in enumerate(lines)]
    sheet = load(as_csv([["Order", "About", "Due", "Item", "Units", "Price"], *rows]))
    assert (sheet["units"], sheet["order"], sheet.told) == (
        [row[4] for row in rows],
        [row[0] or None for row in rows],
        [],
    )


def test_a_total_among_properties_is_one_more_property():
    sheet = load("""
        Property,Small,Large
        Frame (g),412,655
        Lens (g),138,291
        Total weight (g),550,946
        Reach (mm),70,200
        Blades,7,9
    """)
    assert (len(sheet.rows), sheet.warnings) == (5, [])


def test_a_name_under_a_firm_called_total_is_no_footnote():
    assert load("Firm,Units\nAlby,17\nTotal Gas,9\nBree,\n")["firm"] == ["Alby", "Total Gas", "Bree"]


def test_a_row_is_named_by_its_label_in_either_language():
    [doubt] = load("地區,數量\n甲,17\n合計,31\n乙,23\n").warnings
    assert doubt.finding("zh") == "「合計」已計入，但可能是合計，因而重複計算"
    assert "第 3 列" in doubt.advice("zh") and "row 3" in doubt.advice("en")
    [shifted] = load("地區,數量\n甲,17\n乙,1,200\n丙,58\n").warnings
    assert shifted.finding("zh").startswith("「乙」")


def test_every_note_that_reaches_answers_is_in_both_languages():
    for entry in (it for it in entries().values() if it["level"] != "aside"):
        assert ("advice_en" in entry) == ("advice_zh" in entry)
        words = "".join(text for text, *_ in Formatter().parse(entry["zh"]))
        assert not re.search(r"\b[a-z]+ [a-z]+\b", words)


@pytest.mark.parametrize(
    "rows",
    [[["https://example.com/a"]], [["Back to contents"], [], ["Table 4"]], [["Empty"]], [["See", "www.example.com"]]],
)
def test_a_sheet_with_only_a_link_or_a_line_is_no_table(rows):
    sheets = load_all(as_xlsx(Link=rows, Data=[["Town", "Units"], ["Alby", 1]]))
    assert [sheet.name for sheet in sheets] == ["t_data"]


def test_footnotes_are_handed_on_for_their_units(monkeypatch):
    seen, typed_columns = [], records.typed_columns
    monkeypatch.setattr(records, "typed_columns", lambda *given: seen.append(given[-1]) or typed_columns(*given))
    load("Harvest\nTown,Units\nAlby,17\nBree,23\n" + "\n" * 30 + "Note: in crates\n\nUnit:,thousands\n")
    assert (seen[0].title, seen[0].footnotes) == ("Harvest", ["Note: in crates", "Unit: thousands"])


@pytest.mark.parametrize("rule", ["```", "=========="])
def test_a_rule_under_the_records_is_not_one_of_them(rule):
    assert load(f"Team,Cost\nYard,5\nDesk,7\n{rule}\n").rows == [("Yard", 5), ("Desk", 7)]
