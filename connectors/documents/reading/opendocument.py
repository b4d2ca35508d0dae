"""OpenDocument text, which LibreOffice and Taiwan's public bodies use."""

import re
from collections.abc import Iterable, Iterator
from math import prod

from connectors.deadline import Deadline
from connectors.documents.reading.blocks import Block, Content, looks_like_heading, note_mark, raised, tidy
from connectors.documents.reading.numerals import numeral
from connectors.documents.reading.office.graphics import CENTIMETRE, LARGE_PICTURE
from connectors.documents.reading.office.package import Element, Package, is_true, name_of, whole
from connectors.documents.reading.office.word_fields import PAGE, without_paging
from connectors.documents.reading.symbols import BLANK, TICKED, UNTICKED, as_drawn, box_in
from connectors.documents.reading.tables import Cell, laid_out

NUMBER_STYLES = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman", "": "none"}
NUMBER_STYLES |= {"一": "taiwaneseCountingThousand", "壹": "ideographLegalTraditional", "①": "decimalEnclosedCircle"}
NUMBER_STYLES |= {"甲": "ideographTraditional", "子": "ideographZodiac"}
STANDS_FOR = {"s": " ", "tab": " ", "line-break": "\n", "page-number": PAGE, "page-count": PAGE, "placeholder": BLANK}
NOT_SHOWN = ("annotation", "ruby-text", "number", "title", "desc")
ROW_GROUPS = ("table-header-rows", "table-rows", "table-row-group")
CENTIMETRES = {"cm": 1, "mm": 0.1, "in": 2.54, "pt": 2.54 / 72}
MOST_REPEATS = 100

Look = dict[str, str]


def read(data: bytes, encoding: str | None, deadline: Deadline) -> Content:
    package = Package(data)
    content, styles = package.part("content.xml").root, package.part("styles.xml").root
    [body] = content.findall("{*}body/{*}text")
    blocks = _Text(package, [styles, content], deadline).read(body)
    used = {_about(it).get("master-page-name") for it in content.iter("{*}style")} | {"Standard"}
    pages = [it for it in styles.iter("{*}master-page") if _about(it).get("name") in used]
    shown = [it for page in pages for it in page if _about(it).get("display") != "false"]
    margins = dict.fromkeys(it.text for part in shown for it in _Text(package, [styles], deadline).read(part))
    return Content(blocks, unread=package.problems(blocks), margins=list(margins))


class _Text:
    def __init__(self, package: Package, roots: list[Element], deadline: Deadline) -> None:
        self._package, self._deadline = package, deadline
        named = (it for root in roots for it in root.iter("{*}style", "{*}list-style", "{*}outline-style"))
        self._styles = {(name_of(it) == "style", _about(it).get("name")): it for it in named}
        self._outline = next(roots[0].iter("{*}outline-style"), None)
        self._controls = {_about(it).get("id"): it for form in roots[-1].iter("{*}form") for it in form}
        self._counts: dict[object, dict[int, int]] = {}  # by a list's id, and by its style for the latest list in that
        self._label = ""
        self._after: list[Block] = []  # the notes and frames of the paragraph that is being read

    def read(self, parent: Iterable[Element]) -> list[Block]:
        return [block for element in parent for block in self._blocks(element) if block.text]

    def _blocks(self, element: Element) -> Iterable[Block]:
        self._deadline.check()
        match name_of(element):
            case "p" | "h":
                return self._paragraph(element)
            case "list":
                return self._list(element, None, None, 1)
            case "table":
                return laid_out([self._row(row) for row in _rows(element)])
            case "section" if _about(element).get("display") != "none":
                return self.read(element)
            case "frame" | "custom-shape" | "g" | "text-box" | "rect":
                return self.read(element)
            case "image" if element.getprevious() is None and _is_large(element.getparent()):
                self._package.unread["large_picture"] += 1
            case "object" | "object-ole":
                self._package.unread["embedded_file"] += 1
        return []

    def _look(self, element: Element, outer: Look) -> Look:
        look, name, seen = Look(), _about(element).get("style-name"), set()
        while (style := self._styles.get((True, name))) is not None and name not in seen:
            seen.add(name)
            look = {k: v for it in style.iterfind("{*}text-properties") for k, v in _about(it).items()} | look
            name = _about(style).get("parent-style-name")
        return outer | look | ({"title": ""} if "Title" in seen else {})

    def _paragraph(self, element: Element) -> list[Block]:
        about, look = _about(element), self._look(element, {})
        label, self._label, outer, self._after = self._label, "", self._after, []
        depth = whole(about.get("outline-level"), 1) if name_of(element) == "h" else 0
        if depth and name_of(element.getparent()) != "list-item" and not is_true(about.get("is-list-header")):
            label = _next_label(self._outline, self._counts.setdefault(self._outline, {}), depth, about)
        pieces = list(self._pieces(element, look))
        text, after, self._after = without_paging("".join(it for it, _ in pieces)), self._after, outer
        if not tidy(text):
            return after
        if depth or "title" in look:
            return [Block(tidy(f"{label} {text}"), min(depth + 1, 6)), *after]
        is_bold = all(own.get("font-weight") == "bold" for it, own in pieces if it.strip())
        guessed = is_bold and looks_like_heading(tidy(text))
        return [
            Block(tidy(it), 7 if guessed else None, guessed=guessed) for it in f"{label} {text}".split("\n")
        ] + after

    def _pieces(self, element: Element, look: Look) -> Iterator[tuple[str, Look]]:
        def shown(text: str | None) -> str:
            text = as_drawn((text or "").replace("\n", " "), look.get("font-name", "").rstrip("1"))
            return raised(text) if re.match("super|[1-9]", look.get("text-position", "")) else text

        is_shown = look.get("display") != "none" and look.get("text-line-through-style", "none") == "none"
        yield shown(element.text) * is_shown, look
        for child in element:
            if (own := self._own_text(child) if is_shown else None) is not None:
                yield own, look
            elif name_of(child) not in NOT_SHOWN:
                yield from self._pieces(child, self._look(child, look))
            yield shown(child.tail) * is_shown, look

    def _own_text(self, element: Element) -> str | None:
        """None if its text is that of its children."""
        name, about = name_of(element), _about(element)
        if name == "note":
            mark = note_mark(element.findtext("{*}note-citation") or "*")
            lines = [it.text for it in self.read(element.iterfind("{*}note-body/*"))]
            self._after.append(Block(" ".join([mark, *lines])))
            return mark
        if name in ("frame", "custom-shape", "g", "rect"):
            inside = self.read(element)
            self._after += inside
            return ""
        if name == "control" and (control := self._controls.get(about.get("control"))) is not None:
            state = _about(control)
            is_ticked = state.get("current-state") == "checked" or is_true(state.get("current-selected"))
            box = (TICKED if is_ticked else UNTICKED) if name_of(control) in ("checkbox", "radio") else ""
            return f" {box} {state.get('label', '')} " if box else state.get("current-value", BLANK)
        if name == "fieldmark":
            given = {_about(it).get("name"): _about(it).get("value") for it in element}
            choices = [_about(it).get("value", "") for it in element if _about(it).get("name") == "Dropdown_ListEntry"]
            if about.get("type", "").endswith("CHECKBOX"):
                return f" {TICKED if is_true(given.get('Checkbox_Checked')) else UNTICKED} "
            return dict(enumerate(choices)).get(whole(given.get("Dropdown_Selected")), BLANK)
        if is_true(about.get("showing-place-holder")):
            return BLANK
        return "" if is_true(about.get("is-hidden")) else STANDS_FOR.get(name)

    def _list(self, element: Element, style: Element, counts: dict[int, int] | None, depth: int) -> Iterator[Block]:
        about = _about(element)
        style = self._styles.get((False, about.get("style-name")), style)
        if counts is None:
            continued = about.get("continue-list") or (style if is_true(about.get("continue-numbering")) else "")
            counts = self._counts[style] = self._counts[about.get("id")] = self._counts.get(continued, {})
        for item in element:
            if name_of(item) == "list-item" and len(item) and name_of(item[0]) != "list":
                self._label = _next_label(style, counts, depth, _about(item))
            for child in item:
                yield from (
                    self._list(child, style, counts, depth + 1) if name_of(child) == "list" else self._blocks(child)
                )

    def _row(self, row: Element) -> list[Cell]:
        cells, is_header = [], name_of(row.getparent()) == "table-header-rows"
        for cell in row.iterfind("{*}table-cell"):
            across, down, times = (
                max(1, whole(_about(cell).get(f"number-{it}")))
                for it in ("columns-spanned", "rows-spanned", "columns-repeated")
            )
            blocks = self.read(cell)
            is_bold = bool(blocks) and all(it.guessed for it in blocks)
            cells += [Cell(blocks, across, down, is_header, is_bold)] * min(times, MOST_REPEATS)
        return cells


def _about(element: Element) -> dict[str, str]:
    return {name.rpartition("}")[2]: value for name, value in element.items()}


def _is_large(frame: Element) -> bool:
    sides = [re.fullmatch(r"(\d+\.?\d*)(cm|mm|in|pt)", _about(frame).get(it, "")) for it in ("width", "height")]
    return prod(float(it[1]) * CENTIMETRES[it[2]] * CENTIMETRE if it else 0 for it in sides) > LARGE_PICTURE


def _rows(parent: Element) -> Iterator[Element]:
    for child in parent:
        yield from _rows(child) if name_of(child) in ROW_GROUPS else [child] * (name_of(child) == "table-row")


def _next_label(style: Element | None, counts: dict[int, int], depth: int, item: dict[str, str]) -> str:
    levels = {whole(_about(it).get("level")): _about(it) for it in (() if style is None else style)}
    if not (level := levels.get(depth)):
        return ""
    for n in [n for n in counts if n > depth]:
        del counts[n]
    for n in (n for n in levels if n <= depth):
        counts[n] = counts[n] + (n == depth) if n in counts else whole(levels[n].get("start-value"), 1)
    counts[depth] = whole(item.get("start-value"), counts[depth])
    if "bullet-char" in level:
        return box_in(level["bullet-char"])
    shown = [n for n in sorted(counts) if n > depth - whole(level.get("display-levels"), 1) and n in levels]
    numbers = [numeral(counts[n], NUMBER_STYLES.get(levels[n].get("num-format", "")[:1], "decimal")) for n in shown]
    return f"{level.get('num-prefix', '')}{'.'.join(filter(None, numbers))}{level.get('num-suffix', '')}"
