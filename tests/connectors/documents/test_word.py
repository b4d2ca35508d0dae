import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from connectors.documents.problems import worded
from connectors.documents.reading.numerals import numeral
from tests.connectors.documents.helpers import lines, read
from tests.connectors.documents.word_files import (
    cell,
    field,
    paragraph,
    run,
    setting,
    style,
    table,
    word_file,
    word_lines,
)

HIDING = (
    style("Secret", "<w:rPr><w:vanish/></w:rPr>", "character")
    + style("Heir", setting("basedOn", "Secret"), "character")
    + style("Guidance", "<w:rPr><w:vanish/></w:rPr>")
    + style("Loop", setting("basedOn", "Loop"))
)
WITHHELD = ["<w:vanish/>", "<w:strike/>", '<w:dstrike w:val="true"/>', setting("rStyle", "Heir")]
WITHHELD += [setting("color", "FFFFFF")]
SHOWN = ["", setting("vanish", 0), setting("strike", "false"), "<w:webHidden/>", setting("rStyle", "Loop")]
SHOWN += [
    setting("rStyle", "Secret") + setting("vanish", "off"),
    setting("color", "FFFFFF") + setting("highlight", "red"),
]
WRAPPERS = {"{}": True, "<w:ins>{}</w:ins>": True, "<w:del>{}</w:del>": False, "<w:moveFrom>{}</w:moveFrom>": False}
WRAPPERS |= {"<w:hyperlink>{}</w:hyperlink>": True, "<w:sdt><w:sdtContent>{}</w:sdtContent></w:sdt>": True}
CHOICES = setting("listEntry", "Air") + setting("listEntry", "Sea")


def level(depth, pattern, form="decimal", more=""):
    about = setting("start", 1) + setting("numFmt", form) + setting("lvlText", pattern)
    return f'<w:lvl w:ilvl="{depth}">{more}{about}</w:lvl>'


def numbering(*levels, second=""):
    lists = (f'<w:num w:numId="{n}">{setting("abstractNumId", 0)}{it}</w:num>' for n, it in [(1, ""), (2, second)])
    return f'<w:abstractNum w:abstractNumId="0">{"".join(levels)}</w:abstractNum>{"".join(lists)}'


def item(text, depth=0, of=1, more=""):
    return paragraph(text, about=f"<w:numPr>{setting('ilvl', depth)}{setting('numId', of)}</w:numPr>{more}")


def control(about, text):
    return f"<w:sdt><w:sdtPr>{about}</w:sdtPr><w:sdtContent>{run(text)}</w:sdtContent></w:sdt>"


@given(st.lists(st.tuples(st.sampled_from(WITHHELD + SHOWN), st.sampled_from(list(WRAPPERS))), max_size=9))
def test_exactly_the_visible_runs_are_read(runs):
    markup = [wrapper.format(run(str(n), look)) for n, (look, wrapper) in enumerate(runs)]
    seen = "".join(str(n) for n, (look, wrapper) in enumerate(runs) if look in SHOWN and WRAPPERS[wrapper])
    assert word_lines(paragraph("Pay ", *markup, "."), styles=HIDING) == [f"Pay {seen}."]


def test_hidden_paragraphs_rows_and_paragraph_ends():
    assert word_lines(
        paragraph("For drafters only.", about=setting("pStyle", "Guidance")),
        paragraph("Notice is ", about="<w:rPr><w:del/></w:rPr>"),
        paragraph("two weeks."),
        table(["Site", "Fee"], ["<w:trPr><w:del/></w:trPr>", "Bern", "5"], ["Graz", "7"]),
        styles=HIDING,
    ) == ["Notice is two weeks.", "Site: Graz | Fee: 7"]


def test_numbers_by_level_with_restarts():
    restart = f'<w:lvlOverride w:ilvl="0">{setting("startOverride", 8)}</w:lvlOverride>'
    scheme = numbering(
        level(0, "Article %1", "upperRoman"),
        level(1, "%1.%2", more="<w:isLgl/>"),
        level(2, "(%3)", "lowerLetter"),
        second=restart,
    )
    body = [item("a"), item("b", 1), item("c", 2), item("d", 2), item("e", 1), item("f", 2), item("g", of=0)]
    gone = item(f"<w:del>{run('old')}</w:del>", more="<w:rPr><w:del/></w:rPr>")
    body += [gone, item("h"), item(run("struck", "<w:strike/>")), item("i"), item("j", of=2), item("k", of=2)]
    assert word_lines(*body, numbering=scheme) == [
        *("Article I a", "1.1 b", "(a) c", "(b) d", "1.2 e", "(a) f", "g"),
        *("Article II h", "Article IV i", "Article VIII j", "Article IX k"),
    ]


def test_chinese_numbers_by_style_head_their_sections():
    scheme = numbering(
        level(0, "第%1章", "taiwaneseCountingThousand"),
        level(1, "第%2條", "taiwaneseCountingThousand", setting("pStyle", "Clause") + setting("lvlRestart", 0)),
    )
    listed = f"<w:pPr><w:numPr>{setting('numId', 1)}</w:numPr></w:pPr>"
    styles = style("1", setting("name", "heading 1") + listed) + style("Clause", listed)
    styles += style("Own", setting("basedOn", "Clause"))
    chapter, clause = (paragraph(a, about=setting("pStyle", b)) for a, b in [("通則", "1"), ("應簽到。", "Own")])
    file = word_file(chapter, *[clause] * 10, chapter, clause, numbering=scheme, styles=styles)
    assert lines(read("a.docx", file, title="規則"))[-2:] == [
        ("第一章 通則", "第十條 應簽到。"),
        ("第二章 通則", "第十一條 應簽到。"),
    ]


@pytest.mark.parametrize(
    ("number", "form", "written"),
    [
        (105, "taiwaneseCountingThousand", "一百零五"),
        (110, "taiwaneseCountingThousand", "一百一十"),
        (20, "taiwaneseCounting", "二十"),
        (3, "ideographLegalTraditional", "參"),
        (2, "ideographTraditional", "乙"),
        (28, "lowerLetter", "bb"),
        (49, "lowerRoman", "xlix"),
        (12, "ordinal", "12th"),
        (20, "ordinalText", "Twentieth"),
        (42, "cardinalText", "Forty-two"),
        (7, "decimalZero", "07"),
        (7, "unheardOf", "7"),
    ],
)
def test_numerals(number, form, written):
    assert numeral(number, form) == written


@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        (control('<w14:checkbox><w14:checked w14:val="1"/></w14:checkbox>', "x"), "☑"),
        (control('<w14:checkbox><w14:checked w14:val="0"/></w14:checkbox>', "x"), "☐"),
        (control("<w:dropDownList/>", "Net 30"), "Net 30"),
        (control("<w:showingPlcHdr/>", "90 days, for example"), "____"),
        (field("FORMCHECKBOX", form=f"<w:checkBox>{setting('default', 0)}<w:checked/></w:checkBox>"), "☑"),
        (field("FORMCHECKBOX", form=f"<w:checkBox>{setting('default', 1)}</w:checkBox>"), "☑"),
        (field("FORMCHECKBOX", form=f"<w:checkBox>{setting('default', 1)}{setting('checked', 0)}</w:checkBox>"), "☐"),
        (
            field(
                "FORMDROPDOWN",
                form=f"<w:ddList>{setting('result', 1)}{CHOICES}</w:ddList>",
            ),
            "Sea",
        ),
        (field("FORMTEXT", "\u2002\u2002", "<w:textInput/>"), "____"),
        (field("REF _Ref1 \\r", "4.2"), "4.2"),
        (field("eq \\o\\ac(□,✓)"), "☑"),
        (field('SYMBOL 254 \\f "Wingdings"'), "☑"),
        ('<w:r><w:sym w:font="Wingdings 2" w:char="F052"/></w:r>', "☑"),
        ('<w:r><w:sym w:font="Symbol" w:char="F0A3"/></w:r>', "≤"),
        (run("¨", '<w:rFonts w:ascii="Wingdings"/>'), "☐"),
        ("<m:oMath><m:f><m:num><m:t>1</m:t></m:num><m:den><m:t>2</m:t></m:den></m:f></m:oMath>", "(1)/(2)"),
        (run("$640") + run("2", setting("vertAlign", "superscript")), "$640⁽²⁾"),
        (run("$640") + run("2", setting("position", 8)), "$640⁽²⁾"),
        (run("$640") + run("2*", setting("vertAlign", "superscript")), "$640⁽²*⁾"),
        (run("$640²"), "$640⁽²⁾"),
        (run("40 m") + run("2", setting("vertAlign", "superscript")), "40 m²"),
    ],
)
def test_controls_fields_and_symbols(markup, shown):
    assert word_lines(paragraph("Terms: ", markup, " apply.")) == [f"Terms: {shown} apply."]


def test_notes_are_numbered_in_order_and_follow_their_paragraph():
    def mark(kind, n, look=""):
        return f'<w:r><w:rPr>{look}</w:rPr><w:{kind}Reference w:id="{n}"/></w:r>'

    notes = "".join(f'<w:footnote w:id="{n}">{paragraph(it)}</w:footnote>' for n, it in [(7, "Net."), (3, "Old.")])
    assert word_lines(
        paragraph("It is $640", mark("footnote", 3, "<w:vanish/>"), mark("footnote", 7), "."),
        paragraph("Or 12", mark("endnote", 1), "."),
        footnotes=notes,
        endnotes=f'<w:endnote w:id="1">{paragraph("Rarely.")}</w:endnote>',
    ) == ["It is $640⁽¹⁾.", "⁽¹⁾ Net.", "Or 12⁽i⁾.", "⁽i⁾ Rarely."]


def test_headers_and_footers_that_show_are_read_once():
    links = [("header", "default", "header1"), ("header", "first", "header2"), ("footer", "default", "footer1")]
    section = "<w:sectPr>{}</w:sectPr>".format(
        "".join(f'<w:{a}Reference w:type="{b}" r:id="{c}"/>' for a, b, c in links)
    )
    file = word_file(
        paragraph("Scope", about=setting("outlineLvl", 0)),
        paragraph("All staff.", about=section),
        section,
        header1=paragraph("Effective 1 March 2031"),
        header2=paragraph("An unused first page"),
        footer1=paragraph("Desk 4410 | Page ", field("PAGE", "1"), " of ", field("NUMPAGES", "9")),
    )
    reading = read("a.docx", file, title="Given")
    assert lines(reading) == [
        ("Scope", "All staff."),
        *(("Header and footer", it) for it in ["Effective 1 March 2031", "Desk 4410"]),
    ]
    assert reading.date == datetime.date(2031, 3, 1)


def test_a_text_box_is_read_once_and_not_inside_the_sentence():
    box = f"<w:txbxContent>{paragraph('Ask first.')}</w:txbxContent>"
    both = f"<mc:Choice><w:drawing>{box}</w:drawing></mc:Choice><mc:Fallback><w:pict>{box}</w:pict></mc:Fallback>"
    hidden = f'<w:r><w:pict><v:shape style="visibility:hidden">{box}</v:shape></w:pict></w:r>'
    anchor = f"<w:r><mc:AlternateContent>{both}</mc:AlternateContent></w:r>"
    assert word_lines(paragraph("Pay ", anchor, hidden, "in cash.")) == ["Pay in cash.", "Ask first."]


def test_merged_cells_and_forms():
    down, under, bold = setting("vMerge", "restart"), "<w:vMerge/>", "<w:b/>"
    assert word_lines(
        table(
            [cell("Site", down), cell("Fee", setting("gridSpan", 2))],
            [cell("", under), "Day", "Night"],
            [cell("Graz", down), "1", "2"],
            [cell("", under), "3", "4"],
        ),
        table([cell("Name", look=bold), "Ida", cell("Team", look=bold), "Web"], ["Desk:", "7", "Floor:", "2"]),
    ) == [
        "Site: Graz | Fee Day: 1 | Fee Night: 2",
        "Site: Graz | Fee Day: 3 | Fee Night: 4",
        "Name: Ida | Team: Web",
        "Desk: 7 | Floor: 2",
    ]


def test_smartart_is_read_and_an_embedded_file_is_a_gap():
    points = "".join(f'<pt modelId="{it}"><t><a:p><a:t>{it}</a:t></a:p></t></pt>' for it in ["Board", "Audit"])
    diagram = f'<ptLst>{points}</ptLst><cxnLst><cxn srcId="Board" destId="Audit"/></cxnLst>'
    drawn = '<w:r><w:drawing><a:graphicData uri="x/diagram"><ids r:dm="diagramData"/></a:graphicData></w:drawing></w:r>'
    embedded = "<w:r><w:object><OLEObject/></w:object></w:r>"
    reading = read("a.docx", word_file(paragraph("See below.", drawn, embedded), diagramData=diagram))
    assert reading.passages[0].text == "See below.\nBoard\nBoard > Audit"
    assert "1 embedded file" in worded(reading.problems)
