import io
import zipfile

import pytest

from connectors.documents.problems import worded
from tests.connectors.documents.helpers import lines, read
from tests.connectors.documents.word_files import paragraph, word_file

STYLES = """
<style name="Gone"><text-properties display="none"/></style><style name="Heir" parent-style-name="Gone"/>
<style name="Struck"><text-properties text-line-through-style="solid"/></style>
<style name="Up"><text-properties text-position="super 58%"/></style>
<list-style name="L">
<level level="1" num-prefix="第" num-suffix="條" num-format="一, 十, 一百(繁), ..."
 start-value="7"/>
<level level="2" num-prefix="(" num-suffix=")" num-format="a"/></list-style>
<master-page name="Standard"><footer><p>Desk 12, page <page-number>1</page-number></p></footer></master-page>"""
BODY = """
<tracked-changes><p>Deleted.</p></tracked-changes><h outline-level="1">Rules</h>
<p>Pay<s/><span style-name="Heir">4</span><span style-name="Struck">9</span>55<span style-name="Up">2</span> now<note>
<note-citation>1</note-citation><note-body><p>Net.</p></note-body></note>.<annotation><p>Sure?</p></annotation></p>
<list style-name="L"><list-item><p>Ask</p><list><list-item><p>by mail</p></list-item></list></list-item></list>
<section display="none"><p>Hidden.</p></section>
<list style-name="L" continue-numbering="true"><list-item><p>Book</p></list-item></list>
<table><table-header-rows><table-row><table-cell><p>Site</p></table-cell><table-cell><p>2031</p></table-cell>
</table-row></table-header-rows>
<table-row><table-cell><p>Graz</p></table-cell><table-cell><p>7</p></table-cell></table-row></table>"""


def test_opendocument_text_as_it_prints():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.text")
        archive.writestr("styles.xml", f"<all>{STYLES}</all>")
        archive.writestr("content.xml", f"<all><body><text>{BODY}</text></body></all>")
    assert [line for _, line in lines(read("a.odt", buffer.getvalue()))] == [
        *("Pay 55⁽²⁾ now⁽¹⁾.", "⁽¹⁾ Net.", "第七條 Ask", "(a) by mail", "第八條 Book"),
        *("Site: Graz | 2031: 7", "Desk 12"),
    ]


@pytest.mark.parametrize("name", ["a.doc", "a.ppt", "a.rtf", "a.msg"])
def test_a_kind_that_cannot_be_read_says_what_to_do(name):
    assert "save it as .docx" in worded(read(name, b"\xd0\xcf\x11\xe0 old").problems)


@pytest.mark.parametrize("data", [word_file(paragraph("Pay now.")), "<html><p>Pay now."])
def test_a_misleading_name_does_not_matter(data):
    assert lines(read("a.doc", data)) == [("", "Pay now.")]
