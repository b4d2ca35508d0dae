"""Each cell reaches a spreadsheet as what it is."""

import io
from datetime import datetime

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from agent.language.wording.voice import Voice, templates
from asktrail.exports.as_csv import as_csv, csv_notes
from asktrail.exports.as_xlsx import as_xlsx
from asktrail.exports.sheet import Sheet
from audit.trail.records import Column
from tests.asktrail.exports.files import book, lines

SAY = Voice("en", "asktrail.exports")
AWKWARD = [
    "=1+1",
    "{=SUM(A1)}",
    "+886",
    "@x",
    "007",
    "1e5",
    "http://x.example",
    "<r>",
    "</r>",
    "<",
    "&",
    "_x0041_",
    "漢",
]


def sheet(column, *values):
    return Sheet("Result", "", [column], [[it] for it in values])


def workbook(*sheets):
    return as_xlsx(sheets, [], SAY, warns=False)


@given(st.lists(st.sampled_from([*AWKWARD, " ", "\n", "\x1b"]), min_size=1, max_size=4).map("".join).filter(str.strip))
@example("<r><t>hidden</t></r>")
def test_text_stays_the_same_text_in_a_workbook(text):
    content = workbook(sheet(Column(text), text))
    assert CalamineWorkbook.from_filelike(io.BytesIO(content)).get_sheet_by_index(0).to_python() == [[text], [text]]
    assert {cell.data_type for (cell,) in book(content).active.rows} == {"s"}


@pytest.mark.parametrize(
    ("column", "value", "read", "form"),
    [
        (Column(), 1234, 1234, "#,##0"),
        (Column(), 0.1 + 0.2, 0.3, "#,##0.00"),
        (Column(), 0.00004, 0.00004, "General"),
        (Column(percent=True), 0.125, 0.125, "#,##0.00%"),
        (Column(percent=True, decimals=0), 0.125, 0.125, "#,##0%"),
        (Column(prefix="NT$"), -5, -5, '"NT$"#,##0'),
        (Column(suffix=' "h"', decimals=1), 2, 2, '#,##0.0" h"'),
        (Column(is_code=True), 2026, 2026, "0"),
        (Column(), 4111111111111111, "4111111111111111", "@"),
        (Column(), "2026-03-01", datetime(2026, 3, 1), "yyyy-mm-dd"),
        (Column(), "2026-03-01T09:30:00", datetime(2026, 3, 1, 9, 30), "yyyy-mm-dd hh:mm:ss"),
        (Column(), "1850-03-01", "1850-03-01", "@"),
        (Column(), "2026-13-01", "2026-13-01", "@"),
        (Column(role="period"), "2026-03", "2026-03", "@"),
        (Column(), True, True, "General"),
    ],
)
def test_figures_and_dates_are_real_ones_with_their_formats(column, value, read, form):
    cell = book(workbook(sheet(column, value))).active["A2"]
    assert (cell.value, cell.number_format) == (read, form)


def test_a_csv_runs_nothing_and_keeps_digits_signs_and_units():
    sheets = [sheet(Column("=cost", prefix="NT$"), "=1+1", "007", -5, 0.1 + 0.2, "a,\n漢")]
    assert as_csv(sheets).startswith(b"\xef\xbb\xbf")
    assert [it for (it,) in lines(as_csv(sheets))] == ["'=cost (NT$)", "'=1+1", "007", "-5", "0.3", "a,\n漢"]
    assert csv_notes(sheets, SAY) == [SAY("codes")]


@pytest.mark.parametrize("package", ["asktrail.exports", "asktrail.charts", "asktrail.web.exports"])
def test_both_languages_have_every_sentence(package):
    assert templates("en", package).keys() == templates("zh", package).keys()
