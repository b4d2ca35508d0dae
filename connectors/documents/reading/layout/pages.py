"""Lays out each page, and joins what runs from one to the next."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from connectors.deadline import Deadline
from connectors.documents.reading.blocks import Block, Content, tidy
from connectors.documents.reading.layout.columns import Item, in_reading_order, top_of
from connectors.documents.reading.layout.furniture import strip_furniture
from connectors.documents.reading.layout.lines import lines_of, with_marks_set
from connectors.documents.reading.layout.prose import Prose
from connectors.documents.reading.layout.rows import IS_FIGURE
from connectors.documents.reading.layout.ruled import ruled_tables
from connectors.documents.reading.layout.sheet import Grid, Inset, Line, Part, Run, Sheet
from connectors.documents.reading.layout.unruled import with_tables


def content_of(sheets: Sequence[Sheet], deadline: Deadline) -> Content:
    pages = []
    for sheet in sheets:
        deadline.check()
        pages.append(_Page(sheet))
    opening, closing = strip_furniture([page.lines for page in pages if page.lines])
    parts: list[Part] = [*opening]
    for page in pages:
        deadline.check()
        own = list(page.parts())
        if own and parts and isinstance(own[0], Grid) and isinstance(parts[-1], Grid) and _carry_on(parts[-1], own[0]):
            del own[0]
        parts += own
    margins = [*closing, *(line for page in pages for line in page.asides)]
    # What OCR has read must stay marked, and a margin has no place for that.
    marked = [Block(tidy(line.text), page=line.page, ocr=True) for line in margins if line.ocr]
    texts = dict.fromkeys(tidy(line.text) for line in margins if not line.ocr)
    return Content([*Prose(parts).blocks(), *marked], margins=list(filter(None, texts)))


class _Page:
    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._insets = [Inset(box, list(_Page(picture).parts())) for box, picture in sheet.pictures]
        words, taken = with_marks_set(sheet.words), set()
        for table, held in ruled_tables(sheet, words + sheet.asides):
            self._insets.append(table)
            taken |= held
        self.lines = lines_of((word for word in words if word not in taken), sheet)
        self.asides = [Line([Run([word])], sheet.page, sheet.ocr) for word in sheet.asides if word not in taken]

    def parts(self) -> Iterator[Part]:
        items: list[Item] = [*self.lines, *self._insets]
        for region in in_reading_order(sorted(items, key=lambda it: it.y if isinstance(it, Line) else top_of(it))):
            for is_text, group in groupby(region, lambda it: isinstance(it, Line)):
                if is_text:
                    yield from with_tables([it for it in group if isinstance(it, Line)], self._sheet.rules)
                else:
                    yield from (part for it in group if isinstance(it, Inset) for part in it.parts)


def _carry_on(table: Grid, more: Grid) -> bool:
    """Adds the rows at the top of a page to the table that ended the last page, if they are its own."""
    places = _places(table, more)
    if places is None or table.ocr != more.ocr:
        return False
    rows = [[row[places.index(n)] if n in places else "" for n in range(len(table.columns))] for row in more.rows]
    repeated = next(
        (n for n, (a, b) in enumerate(zip(table.rows, rows, strict=False)) if a != b or n > 2),
        min(len(rows), len(table.rows)),
    )
    if more.header_rows and not repeated:
        return False
    rows = rows[repeated:]
    figures = [n for n, cell in enumerate(table.rows[-1]) if IS_FIGURE(cell)]
    if (
        rows
        and not repeated
        and figures
        and all(rows[0])
        and not any(map(str.isdigit, "".join(rows[0][n] for n in figures)))
    ):
        return False  # names where there were figures: another table's header
    if (
        rows
        and not rows[0][0]
        and table.rows[-1][0]
        and not any(map(IS_FIGURE, rows[0]))
        and not all(rows[0][1:] + [""] * (len(rows[0]) < 3))
    ):
        table.rows[-1] = [tidy(f"{a}\n{b}") for a, b in zip(table.rows[-1], rows.pop(0), strict=True)]
    table.rows += rows
    table.pages += more.pages[: len(rows)]
    return True


def _places(table: Grid, more: Grid) -> list[int] | None:
    """The table's column for each of the later ones."""
    if len(more.columns) == len(table.columns) and more.rows[0] == table.rows[0]:
        return list(range(len(table.columns)))
    places = []
    for left, right in more.columns:
        overlaps = [min(right, end) - max(left, start) for start, end in table.columns]
        if max(overlaps) < (0.8 * (right - left) if more.is_ruled else 0):
            return None
        places.append(overlaps.index(max(overlaps)))
    return places if len(set(places)) == len(places) else None
