"""Word files written as markup, to hold what python-docx can't make."""

import io
import zipfile

from tests.connectors.documents.helpers import lines, read

SCHEMAS = "http://schemas.openxmlformats.org"
SPACES = (
    f'xmlns:w="{SCHEMAS}/wordprocessingml/2006/main" xmlns:r="{SCHEMAS}/officeDocument/2006/relationships" '
    f'xmlns:mc="{SCHEMAS}/markup-compatibility/2006" xmlns:m="{SCHEMAS}/officeDocument/2006/math" '
    'xmlns:w14="http://schemas.microsoft.com/office/word/2010/wordml" xmlns:v="urn:schemas-microsoft-com:vml" '
    f'xmlns:a="{SCHEMAS}/drawingml/2006/main"'
)


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*pieces, about=""):
    return f"<w:p><w:pPr>{about}</w:pPr>{''.join(it if it[0] == '<' else run(it) for it in pieces)}</w:p>"


def setting(name, value):
    return f'<w:{name} w:val="{value}"/>'


def style(name, inner, kind="paragraph"):
    return f'<w:style w:type="{kind}" w:styleId="{name}">{inner}</w:style>'


def field(code, result="", form=""):
    start = f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{form}</w:ffData></w:fldChar></w:r>'
    shown = result and f'<w:r><w:fldChar w:fldCharType="separate"/></w:r>{run(result)}'
    return f'{start}<w:r><w:instrText>{code}</w:instrText></w:r>{shown}<w:r><w:fldChar w:fldCharType="end"/></w:r>'


def cell(text, about="", look=""):
    return f"<w:tc><w:tcPr>{about}</w:tcPr>{paragraph(run(text, look))}</w:tc>"


def table(*rows):
    cells = ("".join(it if it[0] == "<" else cell(it) for it in row) for row in rows)
    return f"<w:tbl><w:tr>{'</w:tr><w:tr>'.join(cells)}</w:tr></w:tbl>"


def word_file(*body, **parts):
    """Each part is linked by its name, and is of the kind that its name gives without digits."""
    link = f'<Relationship Id="{{}}" Type="{SCHEMAS}/officeDocument/2006/relationships/{{}}" Target="{{}}"/>'
    links = "".join(link.format(name, name.rstrip("0123456789"), f"{name}.xml") for name in parts)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("_rels/.rels", f"<all>{link.format('a', 'officeDocument', '/word/main.xml')}</all>")
        archive.writestr("word/_rels/main.xml.rels", f"<all>{links}</all>")
        for name, markup in {"main": f"<w:body>{''.join(body)}</w:body>", **parts}.items():
            archive.writestr(f"word/{name}.xml", f"<w:part {SPACES}>{markup}</w:part>")
    return buffer.getvalue()


def word_lines(*body, **parts):
    return [line for _, line in lines(read("a.docx", word_file(*body, **parts), title="Given"))]
