"""Word and PowerPoint files."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

from connectors.archives import check_archive
from connectors.deadline import Deadline
from connectors.documents import limits
from connectors.documents.reading.blocks import Block, Content, table_lines, tidy
from connectors.documents.reading.html import from_html
from connectors.files import check_size
from connectors.outcomes import Outcome, SourceError

# Headings move down a level to make room for the title. A table of contents only repeats them.
WORD_STYLES = "\n".join(
    [
        "p[style-name='Title'] => h1:fresh",
        *(f"p[style-name='Heading {level}'] => h{min(level + 1, 6)}:fresh" for level in range(1, 10)),
        "p[style-name^='toc'] => !",
    ]
)
ONLY_PICTURES = "it holds pictures but no text"


def read_docx(data: bytes, encoding: str | None, deadline: Deadline) -> Content:
    import mammoth

    pictures = _check(data)
    html = mammoth.convert_to_html(
        io.BytesIO(data), style_map=WORD_STYLES, include_embedded_style_map=False, convert_image=lambda image: []
    )
    content = from_html(html.value.replace("↑</a>", "</a>"))  # the link back from a footnote
    if pictures and not any(block.text for block in content.blocks):
        raise SourceError(Outcome.MALFORMED, ONLY_PICTURES)
    return content


def read_pptx(data: bytes, encoding: str | None, deadline: Deadline) -> Content:
    import pptx

    pictures = _check(data)
    slides = pptx.Presentation(io.BytesIO(data)).slides
    limits.check_pages(len(slides))
    blocks = []
    for page, slide in enumerate(slides, 1):
        deadline.check()
        title = slide.shapes.title
        # A slide with no title still ends the section before it.
        blocks.append(Block(tidy(title.text) if title else "", 1 if page == 1 else 2, page))
        lines = list(_lines(shape for shape in slide.shapes if shape != title))
        if slide.has_notes_slide and slide.notes_slide.notes_text_frame:
            lines += slide.notes_slide.notes_text_frame.text.split("\n")
        blocks += [Block(tidy(line), page=page) for line in lines]
    if pictures and not any(block.text for block in blocks):
        raise SourceError(Outcome.MALFORMED, ONLY_PICTURES)
    return Content(blocks)


def _check(data: bytes) -> bool:
    """Refuses a file past the limits, and says whether it holds pictures."""
    check_archive(data)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
    markup = sum(part.file_size for part in parts if "/media/" not in part.filename and "/embed" not in part.filename)
    check_size(markup, limits.MAX_MARKUP_BYTES, "its text, once expanded,")
    return any("/media/" in part.filename for part in parts)


def _lines(shapes: Iterable[Any]) -> Iterator[str]:
    from pptx.enum.shapes import PP_PLACEHOLDER
    from pptx.shapes.group import GroupShape

    furniture = (PP_PLACEHOLDER.SLIDE_NUMBER, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.DATE)
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if isinstance(shape, GroupShape):
            yield from _lines(shape.shapes)
        elif getattr(shape, "has_table", False):
            yield from table_lines(_grid(shape.table), 1 if shape.table.first_row else None)
        elif shape.has_text_frame and not (shape.is_placeholder and shape.placeholder_format.type in furniture):
            yield from (paragraph.text.replace("\v", "\n") for paragraph in shape.text_frame.paragraphs)


def _grid(table: Any) -> list[list[str]]:
    cells = [list(row.cells) for row in table.rows]
    grid = [[tidy(cell.text) for cell in row] for row in cells]
    for top, row in enumerate(cells):
        for left, cell in enumerate(row):
            if cell.is_merge_origin:
                for texts in grid[top : top + cell.span_height]:
                    covered = len(texts[left : left + cell.span_width])
                    texts[left : left + covered] = [grid[top][left]] * covered
    return grid
