import textwrap

import docx
import pptx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from connectors.documents import limits
from connectors.documents.problems import worded
from connectors.documents.reading.reader import PASSAGE_CHARS
from connectors.documents.source import READERS
from tests.connectors.documents.helpers import lines, read, saved

WORDS = st.lists(st.text("abcdefgh", min_size=2, max_size=9), min_size=1, max_size=60)


def test_markdown_loses_its_markup_and_keeps_its_structure():
    reading = read(
        "a.md",
        "# Travel\n\nOwner: finance\nStatus: **final**\n\n## Hotels\n### Abroad\nSee [the\nlist](http://x) at "
        "~~90~~ 120 a night.<!-- draft -->\n\n- one\n  more\n- two\n\n"
        "| City | Cap |\n|-|-|\n| Oslo | 200 |\n| Rome | |",
    )
    assert reading.title == "Travel"
    assert lines(reading) == [
        ("", "Owner: finance"),
        ("", "Status: final"),
        *(("Hotels > Abroad", x) for x in ["See the list at 120 a night.", "one more", "two"]),
        *(("Hotels > Abroad", x) for x in ["City: Oslo | Cap: 200", "City: Rome"]),
    ]


def test_chinese_markdown_as_it_is_typed():
    reading = read("a.md", "#請假\n\n##病假\n**注意：**病假須附\n證明，時間 9~12 點或 14~18 點，約 3 ~5 天或 7~ 天。")
    assert lines(reading) == [("病假", "注意：病假須附證明，時間 9~12 點或 14~18 點，約 3 ~5 天或 7~ 天。")]


@pytest.mark.parametrize("suffix", [".md", ".txt"])
@given(paragraphs=st.lists(WORDS, min_size=1, max_size=4), width=st.integers(45, 120), end=st.sampled_from("\n\r"))
def test_wrapping_changes_nothing(suffix, paragraphs, width, end):
    texts = [" ".join(words).capitalize() + "." for words in paragraphs]
    wrapped = "\n\n".join(textwrap.fill(text, width) for text in texts).replace("\n", end)
    assert [line for _, line in lines(read("a" + suffix, wrapped))] == texts


@given(st.lists(WORDS, min_size=1, max_size=12))
def test_long_paragraphs_are_cut_without_loss(sentences):
    text = " ".join(" ".join(words) + "." for words in sentences)
    passages = read("a.md", text).passages
    assert all(len(passage.text) <= PASSAGE_CHARS for passage in passages)
    assert " ".join(passage.text for passage in passages).split() == text.split()


def test_plain_text_headings_lists_and_tables():
    reading = read("a.txt", "Site rules\n\nVisitors\nSign in first.\n- Wear a badge\n\nDay\tOpens\nMonday\t8")
    assert reading.title == "Site rules"
    assert lines(reading) == [("Visitors", x) for x in ["Sign in first.", "Wear a badge", "Day: Monday | Opens: 8"]]


@pytest.mark.parametrize(
    ("text", "encoding", "setting"),
    [
        *(("加班須事先申請，並經主管核准後才能報支。", name, None) for name in ["utf-8-sig", "utf-16"]),
        ("The owner is 陳.", "cp950", "cp950"),
        ("The owner is 陳.", "cp950", "big5"),
        ("The owner is 陳.", "utf-8", "cp950"),
        ("The owner is 陳.", "utf-16-le", "utf-16-le"),
        ("Цена пять.", "cp1251", "cp1251"),
    ],
)
def test_encodings(text, encoding, setting):
    assert lines(read("a.txt", text.encode(encoding), encoding=setting)) == [("", text)]


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.html"])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [("加班須事先申請，並經主管核准後才能報支。", "cp950"), ("The café’s fee is £5 – no more.", "cp1252")],
)
def test_a_guessed_encoding_is_read_and_reported(name, text, encoding):
    reading = read(name, text.encode(encoding))
    assert [passage.text for passage in reading.passages] == [text]
    assert f"read as {encoding}, a guess" in worded(reading.problems)


def test_the_wrong_encoding_names_the_setting():
    assert "`encoding`" in worded(read("a.txt", "café au lait".encode("cp1252"), encoding="ascii").problems)


def test_html_keeps_content_only():
    reading = read(
        "a.html",
        """<title>Fees - Intranet</title><nav>Home</nav><h1>Fees</h1><script>x()</script><p hidden>old</p>
        <p>Pay <b>with</b>in
        5<sup>1</sup>&nbsp;days.<br>Or ask.</p><table><tr><th rowspan=2>Site<th colspan=2>Fee<tr><th>Day<th>Night
        <tr><td rowspan=2>Oslo<td>1<td>2<tr><td>3<td>3</table>
        <table><tr><th>Owner<td>finance<tr><th>Team<td>north</table>
        <footer>Copyright</footer>""",
    )
    assert reading.title == "Fees"
    assert [line for _, line in lines(reading)] == [
        "Pay within 5⁽¹⁾ days.",
        "Or ask.",
        "Site: Oslo | Fee Day: 1 | Fee Night: 2",
        "Site: Oslo | Fee Day: 3 | Fee Night: 3",
        "Owner: finance",
        "Team: north",
    ]


def test_a_heading_with_nothing_under_it_is_still_text():
    assert lines(read("a.md", "# T\n## Closed on Friday\n## Other\nText")) == [
        ("Closed on Friday", "Closed on Friday"),
        ("Other", "Text"),
    ]


def test_word_headings_tables_and_tracked_changes():
    document = docx.Document()
    document.add_heading("Leave", 0)
    document.add_heading("Length", 1)
    paragraph = document.add_paragraph("Staff get ")
    for change in (
        "<w:del {}><w:r><w:delText>10</w:delText></w:r></w:del>",
        "<w:ins {}><w:r><w:t>12</w:t></w:r></w:ins>",
    ):
        paragraph._p.append(docx.oxml.parse_xml(change.format(docx.oxml.ns.nsdecls("w"))))
    table = document.add_table(2, 2)
    for cell, text in zip(table._cells, ["Grade", "Days", "Senior", "20"], strict=True):
        cell.text = text
    reading = read("a.docx", saved(document))
    assert reading.title == "Leave"
    assert lines(reading) == [("Length", "Staff get 12"), ("Length", "Grade: Senior | Days: 20")]


def test_bold_lines_are_headings_where_styles_are_not_used():
    document = docx.Document()
    for text, bold in [("Leave", True), ("Length", True), ("Twelve days.", False), ("No exceptions.", True)]:
        document.add_paragraph().add_run(text).bold = bold
    reading = read("a.docx", saved(document))
    assert (reading.title, lines(reading)) == ("Leave", [("Length", "Twelve days."), ("Length", "No exceptions.")])


def test_slides_with_groups_tables_and_notes():
    deck = pptx.Presentation()
    cover, slide, untitled = (deck.slides.add_slide(deck.slide_layouts[n]) for n in (0, 5, 6))
    cover.shapes.title.text, slide.shapes.title.text = "Roadmap", "Budget"
    table = slide.shapes.add_table(2, 2, 0, 900, 100, 100).table
    for cell, text in zip(table.iter_cells(), ["Team", "2027", "Web", "40"], strict=True):
        cell.text = text
    slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Grouped"
    slide.notes_slide.notes_text_frame.text = "Spoken"
    untitled.shapes.add_textbox(0, 0, 9, 9).text = "Thanks"
    reading = read("a.pptx", saved(deck))
    assert reading.title == "Roadmap"
    assert [(each.section, each.page, each.text) for each in reading.passages] == [
        ("Budget", 2, "Grouped\nTeam: Web | 2027: 40\nSpoken"),
        ("", 3, "Thanks"),
    ]


@pytest.mark.parametrize("kind", ["", "RSA ", "OPENSSH "])
@pytest.mark.parametrize("form", ["{}", "# Setup\n```\n{}\n```"])
def test_a_private_key_keeps_the_whole_text_out(kind, form):
    reading = read("a.md", form.format(f"-----BEGIN {kind}PRIVATE KEY-----\nabcd"))
    assert "private key" in worded(reading.problems)
    assert not reading.passages


@pytest.mark.parametrize("suffix", READERS)
@given(data=st.binary(max_size=200))
def test_any_bytes_give_text_or_a_reason(suffix, data):
    reading = read("a" + suffix, data)
    assert bool(reading.problems) or suffix not in (".pdf", ".docx", ".pptx")
    assert all(passage.text.strip() for passage in reading.passages)


def test_limits(monkeypatch):
    assert "nested too deeply" in worded(read("a.html", "<div>" * 3_000 + "x").problems)
    monkeypatch.setattr(limits, "MAX_MARKUP_BYTES", 1_000_000)
    assert "limit of 1 MB" in worded(read("a.txt", "a " * 600_000).problems)
    document = docx.Document()
    document.add_paragraph("a" * 2_000_000)
    assert "once expanded" in worded(read("a.docx", saved(document)).problems)
