"""What is hidden, struck out, raised or filled in."""

import io

import pypdfium2
import pytest
from PIL import Image
from reportlab import platypus
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfdoc
from reportlab.pdfbase.pdfmetrics import stringWidth

from connectors.documents.problems import worded
from tests.connectors.documents.helpers import read
from tests.connectors.documents.pdfs import CHINESE_FONT, GRADES, as_lines, drawn, pdf, seen, text

RULE, OLD = "The rate is 52 cents.", "The rate is 45 cents."


def annotate(canvas, kind, box, **entries):
    lists = {name: pdfdoc.PDFArray(it) if isinstance(it, list) else it for name, it in entries.items()}
    fields = {"Type": "/Annot", "Subtype": f"/{kind}", "Rect": pdfdoc.PDFArray(box), **lists}
    canvas._addAnnotation(pdfdoc.PDFDictionary(fields))


def white(canvas, words):
    canvas.setFillGray(1)
    canvas.drawString(60, 700, words)


def transparent(canvas, words):
    canvas.setFillAlpha(0)
    canvas.drawString(60, 700, words)


def invisible(canvas, words):
    canvas.drawString(60, 700, words, mode=3)


def off_the_page(canvas, words):
    canvas.drawString(700, 700, words)


def minute(canvas, words):
    canvas.setFontSize(0.5)
    canvas.drawString(60, 700, words)


def on_its_own_colour(canvas, words):
    canvas.setFillColor("navy")
    canvas.rect(50, 690, 200, 30, stroke=0, fill=1)
    canvas.drawString(60, 700, words)


def blacked_out(canvas, words):
    canvas.drawString(60, 700, words)
    canvas.rect(50, 690, 200, 30, stroke=0, fill=1)


def under_a_picture(canvas, words):
    canvas.drawString(60, 700, words)
    canvas.drawImage(ImageReader(Image.effect_noise((60, 20), 80)), 50, 690, 200, 30)


def under_an_annotation(canvas, words):
    canvas.drawString(60, 700, words)
    annotate(canvas, "Square", [50, 690, 250, 720], IC=[0, 0, 0], C=[0, 0, 0])


def clipped(canvas, words):
    (window := canvas.beginPath()).rect(0, 0, 100, 100)
    canvas.clipPath(window, stroke=0)
    canvas.drawString(60, 700, words)


def outside_its_group(canvas, words):
    canvas.beginForm("group", 0, 0, 100, 100)
    canvas.drawString(60, 700, words)
    canvas.endForm()
    canvas.doForm("group")


IN_ANY_FONT = [white, transparent, invisible, off_the_page, minute, on_its_own_colour, blacked_out]


@pytest.mark.parametrize("hide", [*IN_ANY_FONT, under_a_picture, under_an_annotation, clipped, outside_its_group])
def test_hidden_text_is_left_out(hide):
    assert seen(drawn(lambda canvas: (canvas.drawString(60, 760, RULE), hide(canvas, OLD)))) == [RULE]


@pytest.mark.parametrize("hide", IN_ANY_FONT)
def test_hidden_chinese_in_a_font_that_is_not_embedded(hide):
    def draw(canvas):
        canvas.setFont(CHINESE_FONT, 10)
        canvas.drawString(60, 760, "每月补助五千元。")
        hide(canvas, "每月补助三千元。")

    assert seen(drawn(draw)) == ["每月补助五千元。"]


def test_text_typed_over_a_patch_and_under_a_highlight():
    def draw(canvas):
        canvas.drawString(60, 700, OLD)
        canvas.setFillGray(1)
        canvas.rect(50, 690, 200, 30, stroke=0, fill=1)
        canvas.setFillGray(0)
        canvas.drawString(60, 700, RULE)
        canvas.setFillColor("yellow", alpha=0.4)
        canvas.rect(50, 690, 200, 30, stroke=0, fill=1)

    assert seen(drawn(draw)) == [RULE]


def test_a_watermark_stays_out_of_the_sentence():
    def draw(canvas):
        canvas.drawString(60, 700, RULE)
        canvas.translate(70, 670)
        canvas.rotate(45)
        canvas.setFont("Helvetica", 30)
        canvas.setFillGray(0.8)
        canvas.drawString(0, 0, "DRAFT")

    assert seen(drawn(draw)) == [RULE, "DRAFT"]


STRIKES = {
    "line": lambda canvas, a, b: canvas.line(a, 703, b, 703),
    "bar": lambda canvas, a, b: canvas.rect(a, 702.5, b - a, 0.8, stroke=0, fill=1),
    "double": lambda canvas, a, b: canvas.lines([(a, 702, b, 702), (a, 704, b, 704)]),
    "slanted": lambda canvas, a, b: canvas.line(a, 699, b, 707),
    "annotation": lambda canvas, a, b: annotate(
        canvas, "StrikeOut", [a, 697, b, 709], QuadPoints=[a, 709, b, 709, a, 697, b, 697]
    ),
    "line annotation": lambda canvas, a, b: annotate(canvas, "Line", [a, 697, b, 709], L=[a, 703, b, 703]),
    "pen": lambda canvas, a, b: annotate(
        canvas, "Ink", [a, 697, b, 709], InkList=[pdfdoc.PDFArray([a, 702, a + 5, 704, b, 703])]
    ),
}


@pytest.mark.parametrize("strike", STRIKES)
def test_struck_text_is_left_out(strike):
    def draw(canvas):
        canvas.drawString(60, 700, "The rate is 45 52 cents.")
        STRIKES[strike](canvas, *(60 + stringWidth(it, "Helvetica", 10) for it in ("The rate is ", "The rate is 45")))

    assert seen(drawn(draw)) == [RULE]


def test_a_struck_row_and_a_struck_cell():
    rows = [*GRADES[:2], ["Senior", "20", text("<strike>900</strike> 1,200")], GRADES[3]]
    rows.insert(2, [text(f"<strike>{it}</strike>") for it in ("Trainee", "10", "100")])
    table = platypus.Table(rows, colWidths=90, style=[("GRID", (0, 0), (-1, -1), 0.5, "black")])
    assert seen(pdf(table)) == as_lines(GRADES)


def test_underlines_and_close_rules_strike_nothing():
    table = platypus.Table(GRADES, rowHeights=11, style=[("GRID", (0, 0), (-1, -1), 1, "black")])
    table.setStyle([("BOTTOMPADDING", (0, 0), (-1, -1), 0)])
    assert seen(pdf(text(f"<u>{RULE}</u>"), table)) == [RULE, *as_lines(GRADES)]


@pytest.mark.parametrize(("size", "rise"), [(6, 4), (7, 3), (8, 5), (10, 3.5), (5, 3)])
@pytest.mark.parametrize("last", [False, True])
def test_a_footnote_mark_stays_apart_from_its_figure(size, rise, last):
    def draw(canvas):
        x = 60 + stringWidth("The budget is $640", "Helvetica", 10)
        parts = [
            (10, 60, 700, "The budget is $640"),
            (size, x, 700 + rise, "12"),
            (10, x + 1.12 * size, 700, " a year."),
        ]
        for points, *rest in (parts[0], parts[2], parts[1]) if last else parts:
            canvas.setFontSize(points)
            canvas.drawString(*rest)

    assert seen(drawn(draw)) == ["The budget is $640⁽¹²⁾ a year."]


def test_a_filled_form():
    def draw(canvas):
        form = canvas.acroForm
        for y, label in ((760, "Supplier:"), (730, "Currency:"), (700, "Code:")):
            canvas.drawString(60, y, label)
        form.textfield(name="a", value="Birch & Sons", x=160, y=752, width=200, height=22)
        form.choice(name="b", value="E", options=[("Dollars", "D"), ("Euros", "E")], x=160, y=722, width=90, height=22)
        form.textfield(name="c", value="hunter2", fieldFlags="password", x=160, y=692, width=90, height=22)
        form.textfield(name="d", value="999", annotationFlags="hidden", x=300, y=692, width=90, height=22)
        canvas.drawString(60, 620, "The monthly rent is ________ dollars.")
        form.textfield(name="e", value="1,450", x=147, y=617, width=46, height=14)
        for y, label, is_on in ((560, "Urgent delivery.", True), (540, "Gift wrap.", False)):
            form.checkbox(name=label[0], checked=is_on, x=60, y=y - 2, size=12)
            canvas.drawString(78, y, label)
        canvas.drawString(60, 470, "Approved:")
        for x, label in ((130, "Yes"), (200, "No")):
            form.radio(name="f", value=label, selected=label == "No", x=x, y=468, size=12)
            canvas.drawString(x + 16, 470, label)
        annotate(canvas, "FreeText", [60, 400, 300, 415], Contents=pdfdoc.PDFString("已於五月核准。"))

    assert seen(drawn(draw)) == [
        "Supplier: Birch & Sons",
        "Currency: Euros",
        "Code:",
        "The monthly rent is 1,450 dollars.",
        "☑ Urgent delivery.",
        "☐ Gift wrap.",
        "Approved: ☐ Yes ☑ No",
        "已於五月核准。",
    ]


def test_fields_under_their_labels():
    def draw(canvas):
        for x, label, value in ((60, "Supplier", "Birch Ltd"), (220, "Amount", "4,100"), (380, "Buyer", "Ana")):
            canvas.drawString(x, 760, label)
            canvas.acroForm.textfield(name=label, value=value, x=x, y=735, width=155, height=20)

    assert seen(drawn(draw)) == ["Supplier: Birch Ltd | Amount: 4,100 | Buyer: Ana"]


def test_attached_files_are_a_gap():
    document = pypdfium2.PdfDocument(pdf(text(RULE)))
    document.new_attachment("terms.txt").set_data(b"More terms")
    document.save(buffer := io.BytesIO())
    reading = read("a.pdf", buffer.getvalue())
    assert "attached" in worded(reading.problems)
    assert reading.passages[0].text == RULE


def test_a_font_with_no_map_to_letters_is_a_gap():
    data = drawn(
        lambda canvas: (canvas.setFont(CHINESE_FONT, 12), canvas.drawString(60, 700, RULE * 3)), pageCompression=0
    )
    reading = read("a.pdf", data.replace(b"/UniGB-UCS2-H", b"/Identity-H  ").replace(b"(GB1)", b"(XX1)"))
    assert reading.awaits_ocr
    assert not reading.passages
