"""Files named .xls that hold HTML or Excel 2003 XML."""

import datetime as dt
import time
from decimal import Decimal
from email.message import EmailMessage

import pytest

from connectors.outcomes import SourceError
from tests.connectors.tables.sheets import load, load_all

TABLE = (
    "<table><tr><th>Town<th>Units<tr><td><font>Alby<td>1,200&nbsp;<tr><td>Bree &amp;<br>Co<td>23<sup>1</sup></table>"
)
ROWS = [("Alby", 1200), ("Bree & Co", 23)]


@pytest.mark.parametrize(
    "page",
    [
        TABLE,
        f"\ufeff\r\n<!DOCTYPE html><title>x</title><style>td{{}}</style><h1>Harvest</h1>{TABLE}<p>Source: us</p>",
        f"<form><script>'<table>'</script><b>Harvest</b>{TABLE}</form>",
        f"<table><tr><td>Harvest</td></tr><tr><td><table><tr><td>{TABLE}</td></tr></table></td></tr></table>",
        f"<table><tr><td>From:<td>2025-01-01<tr><td>To:<td>2025-02-01</table>{TABLE}",
        TABLE.replace("<font>Alby", "<table><tr><td><img><td>Alby</table>"),
        TABLE.replace("<th>Units", "<th>Units</table><table>"),
        TABLE.replace("<tr><td>Bree", "</table><table><tr><th>Town<th>Units<tr><td>Bree"),
    ],
)
def test_a_web_page(page):
    sheet = load(page)
    assert (sheet.names, sheet.rows, sheet.warnings) == (["town", "units"], ROWS, [])


def test_a_figure_that_is_only_text_may_have_a_decimal_comma():
    assert "decimal" in load("<table><tr><td>Town<td>Cost<tr><td>Alby<td>1.280<tr><td>Bree<td>950").warnings[0].text


def test_spans():
    sheet = load(
        "<table><caption>Harvest</caption><tr><th rowspan=2>Town<th colspan=2>Units<tr><th>In<th>Out"
        "<tr><td rowspan=2>Alby<td>17<td rowspan=2>40<tr><td>23<tr><td>Bree<td>58<td>9"
        "<tr style='text-decoration: line-through'><td>Cray<td>5<td>1</table>"
    )
    assert sheet.names == ["town", "units_in", "units_out"]
    assert sheet.rows == [("Alby", 17, 40), ("Alby", 23, None), ("Bree", 58, 9)]


def test_each_table_of_a_page_is_a_table():
    people = "<table><tr><td>Name<td>Role<td>Crew<tr><td>Ada<td>picker<td>red<tr><td>Bo<td>driver<td>blue</table>"
    places = people.replace("Name", "Site").replace("Role", "Keeper")
    assert [sheet.names for sheet in load_all(people + places + TABLE)] == [
        ["name", "role", "crew"],
        ["site", "keeper", "crew"],
        ["town", "units"],
    ]


def test_the_full_figure_behind_a_rounded_one():
    sheet = load(
        "<table><tr><td>Code<td>Cost<td>Share<td>Day<td>N"
        '<tr><td x:num="7">007<td x:num="-1234.56">($1,235)'
        '<td x:num="0.125">13%<td x:num="45750">3/4/25<td x:num>5</table>'
    )
    assert sheet.rows == [("007", Decimal("-1234.56"), Decimal("0.125"), dt.date(2025, 4, 3), 5)]
    assert (sheet.typed["cost"].currency, sheet.typed["share"].percent) == ("$", True)


@pytest.mark.parametrize(("charset", "encoding"), [("big5", "cp950"), ("big5", "utf-8"), ("unicode", "utf-16")])
def test_a_declared_charset_is_no_guess(charset, encoding):
    page = f'<meta content="text/html; charset={charset}">' + TABLE.replace("Alby", "恒春")
    sheet = load(page.encode(encoding))
    assert (sheet["town"][0], sheet.warnings) == ("恒春", [])


def test_a_web_archive():
    message = EmailMessage()
    names = "".join(f"<x:ExcelWorksheet><x:Name>{it}</x:Name></x:ExcelWorksheet>" for it in ("North", "South"))
    message["MIME-Version"] = "1.0"
    message.make_related()
    for page in (f"<html>{names}<frameset></frameset></html>", TABLE, TABLE):
        message.add_related(page, subtype="html", cte="quoted-printable")
    assert [(it.name, it.rows) for it in load_all(message.as_bytes())] == [("t_north", ROWS), ("t_south", ROWS)]


def book(*sheets, before=""):
    space = "urn:schemas-microsoft-com:office:spreadsheet"
    styles = '<Style ss:ID="p"><NumberFormat ss:Format="Percent"/></Style>'
    styles += '<Style ss:ID="x"><Font ss:StrikeThrough="1"/></Style>'
    start = f'<?xml version="1.0"?>{before}<Workbook xmlns="{space}" xmlns:ss="{space}">'
    return f"{start}<Styles>{styles}</Styles>{''.join(sheets)}</Workbook>"


def tab(name, *rows, after=""):
    return (
        f'<Worksheet ss:Name="{name}"><Table>{"".join(f"<Row>{row}</Row>" for row in rows)}</Table>{after}</Worksheet>'
    )


def cell(value, about="", kind=None):
    kind = kind or ("String" if isinstance(value, str) else "Number")
    return f'<Cell {about}><Data ss:Type="{kind}">{value}</Data><Comment><Data>seen</Data></Comment></Cell>'


def test_excel_2003_xml():
    day = cell("2025-03-04T00:00:00.000", kind="DateTime")
    north = tab(
        "North",
        cell("Harvest", 'ss:MergeAcross="3"'),
        "".join(map(cell, ["Town", "Day", "Units", "Share", "Twice"])),
        cell("Alby", 'ss:MergeDown="1"')
        + day
        + cell(17)
        + cell(0.5, 'ss:StyleID="p"')
        + '<Cell ss:Formula="=RC[-2]*2"/>',
        cell(23, 'ss:Index="3"') + cell(0.25, 'ss:StyleID="p"') + cell(46),
        cell("Bree", 'ss:StyleID="x"') + cell(4, 'ss:Index="3" ss:StyleID="x"'),
        cell(21, 'ss:Index="3" ss:Formula="=SUBTOTAL(9,R3C:R[-1]C)"'),
    )
    hidden = "<WorksheetOptions><Visible>SheetHidden</Visible></WorksheetOptions>"
    one, other = load_all(book(north, tab("Old", cell("a") + cell("b"), cell("c") + cell(1), after=hidden)))
    assert one.rows == [("Alby", dt.date(2025, 3, 4), 17, 0.5, 34), ("Alby", None, 23, 0.25, 46)]
    assert (one.name, one.typed["share"].percent, one.warnings, other.hidden) == ("t_north", True, [], True)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("<div>" * 200_000 + TABLE, "nested"),
        ("<table><tr><td>" * 50_000, "nested"),
        ("<table><tr>" + "<td colspan=1000>x" * 3, "columns"),
        ("<table><tr><td colspan=1000>x<td colspan=1000>y" + "<tr><td>z" * 20_000, "cells"),
        ("<html><p>Please sign in</p></html>", "no table"),
        (book(tab("s", cell("&b;")), before='<!DOCTYPE x [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>'), "document type"),
        (
            "MIME-Version: 1.0\n"
            + "".join(f"Content-Type: multipart/related; boundary={n}\n\n--{n}\n" for n in range(2000)),
            "nests",
        ),
        (book("<a>" * 100_000), "nested"),
        (book(tab("s", cell(1, 'ss:Index="999999999"'))), "columns"),
        (book(tab("s", cell(1))).replace("<Row>", '<Row ss:Index="999999999">'), "cells"),
        (book(tab("s", cell(1)))[:-30], "damaged"),
    ],
    ids=range(11),
)
def test_what_is_too_much_or_broken_is_refused_quickly(text, reason):
    started = time.monotonic()
    with pytest.raises(SourceError, match=reason):
        load(text.encode())
    assert time.monotonic() - started < 10
