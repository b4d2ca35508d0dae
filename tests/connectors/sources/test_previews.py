import io
import random
import zipfile

import pytest
import xlsxwriter

from connectors.sources.files.listing import list_files
from connectors.sources.files.previews import preview_of


def workbook(**options):
    with xlsxwriter.Workbook(data := io.BytesIO(), options) as book:
        sheet = book.add_worksheet("R&D")
        sheet.write_row(0, 0, ["Seed <kg>", "產量"])
        sheet.write_rich_string(0, 2, "Ha", book.add_format({"bold": True}), "rvest")
        sheet.write_formula(0, 3, '="Pl"&"ot"', None, "Plot")
        sheet.write_column(1, 0, [*range(30), "Deep"])
    return data.getvalue()


def preview(folder, name, data):
    (folder / name).write_bytes(data)
    return preview_of(list_files(folder / name, folder)[0], None)


@pytest.mark.parametrize("inline", [False, True])
def test_a_workbook_shows_its_tabs_and_the_text_of_its_first_rows(tmp_path, inline):
    tabs, [top] = preview(tmp_path, "a.xlsx", workbook(constant_memory=inline))
    assert tabs == ["R&D"]
    assert set(filter(None, top.split("\n"))) == {"Seed <kg>", "產量", "Harvest", "Plot"}


@pytest.mark.parametrize(("name", "data"), [("a.xlsx", b"PK"), ("a.xls", b"x"), ("a.csv", b"<html>"), ("a.csv", b"")])
def test_what_a_quick_look_cannot_tell_has_no_preview(tmp_path, name, data):
    assert preview(tmp_path, name, data) is None


def test_a_damaged_workbook_raises_nothing(tmp_path):
    chance, whole, seen = random.Random(1), workbook(), set()
    for n in range(100):
        with zipfile.ZipFile(io.BytesIO(whole)) as good, zipfile.ZipFile(data := io.BytesIO(), "w") as bad:
            for part in good.namelist():
                xml, cut = good.read(part), chance.randrange(900)
                bad.writestr(part, xml[:cut] + xml[cut + chance.choice([0, 0, 40]) :])
        damaged = bytearray(data.getvalue() if n % 2 else whole)
        damaged[chance.randrange(len(damaged))] ^= 0xFF
        seen.add(preview(tmp_path, "a.xlsx", bytes(damaged)) is None)
    assert seen == {True, False}
