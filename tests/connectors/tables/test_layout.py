import pytest

from connectors.outcomes import SourceError
from tests.connectors.tables.sheets import as_xlsx, load, load_all

TABLE = "Town,Kind,Units\nAlby,pear,17\nBree,plum,23\nCray,pear,58\n"
ROWS = [("Alby", "pear", 17), ("Bree", "plum", 23), ("Cray", "pear", 58)]


@pytest.mark.parametrize(
    "above",
    [
        "Harvest\n",
        "Harvest,,\n,,\n",
        ",Harvest,\n",
        "Harvest, first week\n\n",
        "Harvest, first week\n",
        "Harvest,,Unit: crates\n",
        "Harvest,,2025\n\n",
        "收成統計,,單位：箱\n",
        "Account:,12345\nPeriod:,2025-01-01\n",
        "Account,12345\nOwner,A. Grower\nPrinted,2025-01-01\n\n",
        "Account,Owner\n12345,A. Grower\n\n",
        "From:,2025-01-01,To:,2025-02-01\n\n",
        "# exported by hand, on Monday, at noon\n# version 2\n",
        "sep=,\n",
    ],
)
def test_lines_above_the_header_are_not_data(above):
    sheet = load(above + TABLE)
    assert (sheet.names, sheet.rows, sheet.warnings) == (["town", "kind", "units"], ROWS, [])


@pytest.mark.parametrize(
    "below",
    [
        "Source: the growers\n",
        "\nAll figures are provisional\n",
        "* provisional,,\n",
        "註：數字為初估\n資料來源：農會\n",
        "\nPrepared by:,A. Grower\n",
        "\nRecords:,3\n",
        "\nNote: pears, plums, and so on are counted in crates\n",
        "\n填表,審核,主管\n",
        "Total,,98\nAll figures are provisional\n",
        "\nKey\np,provisional\nr,revised\n",
    ],
)
def test_lines_below_the_table_are_not_data(below):
    sheet = load_all(TABLE + below)[0]
    assert sheet.rows == ROWS


def test_blank_rows_columns_and_repeated_headers_are_passed_over():
    sheet = load(",Town,,Units\n\n,Alby,,17\n\n,Bree,,23\nPage 2\n,Town,,Units\n,Cray,,58\n".replace("Page 2", ""))
    assert (sheet.rows, sheet.warnings) == ([("Alby", 17), ("Bree", 23), ("Cray", 58)], [])


def test_repeated_and_empty_headers_all_keep_their_columns():
    sheet = load("Town,Units,Units,,Units 2\nAlby,1,2,x1,3\nBree,4,5,x2,6\n")
    assert sheet.names == ["town", "units", "units_3", "column_4", "units_2"]
    assert sheet.rows[1] == ("Bree", 4, 5, "x2", 6)


def test_blanks_in_the_first_record_cost_no_column_or_type():
    sheet = load("Town,Day,Units,Kind\nAlby,,,\nBree,2025-03-04,5,plum\nCray,2025-03-05,7,pear\n")
    assert [str(day) for day in sheet["day"]] == ["None", "2025-03-04", "2025-03-05"]
    assert (sheet["units"], sheet.warnings) == ([None, 5, 7], [])


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Town,2024,2025,2026,2027", ["town", "2024", "2025", "2026", "2027"]),
        ("Town,1,2,3,4", ["town", "1", "2", "3", "4"]),
        ("Town,0,5,10,20", ["town", "0", "5", "10", "20"]),
        (",Jan-25,Feb-25,Mar-25,Apr-25", ["column_1", "jan_25", "feb_25", "mar_25", "apr_25"]),
        (",2024,,2025,\nTown,In,Out,In,Out", ["town", "2024_in", "2024_out", "2025_in", "2025_out"]),
        ("Town,Pears,,Plums,\n,In,Out,In,Out", ["town", "pears_in", "pears_out", "plums_in", "plums_out"]),
        ("Town,A,B,C,D\n,kg,kg,t,t", ["town", "a_kg", "b_kg", "c_t", "d_t"]),
        ("Town,A,B,C,D\n\n,£000,£000,t,t", ["town", "a_000", "b_000", "c_t", "d_t"]),
        ("Harvest,,,,March 2025\nTown,A,B,C,D", ["town", "a", "b", "c", "d"]),
        ("鎮,甲,乙,丙,丁\nTown,A,B,C,D", ["鎮_town", "甲_a", "乙_b", "丙_c", "丁_d"]),
        ("Sum of Units,Column Labels,,,\nRow Labels,A,B,C,D", ["row_labels", "a", "b", "c", "d"]),
    ],
)
def test_headers(header, names):
    sheet = load(f"{header}\nAlby,17,230,41,9\nBree,23,118,37,4\nCray,58,305,12,6\n")
    assert (sheet.names, len(sheet.rows)) == (names, 3)


def test_merged_headers_and_labels_spread_but_merged_amounts_count_once():
    rows = [["Town", "Units", None], [None, "In", "Out"], ["Alby", 17, 40], [None, 23, None], ["Bree", 58, 9]]
    sheet = load(as_xlsx(["A1:A2", "B1:C1", "A3:A4", "C3:C4"], s=rows))
    assert sheet.names == ["town", "units_in", "units_out"]
    assert sheet.rows == [("Alby", 17, 40), ("Alby", 23, None), ("Bree", 58, 9)]


@pytest.mark.parametrize("first", ["Alby,pending,pending", "Alby,pending,", "Alby,,"])
def test_a_first_record_with_no_numbers_is_no_header(first):
    sheet = load(f"Town,In,Out\n{first}\nBree,23,118\nCray,58,305\nDorn,11,97\n")
    assert (sheet.names[:3], len(sheet.rows)) == (["town", "in", "out"], 4)


def test_a_table_with_no_header_keeps_its_first_row_and_warns():
    sheet = load("2025-01-02,Alby,17.5\n2025-01-03,Bree,23\n2025-01-04,Cray,58\n")
    assert len(sheet.rows) == 3
    assert "header_row" in sheet.warnings[0].text


@pytest.mark.parametrize(
    "text", ["Town\nAlby\nBree, East\nCray\nDorn\n", "Units\n1\n2\n\n4\n9\n", "A,B\nx,y\nz,\n,w\nv,\n"]
)
def test_plain_lists_lose_no_row(text):
    assert len(load(text).rows) == 4


def test_stacked_tables_are_parted():
    first, second = load_all(TABLE + "\nPrices\nKind,Price\npear,1.5\nplum,2\n")
    assert (first.rows, second.name, second["kind"]) == (ROWS, "t_2", ["pear", "plum"])


def test_tables_side_by_side_are_parted():
    first, second = load_all("Town,Units,,Kind,Price\nA,17,,pear,1.5\nB,23,,plum,2\nC,58,,,\nD,11,,,\n")
    assert (first["units"], second["kind"]) == ([17, 23, 58, 11], ["pear", "plum"])


def test_years_and_months_under_one_header_are_parted():
    years, months = load_all("Period,Units\n2023,950\n2024,870\n\nJan-24,71\nFeb-24,64\n")
    assert (years["units"], months["units"]) == ([950, 870], [71, 64])


def test_section_headings_become_a_column():
    sheet = load("Town,In,Out\nNorth,,\nAlby,17,2\nBree,23,5\n\nSouth,,\nCray,58,4\n")
    assert (sheet["section"], sheet["in"], sheet.warnings) == (["North", "North", "South"], [17, 23, 58], [])


def test_settings_place_the_table():
    text = "a,b,c\n1,2,3\n" + TABLE + "x,y,9\n"
    assert load(text, table={"range": "A3:C6"}).rows == ROWS
    assert load(text, table={"range": "b3:c"}).names == ["kind", "units"]
    assert load(text, table={"header_row": 3}).rows == [*ROWS, ("x", "y", 9)]
    with pytest.raises(SourceError, match="header_row"):
        load(text, table={"header_row": 99})


@pytest.mark.parametrize("cell", ["2010", "pending"])
def test_an_odd_record_after_a_blank_row_starts_no_table(cell):
    assert len(load(TABLE + f"\nDorn,,{cell}\nEyam,plum,31\nFord,plum,44\n").rows) == 6
