"""Page numbers, and the headers and footers that repeat on each page."""

import re
from collections import Counter
from itertools import pairwise

from connectors.documents.reading.layout.sheet import Line

PAGE_NUMBER = re.compile(
    r"[-–\s]*(page|p\.|第)?\s*\d{1,4}\s*[頁页]?\s*((of|/|[，,]?\s*共)\s*\d+\s*[頁页]?)?[-–\s]*", re.I
)
DEEPEST = 3  # lines in a header or footer


def strip_furniture(pages: list[list[Line]]) -> tuple[list[Line], list[Line]]:
    """Takes them out of the pages. Gives the first page's header, and one of each other line that repeats."""
    edges = [(_margin(page), _margin(page[::-1])) for page in pages]
    repeats = Counter(mark for top, bottom in edges for mark in set(map(_mark, top + bottom)))
    enough = min(3, max(2, len(pages)))
    opening: list[Line] = []
    seen: dict[tuple[str, int], Line] = {}
    for page, (top, bottom) in zip(pages, edges, strict=True):
        for line in dict.fromkeys(top + bottom):
            if PAGE_NUMBER.fullmatch(line.text):
                page.remove(line)
            elif repeats[_mark(line)] >= enough:
                page.remove(line)
                if seen.setdefault(_mark(line), line) is line and page is pages[0] and line in top:
                    opening.append(line)
    return opening, [line for line in seen.values() if line not in opening]


def _margin(lines: list[Line]) -> list[Line]:
    """The first few, if blank space sets them apart. A table's repeated header has its rows close below."""
    if lines and PAGE_NUMBER.fullmatch(lines[0].text) and len(lines[0].runs) == 1:
        return [lines[0], *_margin(lines[1 : DEEPEST + 2])[: DEEPEST * (len(lines) > 2)]]
    for n, (line, following) in enumerate(pairwise(lines[: DEEPEST + 1])):
        is_row = len(line.runs) > 1 and len(line.runs) == len(following.runs)
        if abs(following.y - line.y) > (4.5 if is_row else 1.9) * line.size:
            return lines[: n + 1]
    return lines if len(lines) == 1 else []


def _mark(line: Line) -> tuple[str, int]:
    text = "\t".join(run.text for run in line.runs)
    return re.sub(r"(?i)\d+ ?/ ?\d+$|(page |第 ?|[|/–-] )\d+|(?<=\t)\d+$|^\d+(?=\t)", "", text), round(
        line.y / (20 if line.ocr else 1)
    )
