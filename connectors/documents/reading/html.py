"""HTML, which Markdown becomes on its way in."""

import re
from collections.abc import Iterator

from lxml import etree
from selectolax.lexbor import LexborHTMLParser, LexborNode

from connectors.deadline import Deadline
from connectors.documents import limits
from connectors.documents.reading.blocks import Block, Content, looks_like_heading, note_mark, raised, tidy, unwrap
from connectors.documents.reading.html_styles import HIDDEN, LIST_STYLE, RAISES, apply_styles, style_of
from connectors.documents.reading.numerals import numeral
from connectors.documents.reading.symbols import BLANK, TICKED, UNTICKED
from connectors.documents.reading.tables import Cell, laid_out
from connectors.documents.reading.text import read_decoded
from connectors.outcomes import Outcome, SourceError

NOT_CONTENT = (
    "script, style, noscript, template, svg, iframe, button, nav, body > footer, rt, rp, datalist,"
    "[role=navigation], [role=banner], [role=contentinfo], dialog:not([open]),"
    "a.headerlink, #breadcrumbs, .breadcrumb, .breadcrumbs"
)
HEADINGS = {f"h{level}": level for level in range(1, 7)}
BLOCK_TAGS = frozenset(
    [
        "address",
        "article",
        "aside",
        "blockquote",
        "br",
        "caption",
        "center",
        "dd",
        "details",
        "div",
        "dl",
        "dt",
        "fieldset",
        "figcaption",
        "figure",
        "footer",
        "form",
        "header",
        "hr",
        "li",
        "main",
        "ol",
        "p",
        "section",
        "summary",
        "td",
        "th",
        "tr",
        "ul",
    ]
)
# Without those that may be left unclosed, which a browser closes by itself.
NESTING_TAGS = BLOCK_TAGS - {"br", "caption", "dd", "dt", "hr", "li", "p", "td", "th", "tr"} | {"table"}
LIST_STYLES = {
    **dict.fromkeys(["a", "lower-alpha", "lower-latin"], "lowerLetter"),
    **dict.fromkeys(["A", "upper-alpha", "upper-latin"], "upperLetter"),
    **dict.fromkeys(["i", "lower-roman"], "lowerRoman"),
    **dict.fromkeys(["I", "upper-roman"], "upperRoman"),
    **dict.fromkeys(["cjk-ideographic", "trad-chinese-informal", "simp-chinese-informal"], "taiwaneseCountingThousand"),
    "trad-chinese-formal": "ideographLegalTraditional",
    "cjk-heavenly-stem": "ideographTraditional",
}
TYPED_INPUTS = ("text", "number", "date", "month", "time", "email", "tel", "url")
MAX_DEPTH = 5_000


def read(data: bytes, encoding: str | None, deadline: Deadline) -> Content:
    return read_decoded(data, encoding, from_html)


def from_html(html: str, *, typed_lines: bool = False) -> Content:
    """`typed_lines` says that a person chose the line breaks, so one before a label or an item is meant."""
    _check_depth(html)
    tree = LexborHTMLParser(html)
    title = tree.css_first("head > title")
    apply_styles(tree)
    for node in reversed(tree.css(f"{NOT_CONTENT}, {HIDDEN}")):
        node.decompose()
    root = tree.css_first("main, [role=main]") or tree.body
    walk = _Walk(typed_lines)
    if root and root.tag != "body" and not root.css_first("h1") and (heading := tree.css_first("h1")):
        walk.blocks.append(Block(tidy(heading.text()), 1))
    return Content(walk.read(root) if root else [], tidy(title.text()) if title else "")


def _check_depth(html: str) -> None:
    """The time that building a tree takes grows with the square of its depth, so that is measured first without one."""
    if html.count("<") > MAX_DEPTH:
        parser, data = etree.HTMLParser(target=_Depth(), encoding="utf-8", huge_tree=True), html.encode()
        for start in range(0, len(data), 100_000):  # in pieces, so that a refusal ends the work
            parser.feed(data[start : start + 100_000])


class _Depth:
    def __init__(self) -> None:
        self._open = 0

    def start(self, tag: str, attributes: object) -> None:
        self._open += tag in NESTING_TAGS
        if self._open > MAX_DEPTH:
            raise SourceError(Outcome.MALFORMED, limits.TOO_DEEP)

    def end(self, tag: str) -> None:
        self._open -= tag in NESTING_TAGS

    def close(self) -> None:
        pass


class _Walk:
    def __init__(self, typed_lines: bool = False) -> None:
        self.blocks: list[Block] = []
        self.bold_chars = 0
        self._typed_lines = typed_lines
        self._pending: list[str] = []
        self._bold = ""
        self._label = ""  # a list item's number or a footnote's mark, for the next line

    def read(self, root: LexborNode) -> list[Block]:
        self._children(root)
        self._end_line()
        return self.blocks

    def _children(self, parent: LexborNode) -> None:
        labels = _item_labels(parent) if parent.tag == "ol" else None
        for node in parent.iter(include_text=True):
            tag = node.tag
            if tag == "-text":
                if (text := node.text_content or "") != "\n" or self._pending:
                    self._pending.append(text)
            elif tag in BLOCK_TAGS:
                self._end_line()
                if labels and tag == "li":
                    self._label = f"{self._label} {next(labels)}"
                first = len(self.blocks)
                self._children(node)
                self._end_line(may_be_heading=tag == "p")
                if tag == "li":
                    self._label = ""
                    if self._typed_lines and first and _opens_outline(node):
                        self._head_from(first)
            elif tag in HEADINGS:
                self._end_line()
                self.blocks.append(Block(self._labelled(_one_line(node)), HEADINGS[tag]))
            elif tag == "pre":
                self._end_line()
                self.blocks += [Block(tidy(line)) for line in node.text().splitlines()]
            elif tag == "table":
                self._end_line()
                self.blocks += _table(node)
            elif tag in ("input", "select"):
                self._pending.append(f" {_control(node)} ")
            elif tag == "sup" and node.attrs.get("class") == "footnote-definition-label":
                self._label = note_mark(node.text())
            elif tag == "sup" or (tag in ("span", "a") and RAISES.search(style_of(node))):
                self._pending.append(raised(node.text()))
            else:
                if tag in ("b", "strong"):
                    self._bold += node.text()
                self._children(node)

    def _end_line(self, *, may_be_heading: bool = False) -> None:
        if not self._pending:
            return
        text, bold = "".join(self._pending).strip(), self._bold
        self.bold_chars += len(bold)
        self._pending, self._bold = [], ""
        if not text:
            return
        for line in unwrap(text.split("\n")) if self._typed_lines and "\n" in text else [tidy(text)]:
            guessed = bool(may_be_heading and bold and line) and line == tidy(bold) and looks_like_heading(line)
            self.blocks.append(Block(self._labelled(line), 7 if guessed else None, guessed=guessed))

    def _head_from(self, first: int) -> None:
        """An outline's item heads the items under it, and an empty heading ends its section."""
        if len(self.blocks) > first + 1 and (text := self.blocks[first].text) and looks_like_heading(text):
            self.blocks[first] = Block(text, 8, guessed=True)
            self.blocks.append(Block("", 8, guessed=True))

    def _labelled(self, line: str) -> str:
        label, self._label = self._label, ""
        return f"{label} {line}".strip() if label else line


def _opens_outline(item: LexborNode) -> bool:
    """Whether it is an outermost bullet with a list of its own."""
    bullets = item.parent
    is_outermost = bullets and bullets.tag == "ul" and bullets.parent and bullets.parent.tag == "body"
    return bool(is_outermost) and any(it.tag in ("ul", "ol") for it in item.iter())


def _one_line(node: LexborNode) -> str:
    return " ".join(block.text for block in _Walk().read(node) if block.text)


def _item_labels(ordered: LexborNode) -> Iterator[str]:
    items = [it for it in ordered.iter() if it.tag == "li"]
    named = [ordered.attrs.get("type") or "", *LIST_STYLE.findall(style_of(ordered))][-1]
    step = -1 if "reversed" in ordered.attrs else 1
    number = _count(ordered, "start", len(items) if step < 0 else 1)
    for item in items:
        number = _count(item, "value", number)
        label = numeral(number, LIST_STYLES.get(named, "decimal"))
        yield "" if named in ("none", "disc", "circle", "square") else label + ("." if label.isascii() else "、")
        number += step


def _control(node: LexborNode) -> str:
    """What a form's control shows. A hint in an empty one is no value."""
    if node.tag == "select":
        options = node.css("option[selected]") or node.css("option")[: "multiple" not in node.attrs]
        return ", ".join(it.text() for it in options if it.attrs.get("value", "-")) or BLANK
    kind = (node.attrs.get("type") or "text").lower()
    if kind in ("checkbox", "radio"):
        return TICKED if "checked" in node.attrs else UNTICKED
    return (node.attrs.get("value") or BLANK) if kind in TYPED_INPUTS else ""


def _table(table: LexborNode) -> list[Block]:
    parts = list(table.iter())
    rows = [(row, part.tag == "thead") for part in parts for row in part.iter() if row.tag == "tr"]
    cells = [[_cell(it, is_in_head) for it in row.iter() if it.tag in ("td", "th")] for row, is_in_head in rows]
    return laid_out(cells, " ".join(_one_line(it) for it in parts if it.tag == "caption"))


def _cell(node: LexborNode, is_in_head: bool) -> Cell:
    walk = _Walk()
    blocks, is_header = walk.read(node), is_in_head or node.tag == "th"
    spans = [_count(node, it, 1) or 1 for it in ("colspan", "rowspan")] if node.attributes else [1, 1]
    is_bold = walk.bold_chars > 0 and walk.bold_chars > sum(len(it.text) for it in blocks) / 2
    return Cell(blocks, spans[0], spans[1], is_header, is_bold)


def _count(node: LexborNode, name: str, default: int) -> int:
    digits = re.match(r"[0-9]{1,5}", node.attrs.get(name) or "")
    return int(digits[0]) if digits else default
