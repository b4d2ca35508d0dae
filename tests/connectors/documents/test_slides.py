import datetime
import io

import pptx
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Cm

from connectors.documents.problems import worded
from tests.connectors.documents.helpers import lines, read, saved


def deck_of(*titles):
    deck = pptx.Presentation()
    for title in ("Cover", *titles):
        deck.slides.add_slide(deck.slide_layouts[1]).shapes.title.text = title
    return deck, *list(deck.slides)[1:]


def box(shapes, text, left=0):
    shape = shapes.add_textbox(left, Cm(15), Cm(5), Cm(1))
    shape.text = text
    return shape


def test_what_the_audience_does_not_see_is_left_out():
    deck, old, new = deck_of("Old", "New")
    old.element.set("show", "0")
    box(old.shapes, "The fee is 5.")
    box(new.shapes, "Parked.", Cm(40))
    group = new.shapes.add_group_shape()
    box(group.shapes, "Grouped.")
    for shape in (group, box(new.shapes, "Hidden.")):
        shape.element.xpath(".//p:cNvPr")[0].set("hidden", "1")
    paragraph = new.placeholders[1].text_frame.paragraphs[0]
    for text, look in [("It is ", {}), ("6", {"strike": "sngStrike"}), ("70", {}), ("1", {"baseline": "30000"})]:
        run = paragraph.add_run()
        run.text = text
        run.font._element.attrib.update(look)
    assert [(it.page, it.section, it.text) for it in read("a.pptx", saved(deck)).passages] == [
        (3, "New", "It is 70⁽¹⁾")
    ]


def test_numbered_steps():
    deck, slide = deck_of("Steps")
    frame = slide.placeholders[1].text_frame
    for text, depth in [("Ask", 0), ("by mail", 1), ("by phone", 1), ("Pay", 0), ("in cash", 1)]:
        paragraph = frame.add_paragraph()
        paragraph.text, paragraph.level = text, depth
        about = paragraph._p.get_or_add_pPr()
        about.append(about.makeelement(pptx.oxml.ns.qn("a:buAutoNum"), type=["arabicPeriod", "alphaLcParenR"][depth]))
    said = [line for _, line in lines(read("a.pptx", saved(deck)))]
    assert said == ["1. Ask", "a) by mail", "b) by phone", "2. Pay", "a) in cash"]


def test_a_chart_gives_its_figures_as_they_are_shown():
    deck, slide = deck_of("Churn")
    data = CategoryChartData(number_format="0.0%")
    data.categories = [datetime.date(2031, 1, 1), datetime.date(2031, 2, 1)]
    data.add_series("North", [0.071, None])
    data.add_series("South", [0.02, 0.03])
    slide.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, Cm(9), Cm(9), data)
    said = [line for _, line in lines(read("a.pptx", saved(deck)))]
    assert said == ["2031-01-01 | North: 7.1% | South: 2%", "2031-02-01 | South: 3%"]


def test_a_large_picture_is_a_gap_and_a_logo_is_not():
    deck, slide = deck_of("Prices")
    Image.new("RGB", (4, 3)).save(picture := io.BytesIO(), "png")
    slide.shapes.add_picture(picture, 0, 0, Cm(2))
    assert not read("a.pptx", saved(deck)).problems
    slide.shapes.add_picture(picture, 0, 0, Cm(18))
    assert "1 large picture" in worded(read("a.pptx", saved(deck)).problems)
