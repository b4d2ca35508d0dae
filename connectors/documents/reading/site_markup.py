"""Turns the Markdown of Jekyll, Hugo, MkDocs and Docusaurus into the plain kind. Code must be set aside first."""

import re
from collections.abc import Iterator
from itertools import groupby

from connectors.documents.reading.blocks import could_be_header

# A text with none of these is plain already.
SIGNS = (
    "|",
    "~~",
    "!!!",
    "???",
    '=== "',
    ":::",
    "\n///",
    "TOC",
    "*[",
    " from '",
    ' from "',
    "8<",
    "/>",
    "</Tab",
    "markdown=",
)
BRACED = re.compile(r"\{(?:[{%:/~+=>-]| ?[.#]| ?[\w-]+=|frontMatter|props)")
_ATTRIBUTE = r"""(?:[.#][A-Za-z_][^\s{}]*|[\w-]+=(?:"[^"\n]*"|'[^'\n]*'|[^\s{}"']+))"""
ATTRIBUTES = re.compile(rf"\{{:(?![^{{}}\n]*\\)[^{{}}\n]*\}}|\{{(?<![{{$\\]\{{) ?{_ATTRIBUTE}(?: +{_ATTRIBUTE})* ?\}}")
CONTENTS = re.compile(r"^(?:(?:[*+-]|1\.) .*\n *\{: ?toc *\}|\[\[?_?TOC_?\]\]?) *$", re.M | re.I)
EDITS = re.compile(r"\{--[^{}]*--\}|\{>>[^{}]*<<\}|\{~~[^{}~]*~>|~~\}|\{\+\+|\+\+\}|\{==|==\}")
MODULE = re.compile(r"""^import (?:[^\n'"]* from )?['"].*['"];?$""", re.M)
ABBREVIATION = re.compile(r"^\*\[([^]\n]+)\]:", re.M)
# These open a box or a tab, and may give it a title.
INDENTED_BOX = re.compile(r"""(?:!!!|\?\?\?\+?) ?[\w -]+?(?: +"(.*)")?|===[+!]? +"(.*)\"""")
FENCED_BOX = re.compile(r"(?::{3,}|/{3,}) ?(?:[a-z-]+(?:\[(.*)\]| +(?:\| *)?(.*))?)?")
COMPONENT = re.compile(r"""</?(?:[A-Z][a-z]\w*\b[^<>]*|\w+ [^<>]*markdown=[^<>]*)>""")
TITLE = re.compile(r"""\b(?:label|title)=["']([^"']*)""")
RULE = re.compile(r"[ |+:]*[-=][-= |+:]*")
CELL_BREAK = re.compile(r"(?<!\\)\|")


def is_plain(text: str) -> bool:
    return not (BRACED.search(text) or any(sign in text for sign in SIGNS))


def plain_markdown(text: str) -> str:
    if "{" in text or "TOC" in text:
        text = ATTRIBUTES.sub("", EDITS.sub("", CONTENTS.sub("", text)))
    if "*[" in text or "import " in text:
        text = ABBREVIATION.sub(r"\n\1:", MODULE.sub("", text))
    runs = groupby(_unboxed(text.split("\n")), lambda line: "|" in line and line.lstrip()[0] == "|")
    return "\n".join(line for is_table, lines in runs for line in (_table([*lines]) if is_table else lines))


def _unboxed(lines: list[str]) -> Iterator[str]:
    """What is indented inside a box would be taken for code."""
    margin, box = 0, None  # the indent to take off; and that of the box whose first line is awaited
    outer: list[tuple[int, int]] = []  # the indent of each open box's text, and the margin around it
    for line in lines:
        if not (text := line.strip()):
            yield ""
            continue
        line = line.expandtabs(4) if line[0] == "\t" else line
        indent = len(line) - len(line.lstrip())
        while outer and indent < outer[-1][0]:
            margin = outer.pop()[1]
        if box is not None and indent > box:
            outer.append((indent, margin))
            margin += indent - box
        box = None
        if text[0] in "!?=:/<" and (title := _box_title(text)) is not None:
            yield from ("", " " * (indent - margin) + title, "")
            box = indent
        else:
            yield line[margin:]


def _box_title(line: str) -> str | None:
    if box := INDENTED_BOX.fullmatch(line) or FENCED_BOX.fullmatch(line):
        return box[1] or box[2] or ""
    if COMPONENT.fullmatch(line) and not line.endswith("/>"):
        return line if "markdown=" in line else "".join(TITLE.findall(line)[:1])
    return None


def _table(lines: list[str]) -> list[str]:
    """kramdown's tables need no header, and may have more rules. A row longer than the header keeps its cells."""
    rows = [CELL_BREAK.split(re.sub(r"(?<!\\)\|$", "", line.strip()[1:])) for line in lines if not _is_rule(line)]
    if len(lines) < 2 or not rows or (_is_rule(lines[0]) and sum(map(_is_rule, lines)) == 1):
        return lines  # the header may stand above, without a bar at its start
    columns, indent = max(map(len, rows)), lines[0][: lines[0].index("|")]
    has_header = any(map(_is_rule, lines[1:3])) and _is_rule(lines[1 + _is_rule(lines[0])])
    header = rows.pop(0) if has_header or (len(rows) > 1 and could_be_header([it.strip() for it in rows[0]])) else []
    table = [header + (header if len(header) == 1 else [" "]) * (columns - len(header)), ["-"] * columns, *rows]
    return ["", *(f"{indent}|{'|'.join(row)} |" for row in table)]


def _is_rule(line: str) -> bool:
    """A row of single dashes with spaces around them may be one, or may be empty cells; both can go."""
    return bool(RULE.fullmatch(line.strip()))
