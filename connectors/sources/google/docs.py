"""Writes a Google Doc as HTML, which the document readers take from there."""

from collections.abc import Iterator
from html import escape
from typing import Any

Json = dict[str, Any]
TAGS = {"TITLE": "h1", **{f"HEADING_{level}": f"h{min(level + 1, 6)}" for level in range(1, 7)}}
STYLES = {"bold": "b", "strikethrough": "s"}


def as_html(document: Json) -> bytes:
    tabs, parts = list(_tabs(document["tabs"])), []
    for tab in tabs:
        if len(tabs) > 1:
            parts.append(f"<h1>{escape(tab['tabProperties']['title'])}</h1>")
        own = tab["documentTab"]
        # A page header often holds the date from which a document applies.
        around = [[*own.get(kind, {}).values()] for kind in ("headers", "footnotes")]
        parts += [_content(part) for part in (*around[0], own["body"], *around[1])]
    return "".join(parts).encode(errors="replace")


def _tabs(tabs: list[Json]) -> Iterator[Json]:
    for tab in tabs:
        yield tab
        yield from _tabs(tab.get("childTabs", []))


def _content(holder: Json) -> str:
    return "".join(
        _paragraph(element["paragraph"]) if "paragraph" in element else _table(element["table"])
        for element in holder.get("content", [])
        if "paragraph" in element or "table" in element
    )


def _paragraph(paragraph: Json) -> str:
    tag = "li" if "bullet" in paragraph else TAGS.get(paragraph.get("paragraphStyle", {}).get("namedStyleType"), "p")
    return f"<{tag}>{''.join(map(_inline, paragraph.get('elements', [])))}</{tag}>"


def _inline(element: Json) -> str:
    if run := element.get("textRun"):
        text, style = escape(run.get("content", "").rstrip("\n")).replace("\v", "<br>"), run.get("textStyle", {})
        tags = [tag for name, tag in STYLES.items() if style.get(name)]
        for tag in tags + ["sup"] * (style.get("baselineOffset") == "SUPERSCRIPT"):
            text = f"<{tag}>{text}</{tag}>"
        return text
    # Smart chips keep their text in their properties.
    for kind in ("person", "richLink", "dateElement", "dropdown"):
        about = element.get(kind, {}).get(f"{kind}Properties", {})
        if text := next(filter(None, map(about.get, ("name", "email", "title", "displayText", "displayValue"))), ""):
            return escape(text)
    return ""


def _table(table: Json) -> str:
    """Docs lists the places that a merged cell covers as empty cells, which HTML leaves out."""
    covered, rows = set[tuple[int, int]](), []
    for top, row in enumerate(table["tableRows"]):
        cells = []
        for left, cell in enumerate(row["tableCells"]):
            if (top, left) not in covered:
                down, across = (int(cell.get("tableCellStyle", {}).get(span, 1)) for span in ("rowSpan", "columnSpan"))
                below, beside = range(top, len(table["tableRows"]))[:down], range(left, len(row["tableCells"]))[:across]
                covered.update((y, x) for y in below for x in beside)
                cells.append(f'<td rowspan="{down}" colspan="{across}">{_content(cell)}</td>')
        rows.append(f"<tr>{''.join(cells)}</tr>")
    return f"<table>{''.join(rows)}</table>"
