import io
import zipfile

import openpyxl
import pytest

from connectors.outcomes import Outcome, SourceError
from connectors.sources.files import archives
from connectors.sources.files import tables as files
from connectors.tables import grid
from connectors.tables.reading import delimited
from tests.connectors.tables.sheets import as_csv, as_xlsx, load, load_all

CHINESE = [["地區", "金額"], ["恒春", 3], ["台北", 5]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_needs_no_setting_and_outranks_one(encoding):
    for setting in (None, "cp950"):
        sheet = load(as_csv(CHINESE, encoding=encoding), encoding=setting)
        assert (sheet["地區"], sheet.warnings) == (["恒春", "台北"], [])


def test_a_guessed_encoding_is_a_warning_until_it_is_set():
    data = as_csv(CHINESE, encoding="cp950")
    assert "`encoding`" in load(data).warnings[0].text
    assert (load(data, encoding="big5")["地區"], load(data, encoding="cp950").warnings) == (["恒春", "台北"], [])
    assert load(as_csv([["item", "cost"], ["tea", "£3.50"], ["jam", "£1,200"]], encoding="cp1252"))["cost"] == [
        3.5,
        1200,
    ]


def test_a_stray_quotation_mark_swallows_no_rows():
    sheet = load('name,units\n"Alby,1\nBree,2\n"Cray" East,4\n"Dorn\nWest",9\n')
    assert sheet["units"] == [1, 2, 4, 9]
    assert "row 2" in sheet.warnings[0].text


def test_an_unquoted_separator_is_a_warning():
    assert "row 3" in load("name,units\nAlby,17\nBree,1,200\nCray,58\n").warnings[0].text


def test_guarded_text_loses_its_guard():
    assert load('code,units\n="007",1\n"=""012""",2\n')["code"] == ["007", "012"]


def test_only_workbooks_of_several_filled_sheets_add_the_sheet_name():
    assert [sheet.name for sheet in load_all(as_xlsx(One=CHINESE, Empty=[]))] == ["t"]
    assert [sheet.name for sheet in load_all(as_xlsx(One=CHINESE, Two=CHINESE))] == ["t_one", "t_two"]


def refusal(data):
    with pytest.raises(SourceError) as caught:
        load(data)
    assert caught.value.outcome is Outcome.MALFORMED
    return caught.value.detail


@pytest.mark.parametrize(
    "data", [b"", b",,\n\n", b"\0\1\2\3", b"<html><table>", as_xlsx(s=CHINESE)[:900], b"\xd0\xcf\x11\xe0" + b"x" * 600]
)
def test_what_is_no_table_is_refused(data):
    assert refusal(data)


def test_limits(monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["BXA1000000"] = 1
    book.save(far := io.BytesIO())
    assert "cells" in refusal(far.getvalue())
    assert "columns" in refusal(b"a," * 3000)

    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("part", b"0" * 3_000_000)
    monkeypatch.setattr(archives, "MAX_EXPANDED_BYTES", 2_000_000)
    assert "expands to more than 2 MB" in refusal(packed.getvalue())
    monkeypatch.setattr(grid, "MAX_CELLS", 10)
    assert "cells" in refusal(b"a,b,c\n" * 4)
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10)
    assert "larger" in refusal(b"a,b\n" * 4)


def test_a_large_file_reads_the_same_in_stretches(monkeypatch):
    rows = [[f"{n:03}", "two\nlines" if n % 97 == 5 else "a, b", n % 7] if n % 131 else [] for n in range(1, 500)]
    data = as_csv([["Harvest"], ["code", "name", "units"], *rows, ["Source: the growers"]])
    whole = load(data)
    monkeypatch.setattr(delimited, "CHUNK", 400)
    assert (load(data).rows, load(data).notes, len(whole.rows)) == (whole.rows, whole.notes, 496)


def test_numbers_aligned_with_spaces():
    assert load("t  x\n0.5  12\n1.5  7\n")["x"] == [12, 7]


def test_an_accent_is_the_same_however_it_was_typed():
    assert load("item,cost\ncafe\u0301,3\ntea,5\n")["item"] == ["caf\u00e9", "tea"]


@pytest.mark.parametrize(("ending", "is_cut"), [("y,2026-0", True), ("y,2026-01-02,", False), ("Source: us", False)])
def test_a_file_that_ends_in_the_middle_of_a_row_has_a_warning(ending, is_cut):
    sheet = load(f"name,day,n\nw,2026-01-01,1\nx,2026-01-01,2\n{ending}".encode())
    assert any("cut off" in it.text for it in sheet.warnings) == is_cut
