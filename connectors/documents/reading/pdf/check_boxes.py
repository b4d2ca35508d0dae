"""Check boxes that are only drawn, as in a form that was printed from a browser or flattened."""

from collections.abc import Sequence
from typing import Any

from connectors.documents.reading.layout.sheet import Box
from connectors.documents.reading.pdf.letters import Letter
from connectors.documents.reading.pdf.rendering import render
from connectors.documents.reading.symbols import TICKED, UNTICKED

MOST = 200  # more on one page are a drawing
TICKS = "xXvV✓✔✗✘"
DARK, CONTRAST = 80, 60  # shades


def drawn_check_boxes(page: Any, squares: Sequence[Box], letters: Sequence[Letter]) -> list[tuple[Box, str]]:
    """An icon looks like a ticked box, so a box counts only where one of its size is empty."""
    boxes = [it for it in _apart(squares) if _has_label(it, letters)] if len(squares) <= MOST else []
    if not boxes:
        return []
    paper = Box(*page.get_bbox())
    picture, scale = render(page, paper, 3)
    found = []
    for box in boxes:
        inner = box.grown(-0.24 * box.width)
        edges = inner.left - paper.left, paper.bottom - inner.bottom, inner.right - paper.left, paper.bottom - inner.top
        left, top, right, bottom = (round(it * scale) for it in edges)
        shades = picture.crop((left, top, right, bottom)).convert("L").tobytes() or b"\x80"
        if min(shades) > 255 - CONTRAST / 2:
            found.append((box, UNTICKED))
        elif max(shades) - min(shades) > CONTRAST or max(shades) < DARK:
            found.append((box, TICKED))
    empty = [box.width for box, state in found if state == UNTICKED]
    return [(box, state) for box, state in found if any(abs(box.width - it) < 2 for it in empty)]


def _apart(squares: Sequence[Box]) -> list[Box]:
    """A box may be drawn several times over, with its tick inside. Squares side by side are the cells of a table."""
    outer: list[Box] = []
    for square in sorted(squares, key=lambda it: -it.width):
        if not any(it.holds(*square.middle) for it in outer):
            outer.append(square)
    return [box for box in outer if not any(it is not box and it.meets(box.grown(0.5)) for it in outer)]


def _has_label(box: Box, letters: Sequence[Letter]) -> bool:
    reach = box._replace(left=box.left - 3 * box.width, right=box.right + 3 * box.width)
    near = [it for it in letters if reach.holds(*it.box.middle)]
    inside = [it for it in near if box.holds(*it.box.middle)]
    return len(inside) < len(near) and all(it.text in TICKS for it in inside)
