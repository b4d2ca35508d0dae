import pytest
from reportlab import platypus
from reportlab.lib.styles import ParagraphStyle

from connectors.documents import limits
from connectors.documents.problems import worded
from tests.connectors.documents.helpers import lines, read
from tests.connectors.documents.pdfs import CHINESE_FONT, pdf, text

LONG = (
    "Visitors sign in at the front desk and wear a badge at all times. Contractors from Northern Engineering Services "
    "Limited need a permit for hot work. The permit lasts 8 hours. It is issued by the site manager, who keeps a copy."
)


def test_headings_paragraphs_and_pages():
    reading = read(
        "a.pdf",
        pdf(
            text("Site rules", "Title"),
            text("Owner: facilities"),
            text("Access", "Heading2"),
            text(LONG),
            text("No dogs."),
            platypus.PageBreak(),
            text("<b>Night</b>"),
            platypus.ListFlowable([text("Lock the gate"), text("Set the alarm")], bulletType="bullet"),
        ),
    )
    assert reading.title == "Site rules"
    assert [(each.section, each.page, each.text) for each in reading.passages] == [
        ("", 1, "Owner: facilities"),
        ("Access", 1, f"{LONG}\nNo dogs."),
        ("Access > Night", 2, "Lock the gate\nSet the alarm"),
    ]


def test_a_paragraph_crosses_pages_past_headers_and_page_numbers():
    sentences = [f"Rule {n} says that every visitor has to sign the book at the desk." for n in range(200)]
    reading = read("a.pdf", pdf(text(" ".join(sentences)), footer=True))
    body = [line for _, line in lines(reading) if line != "Internal use only."]
    assert " ".join(body) == " ".join(sentences)
    assert all(line.endswith(".") for line in body)
    assert {passage.page for passage in reading.passages} == {1, 2, 3}


def test_wrapped_chinese_gains_no_spaces():
    words = "访客须在柜台登记并全程佩戴识别证，承包商动火作业前须向现场主管申请许可。" * 4
    style = ParagraphStyle("zh", fontName=CHINESE_FONT, wordWrap="CJK")
    assert lines(read("a.pdf", pdf(platypus.Paragraph(words, style)))) == [("", words)]


@pytest.mark.parametrize("valign", ["TOP", "MIDDLE", "BOTTOM"])
def test_table_rows_with_empty_and_wrapped_cells(valign):
    rows = [
        ["Site", "Fee", "Note"],
        ["Oslo", "200", text("Paid in advance to the harbour office each month")],
        ["Rome", "", "Free"],
        [text("Newcastle upon Tyne and the north"), "90", "Cash"],
    ]
    table = platypus.Table(rows, colWidths=[110, 60, 130], style=[("VALIGN", (0, 0), (-1, -1), valign)])
    assert [line for _, line in lines(read("a.pdf", pdf(text(LONG), table, text("Ask first."))))] == [
        LONG,
        "Site: Oslo | Fee: 200 | Note: Paid in advance to the harbour office each month",
        "Site: Rome | Note: Free",
        "Site: Newcastle upon Tyne and the north | Fee: 90 | Note: Cash",
        "Ask first.",
    ]


def test_password_and_page_limit(monkeypatch):
    assert "password" in worded(read("a.pdf", pdf(text(LONG), encrypt="word")).problems)
    monkeypatch.setattr(limits, "MAX_PAGES", 1)
    assert "limit is 1" in worded(read("a.pdf", pdf(text(LONG), platypus.PageBreak(), text(LONG))).problems)
