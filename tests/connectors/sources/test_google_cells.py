"""A spreadsheet's cells mean what they show, whatever their format or locale."""

import datetime as dt
import io
from decimal import Decimal

import openpyxl
import pytest

from tests.connectors.sources.google_office import columns
from tests.fakes.google import cell, error_cell, tab


@pytest.fixture
def read(google):
    def one_table(*tabs, settings=None, **about):
        google.use("google_sheets", spreadsheets=[google.add_sheet("Log", *tabs, **about)], **settings or {})
        tables, gaps = google.load()
        assert not gaps
        [table] = tables.values()
        return table

    return one_table


def column_of(*cells):
    return [["name", "value"], *([f"row {chr(97 + n)}", it] for n, it in enumerate(cells))]


def warnings(table):
    return [note.text for note in table.notes if note.is_warning]


@pytest.mark.parametrize("locale", ["en_US", "de_DE", "zh_TW", "fr_FR", "iw_IL", "xx_YY"])
def test_typed_cells_read_alike_in_every_locale(read, locale):
    def row(name, n):
        return [
            name,
            cell(1.234 * n, "NUMBER", "#,##0", shown="1"),
            cell(0.125 * n, "PERCENT", "0%", shown="13%"),
            cell(-1200.5 * n, "CURRENCY", "[$€]#,##0.00"),
            cell(dt.date(2026, 3, 3 + n), pattern="d/m/yy", shown="4/3/26"),
            cell(7 * n, "NUMBER", "000"),
            n == 1,
        ]

    table = read([["name", "size", "share", "cost", "day", "code", "open"], row("a", 1), row("b", 2)], locale=locale)
    found = columns(table)
    assert found["size"] == [Decimal("1.234"), Decimal("2.468")]
    assert found["share"] == [Decimal("0.125"), Decimal("0.25")] and table.column("share").percent
    assert found["cost"] == [Decimal("-1200.5"), -2401] and table.column("cost").currency == "€"
    assert found["day"] == [dt.date(2026, 3, 4), dt.date(2026, 3, 5)]
    assert found["code"] == ["007", "014"] and found["open"] == ["TRUE", "FALSE"]
    assert not warnings(table)


def test_the_locales_own_formats_have_no_pattern(read):
    money, share = cell(1200, "CURRENCY", shown="NT$1,200.00"), cell(0.5, "PERCENT", shown="50.00%")
    table = read([["name", "cost", "share"], ["a", money, share], ["b", money, share]], locale="zh_TW")
    assert table.column("cost").currency == "NT$" and table.column("share").percent


@pytest.mark.parametrize(("locale", "expected"), [("de_DE", 1234), ("en_GB", Decimal("1.234"))])
def test_a_number_left_as_text_follows_the_locale(read, locale, expected):
    assert columns(read(column_of("1.234", 5), locale=locale))["value"] == [expected, 5]


def test_a_date_left_as_text_follows_a_chosen_locale(read):
    table = read(column_of("03/04/2026", "05/06/2026"), locale="en_GB")
    assert columns(table)["value"][0] == dt.date(2026, 4, 3) and not warnings(table)


def test_the_default_locale_settles_no_date_order_but_the_setting_does(read):
    assert "`dates`" in warnings(read(column_of("03/04/2026", "05/06/2026")))[0]
    table = read(column_of("03/04/2026", "05/06/2026"), settings={"dates": "mdy"}, locale="en_GB")
    assert columns(table)["value"][0] == dt.date(2026, 3, 4) and not warnings(table)


def test_dates_that_sheets_took_only_in_part_are_doubted(read):
    assert "swapped day and month" in warnings(read(column_of(dt.date(2026, 3, 4), "25/04/2026")))[0]
    assert not warnings(read(column_of(dt.date(2026, 4, 24), "25/04/2026")))


def test_times_stay_on_the_day_that_the_sheet_shows(read):
    moments = [dt.datetime(2026, 1, 1, 0, 30), dt.datetime(2025, 12, 31, 23, 59, 59), dt.datetime(2026, 1, 2)]
    table = read(column_of(*moments), zone="Asia/Taipei")
    assert columns(table)["value"] == moments
    assert any("Asia/Taipei" in note.text for note in table.notes)


def test_times_of_day_and_durations_are_no_dates(read):
    table = read(column_of(cell(0.375, "TIME", "h:mm"), cell(1.5, "TIME", "[h]:mm:ss"), cell(1e300, "DATE")))
    assert columns(table)["value"][:2] == ["09:00:00", "36:00:00"]


def test_error_cells_leave_a_column_numeric_and_are_counted(read):
    table = read(column_of(1, 2, 4, error_cell("#DIV/0!", "DIVIDE_BY_ZERO"), error_cell("Loading...", "LOADING")))
    assert columns(table)["value"] == [1, 2, 4, None, None]
    assert "2 cells" in warnings(table)[0]


def test_merges_ragged_rows_a_title_and_repeated_headers(read):
    rows = [
        ["Site log"],
        [],
        ["site", "item", "count", "count"],
        ["North", "a", None, 5],
        [None, "b", 2],
        ["South", "c", 9, 1],
    ]
    found = columns(read(tab("Log", rows, merges=[(0, 0, 1, 4), (3, 0, 5, 1)])))
    assert found == {
        "site": ["North", "North", "South"],
        "item": [*"abc"],
        "count": [None, 2, 9],
        "count_2": [5, None, 1],
    }


def test_tabs_are_named_as_a_workbooks_sheets_and_cost_one_read(google):
    rows, chart = column_of(1, 2), {"properties": {"title": "Chart", "sheetType": "OBJECT"}}
    several = google.add_sheet(
        "Q1 Plan.v2", tab('It\'s "北"/../x', rows), tab("Old", rows, hidden=True), tab("Empty", [])
    )
    google.use("google_sheets", spreadsheets=[several, google.add_sheet("營收", rows, chart, tab("Empty", []))])
    tables, gaps = google.load()
    assert list(tables) == ["q1_plan_v2_it_s_北_x", "q1_plan_v2_old", "營收"] and not gaps
    assert "hidden" in tables["q1_plan_v2_old"].notes[0].text
    assert len(google.calls("/v4/")) == 2


def test_a_hidden_tab_is_told(read):
    table = read(tab("Old", column_of(1, 2), hidden=True))
    assert table.hidden_sheet and table.notes[0].is_told


def test_struck_out_rows_and_filtered_subtotals_are_no_records(read):
    struck = [cell(it) | {"userEnteredFormat": {"textFormat": {"strikethrough": True}}} for it in ("gone", 50)]
    table = read([*column_of(11, 27, 4), struck, [None, cell(15, formula="=SUBTOTAL(9,B2:B5)")]])
    assert columns(table)["value"] == [11, 27, 4] and not warnings(table)
    assert [note.finding() for note in table.notes if note.is_told] == ['left out "gone", struck out in the sheet']


def test_workbooks_and_csv_files_kept_in_drive(google):
    book = openpyxl.Workbook()
    for row in column_of(3, 4):
        book.active.append(row)
    book.save(saved := io.BytesIO())
    folder = google.add_folder(drive="shared_drive")
    inner = google.add_folder(parent=folder, drive="shared_drive")
    google.add("Counts.CSV", "name;value\n甲;1\n乙;2\n".encode("cp950"), parent=inner, drive="shared_drive")
    google.add("passwords.csv", b"user,password\na,b\n", parent=folder)
    google.add_sheet("Binned", column_of(1, 2), parent=folder, trashed=True)
    google.add_doc("Notes", "Words.", parent=folder)
    google.use(
        "google_sheets", spreadsheets=[google.add("Stock.xlsx", saved.getvalue())], folders=[folder], encoding="cp950"
    )
    tables, gaps = google.load()
    assert {name: columns(table) for name, table in tables.items()} == {
        "stock": {"name": ["row a", "row b"], "value": [3, 4]},
        "counts": {"name": ["甲", "乙"], "value": [1, 2]},
    }
    assert not gaps and not google.calls("/v4/")
