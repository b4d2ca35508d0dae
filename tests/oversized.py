"""Small files that would cost a reader far more than their size suggests."""

import io
import zipfile

OFFICE = "urn:oasis:names:tc:opendocument:xmlns"


def repeated_ods(rows=90_000, columns=1_024, text="x"):
    """One cell, repeated to fill a rectangle."""
    spaces = " ".join(f'xmlns:{it}="{OFFICE}:{it}:1.0"' for it in ("office", "table", "text"))
    content = (
        f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="Sheet1">'
        f'<table:table-row table:number-rows-repeated="{rows}">'
        f'<table:table-cell table:number-columns-repeated="{columns}" office:value-type="string">'
        f"<text:p>{text}</text:p></table:table-cell></table:table-row>"
        "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet", zipfile.ZIP_STORED)
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", content)
    return packed.getvalue()


def long_text_ods():
    """It is within the limit on cells, and would still take 40 GB."""
    return repeated_ods(4_000, 100, "x" * 100_000)


def nested_html(depth=200_000):
    return b"<div>" * depth + b"kiln"


def aliased_yaml(levels=9):
    """Each level names the one before it nine times, and the last is used as a key."""
    lines = [f"  a{n}: &a{n} [{', '.join([f'*a{n - 1}' if n else 'x'] * 9)}]" for n in range(levels)]
    return "\n".join(["glossary:", *lines, f"  ? *a{levels - 1}", "  : x", ""]).encode()
