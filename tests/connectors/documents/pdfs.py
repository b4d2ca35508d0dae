"""Makes PDFs for tests: laid out by reportlab, or drawn by hand."""

import io

import pypdfium2
from reportlab import platypus
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.pdfbase import cidfonts, pdfmetrics
from reportlab.pdfgen.canvas import Canvas

from tests.connectors.documents.helpers import lines, read

STYLES = getSampleStyleSheet()
CHINESE_FONT = "STSong-Light"
pdfmetrics.registerFont(cidfonts.UnicodeCIDFont(CHINESE_FONT))

RENT = (
    "Every tenant pays a monthly rent of 1,450 dollars, which falls due on the first working day of each month and "
    "is paid by bank transfer to the account named in the schedule."
)
DEPOSIT = (
    "The deposit is 2,900 dollars and the landlord returns it within thirty days of the end of the lease, less the "
    "cost of any damage beyond fair wear and tear."
)
PETS = "A tenant who keeps a dog at the flat in Harbour Road pays a cleaning fee of 180 dollars when the lease ends."
NOTICE = (
    "Either side may end the lease by giving sixty days of notice in writing, and the notice runs from the day on "
    "which it is received by the other side."
)
租金 = "承租人每月應繳租金新臺幣18,000元，並應於每月五日前匯入出租人指定之帳戶，逾期者按日加收違約金。"
押金 = "押金為兩個月租金，出租人應於租期屆滿且承租人交還房屋後三十日內無息返還，但得扣除欠款。"
GRADES = [["Grade", "Days", "Bonus"], ["Junior", "14", "500"], ["Senior", "20", "1,200"], ["Director", "25", "3,000"]]


def text(words, style="Normal"):
    return platypus.Paragraph(words, STYLES[style])


def pdf(*parts, footer=False, **options):
    def decorate(canvas, document):
        if footer:
            canvas.setFont("Helvetica", 8)
            canvas.drawString(70, 810, "Internal use only.")
            canvas.drawString(280, 30, f"Page {document.page} of 9")

    platypus.SimpleDocTemplate(buffer := io.BytesIO(), **options).build(list(parts), decorate, decorate)
    return buffer.getvalue()


def drawn(*pages, **options):
    """Each page is a function of the canvas."""
    canvas = Canvas(buffer := io.BytesIO(), **options)
    for draw in pages:
        canvas.setFont("Helvetica", 10)
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return buffer.getvalue()


def printed(browser, html):
    page = browser.new_page()
    page.set_content(f"<body lang=zh-TW style=\"font-family: 'Liberation Serif', 'Noto Sans CJK TC'\">{html}")
    data = page.pdf(print_background=True, margin=dict.fromkeys(["top", "left", "right", "bottom"], "2cm"))
    page.close()
    return data


def html_table(rows, attributes=""):
    head = "".join(f"<th>{name}" for name in rows[0])
    body = "".join("<tr>" + "".join(f"<td>{cell}" for cell in row) for row in rows[1:])
    return f"<table {attributes}><thead><tr>{head}</thead>{body}</table>"


def picture_of(data, dots=200):
    return pypdfium2.PdfDocument(data)[0].render(dots / 72).to_pil().convert("L")


def seen(data):
    return [line for _, line in lines(read("a.pdf", data))]


def as_lines(rows):
    return [" | ".join(f"{name}: {cell}" for name, cell in zip(rows[0], row, strict=True) if cell) for row in rows[1:]]
