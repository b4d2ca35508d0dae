"""Lines in reading order to headings and paragraphs."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

from connectors.documents.reading.blocks import (
    NUMBERED,
    SENTENCE_END,
    Block,
    looks_like_heading,
    starts_item,
    table_blocks,
    tidy,
    width,
    without_bullet,
)
from connectors.documents.reading.layout.sheet import IS_CHINESE, Grid, Line, Part
from connectors.documents.reading.layout.wrapping import cannot_end, carried_over, ends_sentence

BROKEN = re.compile(r"\b(\w+)-\n(\w+)")
SOFT_HYPHEN = "\xad"


class Prose:
    def __init__(self, parts: list[Part]) -> None:
        lines = [part for part in parts if isinstance(part, Line)]
        text = "\n".join(line.text for line in lines).lower()
        self._words = set(re.findall("[a-z]+", BROKEN.sub(" ", text)))
        self._hyphenates = sum(start + end in self._words for start, end in BROKEN.findall(text)) > 2
        sizes: Counter[float] = Counter()
        for line in lines:
            sizes[line.size] += len(line.text)
        for grid in (part for part in parts if isinstance(part, Grid)):
            sizes[grid.size] += sum(len(cell) for row in grid.rows for cell in row)
        # A long table in small type doesn't make a heading of each sentence.
        prose = Counter(line.size for line in lines if ends_sentence(line.text) or width(line.text) > 60)
        self._body = max(prose or sizes, key=lambda size: sizes[size], default=10)
        self._levels = {size: level for level, size in enumerate(sorted({it.size for it in lines}, reverse=True), 1)}
        steps = sorted(
            b.y - a.y for a, b in pairwise(lines) if a.size == b.size == self._body and b.y - a.y > a.size / 2
        )
        self._leading = (steps[len(steps) // 5] / self._body) if steps else 1.2
        self._parts = self._with_notes_held_back(parts)

    def blocks(self) -> Iterator[Block]:
        for is_text, group in groupby(self._parts, lambda it: isinstance(it, Line)):
            parts = list(group)
            if not is_text:
                yield from (block for it in parts if isinstance(it, Grid) for block in _table(it))
                continue
            lines = [it for it in parts if isinstance(it, Line)]
            starts = [0, *(at for at in range(1, len(lines)) if not self._runs_on(lines, at)), len(lines)]
            for start, end in pairwise(starts):
                yield from self._paragraph(lines[start:end])

    def _with_notes_held_back(self, parts: list[Part]) -> list[Part]:
        """Footnotes wait for the end of a sentence that runs on to the next page or column."""
        kept: list[Part] = []
        notes: list[Part] = []
        is_open = is_moving = False
        for part in parts:
            last = kept[-1] if kept else None
            is_small = isinstance(part, Line) and part.size < 0.93 * self._body
            if is_open and is_small and isinstance(last, Line) and isinstance(part, Line) and part.page == last.page:
                notes.append(part)
                continue
            is_body = isinstance(part, Line) and part.size == self._body and not part.bold
            is_next = isinstance(part, Line) and isinstance(last, Line) and (part.page != last.page or part.y < last.y)
            if notes and not (is_body and is_open and (is_next or is_moving)):
                kept, notes = kept + notes, []
            is_moving = bool(notes)
            kept.append(part)
            is_open = is_body and isinstance(part, Line) and not ends_sentence(part.text) and width(part.text) > 20
        return kept + notes

    def _runs_on(self, lines: list[Line], at: int) -> bool:
        """Whether this line continues the one before it."""
        above, line = lines[at - 1 : at + 1]
        if abs(above.size - line.size) > 0.11 * self._body or above.ocr != line.ocr or starts_item(line.text):
            return False
        ended = ends_sentence(above.text)
        is_mid_sentence = line.text[0].islower() and not ended
        # Chinese fonts set their lines further apart than the English on the same page.
        leading = max(self._leading, 1.45 if IS_CHINESE(above.text[-1]) and not ended else 1.2)
        if line.page != above.page or line.y < above.y:  # a new page or column
            if ended or line.size > self._body:
                return False
        elif line.y - above.y > min(1.2 * leading, 1.9 if ended else 3) * line.size:
            return False
        if is_mid_sentence:
            return True
        if above.bold != line.bold and all(word.bold for word in (above if above.bold else line).words):
            return False
        return (cannot_end(above.text) and len(line.runs) == 1) or _is_full(lines, at - 1, self._body)

    def _paragraph(self, lines: list[Line]) -> Iterator[Block]:
        first = lines[0]
        text = self._join(lines)
        is_entry = any(word.is_entry for word in first.words)
        if first.size >= 1.12 * self._body and width(text) <= 160 and not text.endswith((".", "。")) and not is_entry:
            yield Block(text, self._levels[first.size], first.page, ocr=first.ocr)
        elif len(lines) == 1 and first.size >= self._body and text and looks_like_heading(text) and not is_entry:
            capitals = text.isupper() or bool(NUMBERED.match(text))
            level = len(self._levels) + 1 if first.bold or capitals else None
            yield Block(text, level, first.page, guessed=capitals and not first.bold, ocr=first.ocr)
        else:
            # The sentence that crosses a page is cited on the page where it starts.
            start = count = 0
            for page, own in groupby(lines, lambda line: line.page):
                count += len(list(own))
                stop = SENTENCE_END.search(text, max(start, len(self._join(lines[:count])) - 1))
                end = stop.end() if stop else len(text)
                yield Block(without_bullet(text[start:end].strip()), page=page, ocr=first.ocr)
                start = end

    def _join(self, lines: list[Line]) -> str:
        def mend(broken: re.Match[str]) -> str:
            """The hyphen may belong to the word, so it stays unless the document shows that it doesn't."""
            whole = broken[1] + broken[2]
            is_compound = (
                {broken[1].lower(), broken[2].lower()} <= self._words or not whole[1:].islower() or not whole.isalpha()
            )
            return (
                whole
                if whole.lower() in self._words or (self._hyphenates and not is_compound)
                else f"{broken[1]}-{broken[2]}"
            )

        text = "\n".join(line.text for line in lines).replace(f"{SOFT_HYPHEN}\n", "")
        return tidy(BROKEN.sub(mend, text) if "-\n" in text else text)


def _is_full(lines: list[Line], at: int, body: float) -> bool:
    """Whether the next line's first word would not have fitted on this one."""
    line, following = lines[at : at + 2]
    if len(following.runs) > 1 and max(b.left - a.right for a, b in pairwise(following.runs)) > 2.5 * line.size:
        return False
    near = [it for it in lines[max(0, at - 8) : at + 8] if abs(it.left - line.left) < 4 * line.size]
    # Text above or below the columns may be wider than they are, and so may a title.
    ends = sorted((it.right for it in near if it.size < 1.3 * line.size), reverse=True)
    slack = 1.5 + (carried_over(following) if IS_CHINESE(line.text[-1]) else 0)
    is_flush = sum(-1.5 < (end - line.right) / line.size < slack for end in ends) > 2 and not ends_sentence(line.text)
    next_word = 1 if IS_CHINESE(following.text) else min(len(following.text.split()[0]), 14)
    is_widest = line.right + (next_word + 2) * 0.6 * line.size > ends[0]
    runs_into_figure = is_widest and line.text[-1].islower() and following.text[0].isdigit()
    is_narrow_prose = (
        (is_flush or runs_into_figure)
        and any(it.text[0].islower() or "，" in it.text for it in near)
        and width(line.text) > 14
    )
    return is_narrow_prose or (is_widest and line.right - line.left > 14 * body)


def _table(grid: Grid) -> list[Block]:
    if len(grid.rows) == 1 and not grid.is_ruled:
        return [Block(without_bullet(" ".join(filter(None, grid.rows[0]))), page=grid.pages[0], ocr=grid.ocr)]
    blocks = table_blocks(grid.rows, grid.header_rows, pages=[it for it in grid.pages if it], ocr=grid.ocr)
    # A name with nothing under it is in no row's line. The header is only a guess, so its words must not be lost.
    said = "\n".join(block.text for block in blocks)
    unused = dict.fromkeys(cell for row in grid.rows[: grid.header_rows or 1] for cell in row if cell not in said)
    return blocks + [Block(" | ".join(unused), page=grid.pages[-1], ocr=grid.ocr)] * bool(unused)
