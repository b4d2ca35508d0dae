"""HTML, which Markdown and Word files become on their way in."""

import re
from collections.abc import Iterator

from lxml import etree
from selectolax.lexbor import LexborHTMLParser, LexborNode

from connectors.deadline import Deadline
from connectors.documents import limits
from connectors.documents.reading.blocks import Block, Content, looks_like_heading, table_lines, tidy, unwrap
from connectors.documents.reading.text import read_decoded
from connectors.outcomes import Outcome, SourceError

NOT_CONTENT = (
    "script, style, noscript, template, svg, iframe, button, select, nav, body > footer, del, s, strike, rt, [hidden],"
    "[role=navigation], [role=banner], [role=contentinfo], [style*='display:none'], [style*='display: none'],"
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
MAX_COLUMNS = 200
MAX_CELLS = 1_000_000
MAX_DEPTH = 5_000


def read(data: bytes, encoding: str | None, deadline: Deadline) -> Content:
    return read_decoded(data, encoding, from_html)


def from_html(html: str, *, typed_lines: bool = False) -> Content:
    """`typed_lines` says that a person chose the line breaks, so one before a label or an item is meant."""
    _check_depth(html)
    tree = LexborHTMLParser(html)
    title = tree.css_first("head > title")
    for node in reversed(tree.css(NOT_CONTENT)):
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
        self._typed_lines = typed_lines
        self._pending: list[str] = []
        self._bold = ""

    def read(self, root: LexborNode) -> list[Block]:
        self._children(root)
        self._end_line()
        return self.blocks

    def _children(self, parent: LexborNode) -> None:
        for node in parent.iter(include_text=True):
            tag = node.tag
            if tag == "-text":
                self._pending.append(node.text_content or "")
            elif tag in BLOCK_TAGS:
                self._end_line()
                self._children(node)
                self._end_line(may_be_heading=tag == "p")
            elif tag in HEADINGS:
                self._end_line()
                self.blocks.append(Block(_one_line(node), HEADINGS[tag]))
            elif tag == "pre":
                self._end_line()
                self.blocks += [Block(tidy(line)) for line in node.text().splitlines()]
            elif tag == "table" and not node.css_first("td table, td h1, td h2, td h3"):  # else it lays out the page
                self._end_line()
                self.blocks += [Block(line) for line in _table(node)]
            elif tag == "sup" and self._pending and self._pending[-1][-1:].isdigit():
                self._pending.append(f"^{node.text()}")  # or a footnote mark would become another digit
            else:
                if tag in ("b", "strong"):
                    self._bold += node.text()
                self._children(node)

    def _end_line(self, *, may_be_heading: bool = False) -> None:
        text, bold = "".join(self._pending).strip(), self._bold
        self._pending, self._bold = [], ""
        if not text:
            return
        for line in unwrap(text.split("\n")) if self._typed_lines and "\n" in text else [tidy(text)]:
            guessed = bool(may_be_heading and bold and line) and line == tidy(bold) and looks_like_heading(line)
            self.blocks.append(Block(line, 7 if guessed else None, guessed=guessed))


def _one_line(node: LexborNode) -> str:
    return " ".join(block.text for block in _Walk().read(node) if block.text)


def _table(table: LexborNode) -> Iterator[str]:
    if caption := table.css_first("caption"):
        yield _one_line(caption)
    rows = [[cell for cell in row.iter() if cell.tag in ("td", "th")] for row in table.css("tr")]
    rows = [row for row in rows if row]
    if all(len(row) == 1 for row in rows):  # a box around paragraphs
        yield from (block.text for row in rows for block in _Walk().read(row[0]))
        return
    grid = _grid(rows)
    marked = next((n for n, row in enumerate(rows) if any(cell.tag == "td" for cell in row)), len(rows))
    header_rows: int | None = sum(any(row) for row in grid[:marked])
    if not marked and not (len(rows[0]) == 2 and _stands_out(rows[0][0]) and not _stands_out(rows[0][1])):
        header_rows = 1 if len(rows[0]) > 1 and all(map(_stands_out, rows[0])) else None
    yield from table_lines(grid, header_rows)


def _stands_out(cell: LexborNode) -> bool:
    return cell.tag == "th" or cell.css_first("b, strong") is not None


def _grid(rows: list[list[LexborNode]]) -> list[list[str]]:
    """A merged cell's text stands in every place that it covers."""
    grid: list[dict[int, str]] = [{} for _ in rows]
    filled = 0
    for n, row in enumerate(rows):
        column = 0
        for cell in row:
            while column in grid[n]:
                column += 1
            spanned = range(column, column + min(_span(cell, "colspan"), MAX_COLUMNS))
            below = grid[n : n + _span(cell, "rowspan")]
            filled += len(spanned) * len(below)
            if filled > MAX_CELLS:
                raise SourceError(Outcome.MALFORMED, f"a table in it has more than {MAX_CELLS:,} cells")
            text = _one_line(cell)
            for places in below:
                places.update(dict.fromkeys(spanned, text))
    return [[places.get(column, "") for column in range(max(places) + 1)] for places in grid]


def _span(cell: LexborNode, name: str) -> int:
    digits = re.match(r"[1-9][0-9]{0,4}", cell.attrs.get(name) or "")
    return int(digits[0]) if digits else 1
