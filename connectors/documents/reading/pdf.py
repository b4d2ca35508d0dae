"""Puts a PDF's printed lines back together as headings, paragraphs and table rows."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from connectors.deadline import Deadline
from connectors.documents.reading.blocks import (
    NUMBERED,
    SENTENCE_END,
    Block,
    Content,
    looks_like_heading,
    starts_item,
    table_lines,
    tidy,
    width,
    without_bullet,
)
from connectors.documents.reading.pdf_lines import Cell, Line, printed_lines
from connectors.outcomes import Outcome, SourceError

PAGE_NUMBER = re.compile(
    r"[-–\s]*(page|p\.|第)?\s*\d{1,4}\s*[頁页]?\s*((of|/|[，,]?\s*共)\s*\d+\s*[頁页]?)?[-–\s]*", re.I
)
SCANNED = "scanned, with no text to read; run it through OCR"


def read(data: bytes, encoding: str | None, deadline: Deadline) -> Content:
    pages = printed_lines(data, deadline)
    lines = _without_furniture([page for page in pages if page])
    if not lines:
        raise SourceError(Outcome.MALFORMED, f"it is {SCANNED}")
    # The first and last pages are often just covers.
    scanned = [str(n) for n, page in enumerate(pages, 1) if page is None and (1 < n < len(pages) or len(pages) < 4)]
    unread = f"page {', '.join(scanned[:10])}{' and more' * (len(scanned) > 10)} is {SCANNED}" if scanned else ""
    return Content(list(_Layout(lines).blocks()), unread=unread)


def _without_furniture(pages: list[list[Line]]) -> list[Line]:
    """Leaves out page numbers, and a running header or footer after the first page."""

    def mark(line: Line) -> tuple[str, int]:
        return re.sub(r"(?i)(page |第 ?|[|/–-] )\d+|(?<=\t)\d+$", "", "\t".join(c.text for c in line.cells)), round(
            line.y
        )

    edges = [(min(page, key=lambda line: line.y), max(page, key=lambda line: line.y)) for page in pages]
    repeats = Counter(each for edge in edges for each in {mark(line) for line in edge})
    kept = []
    for page, edge in zip(pages, edges, strict=True):
        for line in page:
            if any(line is each for each in edge):
                running = repeats[mark(line)] >= min(3, max(2, len(pages)))
                if PAGE_NUMBER.fullmatch(line.text) or (running and page is not pages[0]):
                    continue
            kept.append(line)
    return kept


class _Layout:
    def __init__(self, lines: list[Line]) -> None:
        self._lines = lines
        self._words = {word for line in lines for word in re.findall("[a-z]+", line.text.lower())}
        sizes: Counter[float] = Counter()
        for line in lines:
            sizes[line.size] += len(line.text)
        self._body = sizes.most_common(1)[0][0]
        self._levels = {size: level for level, size in enumerate(sorted(sizes, reverse=True), 1)}
        steps = sorted(
            a.y - b.y for a, b in pairwise(lines) if a.size == b.size == self._body and a.y - b.y > a.size / 2
        )
        self._leading = (steps[len(steps) // 5] / self._body) if steps else 1.2

    def blocks(self) -> Iterator[Block]:
        at = 0
        while at < len(self._lines):
            rows, end = self._table(at)
            if len(rows) > 1:
                texts = table_lines([cells for _, cells in rows], 1 if self._lines[at].bold else None)
                yield from reversed([Block(t, page=p) for t, (p, _) in zip(texts[::-1], rows[::-1], strict=False)])
            else:
                end = at + 1
                while end < len(self._lines) and self._runs_on(end):
                    end += 1
                yield from self._paragraph(self._lines[at:end])
            at = end

    def _table(self, at: int) -> tuple[list[tuple[int, list[str]]], int]:
        """The rows that line up under this line, each with its page, and where they end."""
        head = self._lines[at]
        if len(head.cells) < 2:
            return [], at
        rows = [(head.page, [cell.text for cell in head.cells])]
        last_column = len(head.cells) - 1
        for end in range(at + 1, len(self._lines)):
            above, line = self._lines[end - 1 : end + 1]
            columns = [_column(cell, head.cells) for cell in line.cells]
            drop = (above.y - line.y) / line.size if line.page == above.page else 3
            # A cell's text is drawn whole before the next cell's, so a row goes on while the columns do.
            same_row = drop < 1.45 and (columns[0] > last_column or (columns[0] == last_column and drop > 0))
            starts_row = drop < 4 and (len(columns) > 1 or self._wraps_in_first_cell(end, head))
            if -1 in columns or len(set(columns)) < len(columns) or not (same_row or starts_row):
                return rows, end
            if not same_row:
                rows.append((line.page, [""] * len(head.cells)))
            for column, cell in zip(columns, line.cells, strict=True):
                rows[-1][1][column] = tidy(f"{rows[-1][1][column]}\n{cell.text}")
            last_column = columns[-1]
        return rows, len(self._lines)

    def _wraps_in_first_cell(self, at: int, head: Line) -> bool:
        """Whether the lines from here stay in the first column until one moves across, on a level with them."""
        start = self._lines[at]
        for above, line in pairwise(self._lines[at : at + 6]):
            if (
                _column(above.cells[0], head.cells) != 0
                or above.y - line.y > 1.45 * line.size
                or start.bold > head.bold
            ):
                return False
            if _column(line.cells[-1], head.cells) > 0:
                return len(line.cells) < len(head.cells) or line.cells[0].text[0].islower()
        return False

    def _runs_on(self, at: int) -> bool:
        """Whether this line continues the one before it."""
        above, line = self._lines[at - 1 : at + 1]
        if abs(above.size - line.size) > 0.11 * self._body or above.bold != line.bold or len(line.cells) > 1:
            return False
        ended = SENTENCE_END.search(above.text[-2:])
        if line.page != above.page or line.y > above.y:  # a new page or column
            if ended or line.size > self._body:
                return False
        elif above.y - line.y > 1.2 * max(self._leading, 1.2) * line.size:
            return False
        if starts_item(line.text):
            return False
        if line.text[0].islower() and not ended:
            return True
        return self._is_full(at - 1, min(len(line.text.split()[0]), 14))

    def _is_full(self, at: int, next_word: int) -> bool:
        line = self._lines[at]
        left, right = line.cells[0].left, line.cells[-1].right
        near = self._lines[max(0, at - 8) : at + 8]
        margin = max(each.cells[-1].right for each in near if abs(each.cells[0].left - left) < 4 * line.size)
        return right - left > 16 * self._body and right + (next_word + 2) * 0.6 * line.size > margin

    def _paragraph(self, lines: list[Line]) -> Iterator[Block]:
        first = lines[0]
        text = self._join(lines)
        if first.size >= 1.12 * self._body and width(text) <= 160 and not text.endswith((".", "。")):
            yield Block(text, self._levels[first.size], first.page)
        elif len(lines) == 1 and first.size >= self._body and looks_like_heading(text):
            capitals = text.isupper() or bool(NUMBERED.match(text))
            level = len(self._levels) + 1 if first.bold or capitals else None
            yield Block(text, level, first.page, guessed=capitals and not first.bold)
        else:
            # The sentence that crosses a page is cited on the page where it starts.
            start = 0
            for page in range(first.page, lines[-1].page + 1):
                stop = SENTENCE_END.search(text, max(start, len(self._join([x for x in lines if x.page <= page])) - 1))
                end = stop.end() if stop else len(text)
                yield Block(without_bullet(text[start:end].strip()), page=page)
                start = end

    def _join(self, lines: list[Line]) -> str:
        def mend(broken: re.Match[str]) -> str:
            """The hyphen may belong to the word, so it stays unless the document also spells the word without."""
            whole = broken[1] + broken[2]
            return whole if whole.lower() in self._words else f"{broken[1]}-{broken[2]}"

        return tidy(re.sub(r"\b(\w+)-\n(\w+)", mend, "\n".join(line.text for line in lines)))


def _column(cell: Cell, head: list[Cell]) -> int:
    """The header that the cell stands under, or -1 when it runs across several."""
    gaps = [max(name.left - cell.right, cell.left - name.right) for name in head]
    return gaps.index(min(gaps)) if sum(gap < 0 for gap in gaps) < 2 else -1
