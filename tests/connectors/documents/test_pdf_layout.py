"""Reading order and tables, whatever drew the page and in whatever order."""

import random

import pytest
from reportlab import platypus
from reportlab.lib.utils import simpleSplit

from tests.asktrail.web.browsers import chromium
from tests.connectors.documents.helpers import lines, read
from tests.connectors.documents.pdfs import (
    CHINESE_FONT,
    DEPOSIT,
    GRADES,
    NOTICE,
    PETS,
    RENT,
    as_lines,
    drawn,
    html_table,
    pdf,
    printed,
    seen,
    押金,
    租金,
)

FONTS = [("Helvetica", "Helvetica-Bold"), ("Times-Roman", "Times-Bold"), ("Courier", "Courier-Bold")]
LIMITS = [
    ["City", "Hotel limit", "Meal limit", "Note"],
    ["Oslo", "210", "65", "Breakfast is included in the limit unless the hotel bills it apart"],
    ["Riga", "120", "", "Cash only"],
    ["Newcastle upon Tyne", "1,095", "30", ""],
    ["Sofia", "111", "35", "Ask the office first"],
]
差旅 = [["職等", "住宿上限", "備註"], ["經理", "3,500", "需事先經部門主管核准並檢附單據正本"], ["專員", "2,400", ""]]
TERMS = [["Term", "Meaning"], ["Rent", RENT], ["Deposit", DEPOSIT], ["Notice", NOTICE]]
PARTS = [["Item", "Shelf", "Price"], *([f"Part {n}", f"B{n % 7}", str(100 + n)] for n in range(70))]
RULED = "border=1 cellpadding=4 style='border-collapse: collapse'"


def scattered(strings, chance):
    """Draws `(font, size, x, y, text)`s in any order, on a page that may be turned."""
    chance.shuffle(strings)
    turn = chance.choice([0, 0, 90, 180, 270])

    def draw(canvas):
        canvas.translate(421, 421)
        canvas.rotate(turn)
        canvas.translate(-421, -421)
        canvas.setPageRotation(chance.choice([0, turn]))
        for font, size, x, y, words in strings:
            canvas.setFont(font, size)
            canvas.drawString(x, y, words)

    return drawn(draw, pagesize=(842, 842))


@pytest.mark.parametrize("seed", range(60))
def test_columns_drawn_in_any_order(seed):
    chance = random.Random(seed)
    (font, bold), size, count = chance.choice(FONTS), chance.choice([9, 10, 11]), chance.choice([2, 2, 3])
    gutter, leading = chance.choice([12, 18, 36]), size * chance.choice([1.15, 1.3, 1.6])
    width, is_uneven, has_headings = (500 - gutter * (count - 1)) / count, chance.random() < 0.4, chance.random() < 0.5
    paragraphs = chance.sample([RENT, DEPOSIT, PETS, NOTICE], count)
    strings = [(bold, 18, 50, 790, chance.choice(["Lease", "Lease of the flat at number twelve, Harbour Road"]))]
    for n, paragraph in enumerate(paragraphs):
        x, top = 50 + n * (width + gutter), 740 - is_uneven * chance.uniform(0, leading)
        strings += [(bold, size + 2, x, top + 18, f"Part {'ABC'[n]}")] * has_headings
        wrapped = simpleSplit(paragraph, font, size, width)
        strings += [(font, size, x, top - at * leading, line) for at, line in enumerate(wrapped)]
    closing = chance.choice(["Signed in May.", "Both sides have read all of the above, and each keeps a signed copy."])
    strings.append((font, size, 50, 500, closing))
    found = lines(read("a.pdf", scattered(strings, chance)))
    assert [line for _, line in found] == [*paragraphs, closing]
    assert [section for section, _ in found[:count]] == [f"Part {it}" * has_headings for it in "ABC"[:count]]


@pytest.mark.parametrize("seed", range(60))
def test_tables_drawn_in_any_order(seed):
    chance = random.Random(seed)
    (font, bold), size = chance.choice(FONTS), chance.choice([9, 10, 11])
    pitch, names = size * chance.choice([1.2, 1.5, 2, 2.8]), ["City", "Hotel limit", "Paid by", "Meal limit"]
    columns = [
        ["Oslo", "New York City", "Riga", "San Jose", "Quito"],
        [f"${chance.randint(5, 2000):,}" for _ in range(5)],
        [chance.choice(["Card", "Cash in advance", "Invoice", "-"]) for _ in range(5)],
        [chance.choice(["35", "7.50", "120", ""]) for _ in range(5)],
    ][: chance.randint(2, 4)]
    rows = [names[: len(columns)], *map(list, zip(*columns, strict=True))]
    head_font, is_right = chance.choice([font, bold]), chance.random() < 0.5
    strings = [(font, size, 50, 750, "The limits below apply to every night of a trip."), (font, size, 50, 500, "Ask.")]
    for at, row in enumerate(rows):
        for n, cell in enumerate(row):
            shift = is_right * (n % 2) * (70 - 0.55 * size * len(cell))
            strings.append((font if at else head_font, size, 50 + 125 * n + shift, 720 - at * pitch, cell))
    unused = [name for name, column in zip(names, columns, strict=False) if not any(column)]
    assert seen(scattered(strings, chance))[1:] == [*as_lines(rows), *unused, "Ask."]


def test_chinese_columns_drawn_across():
    def draw(canvas):
        canvas.setFont(CHINESE_FONT, 11)
        left = [租金[:12], 租金[12:30], 租金[30:45], 租金[45:]]  # the first is short, since a figure is not broken
        for at, line in enumerate(left):
            canvas.drawString(60, 760 - 16 * at, line)
            canvas.drawString(260, 760 - 16 * at, 押金[15 * at : 15 * at + 15])

    assert seen(drawn(draw)) == [租金, 押金]


def test_chinese_set_from_top_to_bottom():
    def draw(canvas):
        canvas.setFont(CHINESE_FONT, 12)
        for n, character in enumerate(押金):
            canvas.drawString(500 - 20 * (n // 18), 760 - 12.5 * (n % 18), character)

    assert seen(drawn(draw)) == [押金]


def test_a_sentence_runs_to_the_next_column_past_a_footnote():
    def draw(canvas):
        wrapped = simpleSplit(RENT, "Helvetica", 10, 150)
        for n, line in enumerate(wrapped):
            canvas.drawString(60 + 180 * (n // 3), 760 - 12 * (n % 3), line)
        canvas.setFont("Helvetica", 8)
        canvas.drawString(60, 715, "Rents are reviewed in May.")

    assert seen(drawn(draw)) == [RENT, "Rents are reviewed in May."]


def test_a_row_in_one_column_is_level_with_a_heading_in_the_other():
    def draw(canvas):
        for x, top, words in ((60, 760, RENT), (60, 660, DEPOSIT), (320, 760, PETS)):
            for n, line in enumerate(simpleSplit(words, "Helvetica", 10, 230)):
                canvas.drawString(x, top - 12 * n, line)
        for n, row in enumerate(GRADES[:3]):
            for column, cell in enumerate(row):
                canvas.drawString(320 + 70 * column, 718 - 18 * n, cell)
        canvas.setFont("Helvetica-Bold", 12)
        canvas.drawString(60, 682, "Deposit")

    assert seen(drawn(draw)) == [RENT, DEPOSIT, PETS, *as_lines(GRADES[:3])]


def test_leaders_and_numbered_clauses():
    def draw(canvas):
        for at, (number, words) in enumerate([("3.1", "The tenant pays for water."), ("3.2", "The owner insures.")]):
            canvas.drawString(60, 760 - 14 * at, number)
            canvas.drawString(90, 760 - 14 * at, words)
        canvas.setFont("Courier", 10)
        canvas.drawString(60, 660, "Spare key...........12.50")
        canvas.drawString(60, 646, "Parking space.......90.00")

    expected = ["3.1 The tenant pays for water.", "3.2 The owner insures.", "Spare key: 12.50", "Parking space: 90.00"]
    assert seen(drawn(draw)) == expected


@pytest.mark.parametrize("rule", [None, "GRID", "LINEBELOW", "LINEAFTER"])
@pytest.mark.parametrize("repeated", [0, 1])
def test_a_table_runs_over_pages(rule, repeated):
    style = [(rule, (0, 0), (-1, -1), 0.5, "black"), ("BOX", (0, 0), (-1, -1), 0.5, "black")] if rule else []
    reading = read("a.pdf", pdf(platypus.Table(PARTS, repeatRows=repeated, style=style), footer=True))
    assert [line for _, line in lines(reading)][1:] == as_lines(PARTS)
    assert {passage.page for passage in reading.passages} == {1, 2}
    assert len(reading.tables) == 1


def test_the_next_page_may_start_another_table():
    other = [["Site", "Floor", "Desks"], ["Oslo", "2", "40"]]
    tables = [platypus.Table(rows, colWidths=80) for rows in (GRADES, other)]
    assert seen(pdf(tables[0], platypus.PageBreak(), tables[1])) == as_lines(GRADES) + as_lines(other)


def test_a_record_is_not_taken_for_a_header():
    rows = [["Ana", "Sales", "Oslo"], ["Ben", "Sales", "Riga"]]
    assert seen(pdf(platypus.Table(rows, colWidths=80))) == ["Ana | Sales | Oslo", "Ben | Sales | Riga"]


def paragraphs(*texts):
    return "".join(f"<p>{it}</p>" for it in texts)


def columns(count, *parts):
    return f"<div style='column-count: {count}; text-align: justify'>{''.join(parts)}</div>"


MERGED = (
    f"<table {RULED}><tr><th rowspan=2>Region<th rowspan=2>Site<th colspan=2>Fee<tr><th>Day<th>Night"
    "<tr><td rowspan=2>North<td>Oslo<td>10<td>20<tr><td>Riga<td>11<td>21</table>"
)
PRINTED = {
    "three columns": (columns(3, paragraphs(RENT, DEPOSIT, PETS, NOTICE)), [RENT, DEPOSIT, PETS, NOTICE]),
    "Chinese columns": (columns(2, paragraphs(租金, 押金)), [租金, 押金]),
    **{
        f"a table among columns {look}": (
            columns(2, paragraphs(RENT, DEPOSIT)) + html_table(GRADES, look) + columns(2, paragraphs(PETS, NOTICE)),
            [RENT, DEPOSIT, *as_lines(GRADES), PETS, NOTICE],
        )
        for look in ("width=100%", f"width=100% {RULED}")
    },
    "a table in a column": (
        columns(2, paragraphs(RENT), html_table(GRADES, "cellpadding=5"), paragraphs(DEPOSIT, PETS, NOTICE)),
        [RENT, *as_lines(GRADES), DEPOSIT, PETS, NOTICE],
    ),
    "ruled": (html_table(LIMITS, f"width=440 {RULED}"), as_lines(LIMITS)),
    "unruled": (html_table(LIMITS, "width=480 cellpadding=6"), as_lines(LIMITS)),
    "tight": (html_table(GRADES, "border=1 cellspacing=0 cellpadding=0"), as_lines(GRADES)),
    "Chinese table": (html_table(差旅, f"width=280 {RULED}"), as_lines(差旅)),
    "Chinese unruled": (html_table(差旅, "width=340 cellpadding=8"), as_lines(差旅)),
    "terms": (html_table(TERMS, "cellpadding=6"), as_lines(TERMS)),
    "long": (html_table(PARTS, f"width=100% {RULED}"), as_lines(PARTS)),
    "merged": (
        MERGED,
        [
            f"Region: North | Site: {site} | Fee Day: {n} | Fee Night: {n + 10}"
            for site, n in (("Oslo", 10), ("Riga", 11))
        ],
    ),
    "names to the left of figures": (
        "<style>th {text-align: left} td + td {text-align: right}</style>" + html_table(GRADES, "width=100%"),
        as_lines(GRADES),
    ),
    "a form": (
        paragraphs(
            "Urgent: <input type=checkbox> Yes <input type=checkbox checked> No",
            "付款方式：<input type=radio checked>匯款 <input type=radio>支票",
        ),
        ["Urgent: ☐ Yes ☑ No", "付款方式： ☑ 匯款 ☐ 支票"],
    ),
    "a form in two columns": (
        f"<table {RULED}><tr><td>部門<td>業務部<tr><td>假別<td>病假<tr><td>天數<td>3</table>",
        ["部門: 業務部", "假別: 病假", "天數: 3"],
    ),
    "the key to a chart": (
        paragraphs(f"<svg width=12 height=12><rect width=12 height=12 fill=navy /></svg> {PETS}"),
        [PETS],
    ),
    "a list": (f"<ol><li>{RENT}<li>{PETS}</ol>", [f"1. {RENT}", f"2. {PETS}"]),
    "marks": (
        paragraphs(
            "The budget is $640<sup>1</sup> for 80 m<sup>2</sup> on the 2<sup>nd</sup> floor.",
            "The fee is $<s>30</s>35 a day, and <u>must</u> be paid.",
            f"<del>{RENT}</del>",
            "每月補助<s>三千</s>五千元<sup>2</sup>。",
            "Open daily.<span style='color: white'> The code is 9911.</span>",
            "<span style='background: black'>The safe is 777.</span> "
            "<b style='color: white; background: navy'>Go</b> in.",
        ),
        [
            "The budget is $640⁽¹⁾ for 80 m² on the 2nd floor.",
            "The fee is $35 a day, and must be paid.",
            "每月補助五千元⁽²⁾。",
            "Open daily.",
            "Go in.",
        ],
    ),
}


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.mark.parametrize("case", PRINTED)
def test_printed_by_a_browser(browser, case):
    html, expected = PRINTED[case]
    assert seen(printed(browser, f"<h1>Lease</h1>{html}")) == expected


@pytest.mark.parametrize("seed", range(25))
def test_no_word_is_lost_on_a_page_in_disorder(seed):
    chance = random.Random(seed)
    words = [f"w{n}x" for n in range(chance.choice([3, 30, 150]))]
    places = chance.sample([(x, y) for x in range(40, 540, 32) for y in range(500, 780, 14)], len(words))

    def draw(canvas):
        for word, (x, y) in zip(words, places, strict=True):
            canvas.setFont(chance.choice(FONTS[0]), 9)
            canvas.drawString(x, y, word)
        for _ in range(chance.choice([0, 8])):
            canvas.rect(38 + 32 * chance.randrange(8), 497 + 14 * chance.randrange(9), 32 * chance.randint(1, 8), 140)

    reading = read("a.pdf", drawn(draw))
    said = reading.title + "".join(it.section + it.text for it in reading.passages)
    assert [word for word in words if word not in said] == []
