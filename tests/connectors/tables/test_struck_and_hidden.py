import io

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from tests.connectors.tables.sheets import load, load_all

ROWS = [["Town", "Kind", "Units"], ["Alby", "pear", 1712], ["Bree", "plum", 2305], ["Cray", "pear", 5840]]


def saved(struck, rows=ROWS, state="visible"):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell in struck.split():
        book.active[cell].font = Font(strike=True)
    book.active["A2"].font = Font(strike=False, bold=True)
    book.active.sheet_state = state
    book.create_sheet("Other")
    book.save(data := io.BytesIO())
    return data.getvalue()


@pytest.mark.parametrize("total", [[], [["Total", None, 9857]], [["Total", None, 7552]], [[None, None, "=SUM(C2:C4)"]]])
def test_a_struck_out_row_is_left_out_and_named(total):
    sheet = load(saved("A3 B3 C3", ROWS + total))
    assert (sheet["town"], sheet.warnings) == (["Alby", "Cray"], [])
    assert [note.finding() for note in sheet.told] == ['left out "Bree", struck out in the sheet']


def test_a_row_struck_in_part_stays():
    figure, name, other = (load(saved(cell)) for cell in ("C3", "A3", "B3"))
    assert len(figure.rows) == len(name.rows) == len(other.rows) == 3
    assert '"Bree"' in figure.warnings[0].finding() and '"Bree"' in name.told[0].finding()
    assert other.warnings == other.told == []


def test_the_setting_overrides():
    kept, dropped = load(saved("A3 B3 C3 C4"), table={"struck": "keep"}), load(saved("C3"), table={"struck": "drop"})
    assert (len(kept.rows), kept.warnings, kept.told) == (3, [], [])
    assert (dropped["town"], dropped.warnings) == (["Alby", "Cray"], [])


def test_text_struck_inside_its_cell():
    def rich(struck, plain=""):
        return CellRichText(TextBlock(InlineFont(strike=True), struck), *filter(None, [plain]))

    sheet = load(saved("B5 C5", [*ROWS, [rich("Dorn"), "fig", 4], ["Eyam", "fig", rich("12", " 15")]]))
    assert sheet["town"] == ["Alby", "Bree", "Cray", "Eyam"]
    assert any("struck out" in note.finding() and "Eyam" in note.finding() for note in sheet.warnings)


def test_every_record_may_be_struck_out():
    assert load(saved("A3 B3 C3", [ROWS[0], [], ROWS[2]])).rows == []


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_and_told(state):
    [sheet] = load_all(saved("", state=state))
    assert sheet.hidden and "hidden" in sheet.told[0].finding() and len(sheet.rows) == 3
    assert not load(saved("")).hidden
