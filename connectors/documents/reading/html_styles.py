"""Applies a page's own CSS, as far as it hides, strikes out, raises or numbers text."""

import re
from collections.abc import Iterator
from contextlib import suppress

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

WITHHOLDS = re.compile(
    r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)|text-decoration[\w-]*\s*:[^;]*line-through"
    r"|(?:opacity|font-size)\s*:\s*0[a-z%]*\s*(?:[;!]|$))",
    re.I,
)
SHOWS = re.compile(r"display\s*:\s*(?!none)\w|visibility\s*:\s*visible|opacity\s*:\s*1", re.I)
RAISES = re.compile(r"vertical-align\s*:\s*super", re.I)
LIST_STYLE = re.compile(r"list-style(?:-type)?\s*:\s*([\w-]+)", re.I)
# The usual style sheets are not in the file, and these classes mean the same in all of them.
HIDDEN = (
    "del, s, strike, [hidden]:not([role=tabpanel]), .hidden:not([class*=':']),"
    ".d-none:not([class*=-block], [class*=-flex])"
)


def apply_styles(tree: LexborHTMLParser) -> None:
    """Removes what a style withholds, and leaves on each other element the style that `style_of` gives."""
    rules = [it for sheet in tree.css("style") if sheet.attrs.get("media") != "print" for it in _rules(sheet.text())]
    # What one rule hides and another shows is a tab or a folded answer, which a click opens.
    opened = {name for selector, style, _ in rules if SHOWS.search(style) for name in _classes(selector)}
    telling = [
        (selector, style)
        for selector, style, is_conditional in rules
        if not is_conditional and any(it.search(style) for it in (WITHHOLDS, RAISES, LIST_STYLE))
        if "line-through" in style or not (WITHHOLDS.search(style) and opened & _classes(selector))
    ]
    for selector, style in dict.fromkeys(reversed(telling)):
        with suppress(SelectolaxError):  # a browser skips a selector that it doesn't know, too
            for node in tree.css(selector):
                node.attrs["style"] = f"{style};{style_of(node)}"
    for node in reversed(tree.css("body [style]")):
        if WITHHOLDS.search(style_of(node)):
            _withhold(node)


def _withhold(node: LexborNode) -> None:
    """A struck cell keeps its column, and a struck item its number."""
    if node.tag in ("td", "th", "li") and "line-through" in style_of(node):
        for child in list(node.iter(include_text=True)):
            child.decompose()
    else:
        node.decompose()


def style_of(node: LexborNode) -> str:
    return node.attrs.get("style") or ""


def _rules(sheet: str) -> Iterator[tuple[str, str, bool]]:
    """Each selector, its declarations, and whether it applies only to some screens or to print."""
    opened: list[str] = []
    for piece in re.findall(r"[^{}]*[{}]|[^{}]+$", re.sub(r"(?s)/\*.*?(?:\*/|$)|<!--|-->", "", sheet)):
        if piece.endswith("{"):
            opened.append(piece[:-1].rpartition(";")[2].strip())
        elif opened:
            selectors = opened.pop()
            is_conditional = len(opened) > 1 or any(it not in ("@media screen", "@media all") for it in opened)
            yield from ((it, piece[:-1], is_conditional) for it in selectors.split(",") if it.strip())


def _classes(selector: str) -> set[str]:
    """Those of the element that it selects."""
    return set(re.findall(r"[.#][\w-]+", selector.split()[-1]))
