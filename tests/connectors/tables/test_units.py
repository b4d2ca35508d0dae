"""Units and scales from headers, titles and footnotes."""

import pytest

from tests.connectors.tables.sheets import as_csv, column, load


def table(headers, title="", footnote="", under=(), **options):
    rows = [[label, *(n * 7 + place * 13 for place in range(1, len(headers) + 1))] for n, label in enumerate("ABC", 3)]
    rows = [[title]] * bool(title) + [["Area", *headers]] + [under] * bool(under) + rows
    return load(as_csv(rows + [[], [footnote]] * bool(footnote)), **options)


def units(sheet):
    return [(it.scale, it.unit) for it in sheet.typed.values()][1:]


def told(sheet):
    return [note.column for it in sheet.typed.values() for note in it.notes if note.is_told]


@pytest.mark.parametrize(
    ("header", "scale", "unit"),
    [
        ("Sales ($000)", 1000, "thousand dollars"),
        ("Sales $'000", 1000, "thousand dollars"),
        ("Sales (NT$ 000s)", 1000, "thousand NT dollars"),
        ("Visitors ('000)", 1000, "thousand"),
        ("Visitors (000s)", 1000, "thousand"),
        ("Visitors (x1,000)", 1000, "thousand"),
        ("Visitors in thousands", 1000, "thousand"),
        ("Sales, £m", 10**6, "million pounds"),
        ("Sales USD mn", 10**6, "million USD"),
        ("sales_usd_m", 10**6, "million USD"),
        ("sales_millions", 10**6, "million"),
        ("Sales (MEUR)", 10**6, "million EUR"),
        ("Sales TEUR", 1000, "thousand EUR"),
        ("Sales k€", 1000, "thousand euros"),
        ("Sales ($MM)", 10**6, "million dollars"),
        ("Sales (m)", 10**6, "million"),
        ("Sales (K)", 1000, "thousand"),
        ("Debt (US$ bn)", 10**9, "billion US dollars"),
        ("Debt ($B)", 10**9, "billion dollars"),
        ("Sales (₹ crore)", 10**7, "crore ₹"),
        ("Output (thousand tonnes)", 1000, "thousand tonnes"),
        ("營收（萬元）", 10**4, "萬元"),
        ("營收(新台幣仟元)", 1000, "仟元"),
        ("營收_千元", 1000, "千元"),
        ("出口(百萬美元)", 10**6, "百萬美元"),
        ("出口(美金千元)", 1000, "千美元"),
        ("營收(百萬)", 10**6, "百萬"),
        ("就業(千人)", 1000, "千人"),
        ("Amount (TWD)", 1, "TWD"),
        ("Weight (kg)", 1, "kg"),
        ("Height (m)", 1, "m"),
        ("Rain (mm)", 1, "mm"),
        ("Cases per thousand", 1, ""),
        ("Cases (per 1,000)", 1, ""),
        ("Cost per $1,000", 1, ""),
        ("Orders over $1m", 1, ""),
        ("Loans under 5 million", 1, ""),
        ("Thousand Oaks", 1, ""),
        ("Paper mill", 1, ""),
        ("Vitamin K", 1, ""),
        ("Size M", 1, ""),
        ("Sales M/M", 1, ""),
        ("Amount (Cr)", 1, ""),
        ("每千人病床", 1, ""),
        ("100萬元以上", 1, ""),
        ("萬華", 1, ""),
        ("用電(千瓦)", 1, ""),
    ],
)
def test_a_header_gives_its_own_unit_without_a_note(header, scale, unit):
    sheet = table([header])
    assert (units(sheet), sheet.notes, sheet.rows[0]) == ([(scale, unit)], "", ("A", 34))


@pytest.mark.parametrize(
    ("line", "scale", "unit"),
    [
        ("(in thousands of Canadian dollars)", 1000, "thousand Canadian dollars"),
        ("Results by area, £m", 10**6, "million pounds"),
        ("Results for 2025 $000", 1000, "thousand dollars"),
        ("Results to 31 March 25 (EUR million)", 10**6, "million EUR"),
        ("Dollars in millions, except per share data", 10**6, "million dollars"),
        ("All amounts are in USD thousands unless otherwise stated", 1000, "thousand USD"),
        ("Sales (m)", 10**6, "million"),
        ("Results by area - thousands", 1000, "thousand"),
        ("Figures in '000", 1000, "thousand"),
        ("Results (GBP), in thousands", 1000, "thousand GBP"),
        ("Amounts in thousands USD", 1000, "thousand USD"),
        ("單位：新臺幣千元", 1000, "千元"),
        ("單位：百萬元；%", 10**6, "百萬元"),
        ("單位:新台幣仟元，惟每股盈餘為元", 1000, "仟元"),
        ("金額以萬元為單位", 10**4, "萬元"),
        ("單位：千元 Unit: NT$1,000", 1000, "千元"),
    ],
)
@pytest.mark.parametrize("where", ["title", "footnote"])
def test_a_title_or_footnote_gives_a_scale_that_is_told(where, line, scale, unit):
    sheet = table(["Sales"], **{where: line})
    assert (units(sheet), told(sheet), sheet.warnings) == ([(scale, unit)], ["sales"], [])


@pytest.mark.parametrize(
    "line",
    [
        "Thousand Oaks branch",
        "Stores in Thousand Oaks",
        "The Million Dollar Club",
        "Deals over $5 million",
        "Includes a one-off £2m grant",
        "Rounded to the nearest thousand",
        "Serving thousands of people",
        "Targets (b)",
        "千葉分店",
        "消費滿三千元",
        "百萬會員活動",
    ],
)
def test_prose_gives_no_scale(line):
    sheet = table(["Sales"], line)
    assert (units(sheet), sheet.warnings) == ([(1, "")], [])


def test_a_title_scales_only_what_it_can_mean():
    others = ["Store ID", "Year", "Margin %", "Unit price", "EPS", "Employees", "Units sold", "Weight (kg)"]
    sheet = table(["Sales", "2024", *others], "(in millions, except per share)")
    assert ([scale for scale, _ in units(sheet)], sheet.warnings) == ([10**6] * 2 + [1] * len(others), [])
    money = ["Staff costs", "Revenue from stores", "Notes payable", "Last 12 months", "員工薪資"]
    assert [it[0] for it in units(table([*money, "Loan count", "Tax rate"], "$000"))] == [1000] * 5 + [1] * 2
    sheet = table(["Sales", "Shares"], "In millions, except share data in thousands")
    assert units(sheet) == [(10**6, "million"), (1000, "thousand")]
    assert units(table(["Population", "Households"], "(thousands)")) == [(1000, "thousand")] * 2
    assert units(table(["North", "South", "Total"], "Sales in $000")) == [(1000, "thousand dollars")] * 3
    assert units(table(["營收", "員工人數"], "單位：千元、人")) == [(1000, "千元"), (1, "")]
    assert units(table(["薪資", "就業人數"], "單位：千人")) == [(1, ""), (1000, "千人")]
    assert units(table(["營收", "獎金(元)"], "單位：千元")) == [(1000, "千元"), (1, "元")]
    assert units(table(["Sales", "Fees"], "In thousands, except fees")) == [(1000, "thousand"), (1, "")]
    assert [it[0] for it in units(table(["Sales", "Costs"], "Sales in millions; costs in thousands"))] == [10**6, 1000]


@pytest.mark.parametrize(
    ("headers", "lines"),
    [
        (["甲"], {"title": "單位：千元、千股"}),
        (["Sales"], {"title": "In thousands of USD or millions of JPY"}),
        (["Sales", "Widgets"], {"title": "In $000"}),
        (["Sales", "Costs (EUR)"], {"title": "In USD thousands"}),
        (["Budget", "Costs"], {"footnote": "Note: budget is in thousands"}),
        (["Online", "Stores"], {"title": "Takings in $000"}),
        (["Sales*", "Costs"], {"footnote": "* in thousands"}),
        (["2025"], {"title": "All values in M"}),
        (["Value (M)"], {}),
    ],
)
def test_what_can_not_be_settled_is_a_doubt_that_a_setting_ends(headers, lines):
    sheet = table(headers, **lines)
    name = sheet.names[-1]
    assert (units(sheet)[-1][0], [note.column for note in sheet.warnings]) == (1, [name])
    for unit, scale in {"thousand USD": 1000, "萬元": 10**4, "m": 1, "": 1}.items():
        sheet = table(headers, **lines, table={"units": {name: unit}})
        assert (units(sheet)[-1], sheet.warnings) == ((scale, unit), [])


def test_rows_in_other_units_are_a_doubt():
    sheet = load("In $m\nLine,2024,2025\nSales,410,470\nCosts,150,171\nEarnings per share,1.2,1.4\n")
    assert (units(sheet), len(sheet.warnings)) == ([(1, "")] * 2, 2)
    assert load("Line,Unit,Value\nSales,£m,410\nStaff,people,150\n").warnings


def test_a_symbol_or_scale_in_the_cells_is_not_repeated():
    assert units(column(["$5", "$7"], "Sales (USD thousands)")) == [(1000, "thousand")]
    sheet = column(["$1.2M", "$3.5M"], "Sales ($M)")
    assert (units(sheet), sheet.rows[0][1], sheet.warnings) == ([(1, "")], 1_200_000, [])
    assert column(["$1.2M", "$3.5"], "Sales ($M)").warnings


@pytest.mark.parametrize("under", [["", "£m"], ["Unit", "(£m)"], ["(in millions of pounds)", ""]])
def test_a_row_of_units_is_no_record(under):
    sheet = table(["Sales"], under=under)
    assert (sheet.names, len(sheet.rows), units(sheet)) == (["area", "sales"], 3, [(10**6, "million pounds")])


def test_a_unit_in_a_second_header_row_a_corner_or_a_column():
    assert units(table(["Sales", "Output"], under=["", "$000", "kg"])) == [(1000, "thousand dollars"), (1, "kg")]
    assert units(load("€ million,2024,2025\nSales,410,470\nCosts,150,171\n")) == [(10**6, "million euros")] * 2
    assert units(load("科目,金額,單位\n甲,410,千元\n乙,150,千元\n"))[0] == (1000, "千元")


def test_a_chosen_header_row_keeps_the_title():
    assert units(table(["Sales"], "In thousands", table={"header_row": 2})) == [(1000, "thousand")]


def test_a_setting_for_no_column_is_a_doubt():
    assert "`units`" in table(["Sales"], table={"units": {"sale": "kg"}}).warnings[0].text
