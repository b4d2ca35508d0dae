"""A Word file as it prints, with its tracked changes accepted."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

from connectors.deadline import Deadline
from connectors.documents.reading.blocks import Block, Content, looks_like_heading, note_mark, raised, tidy
from connectors.documents.reading.numerals import numeral
from connectors.documents.reading.office.graphics import equation, graphic_blocks
from connectors.documents.reading.office.package import Element, Package, Part, chosen, is_true, name_of, whole
from connectors.documents.reading.office.word_fields import Field, control_text, without_paging
from connectors.documents.reading.office.word_numbers import Numbering
from connectors.documents.reading.office.word_styles import Look, Properties, Styles, W, is_on, properties
from connectors.documents.reading.symbols import BLANK, as_drawn
from connectors.documents.reading.tables import Cell, laid_out

WRAPPERS = {"sdtContent", "customXml", "smartTag", "ins", "moveTo", "hyperlink", "dir", "bdo"}
CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
NOTE_STYLES = {"footnote": "decimal", "endnote": "lowerRoman"}


def read(data: bytes, encoding: str | None, deadline: Deadline) -> Content:
    package = Package(data)
    document = _Document(package.main(), deadline)
    blocks = _Story(document, document.part).read(document.body)
    margins = {it.text: it for part in document.margins() for it in _Story(document, part).read(part.root)}
    return Content(blocks, unread=package.problems(blocks), margins=list(margins))


class _Document:
    """What the body, the notes and the headers share."""

    def __init__(self, part: Part, deadline: Deadline) -> None:
        self.part, self.deadline = part, deadline
        [self.body] = part.root.findall(f"{W}body")
        self.styles = Styles(part)
        self.numbering = Numbering(part, self.styles)
        self._settings = next((it.root for it in part.linked("settings")), None)
        self._notes = {
            (kind, note.get(f"{W}id")): (notes, note)
            for kind in NOTE_STYLES
            for notes in part.linked(f"{kind}s")
            for note in notes.root
        }
        self._noted = Counter[str]()
        pages = [part, *part.linked("header")]
        backdrops = ("{*}background", "{*}anchor", "{*}pict")
        self.is_on_white = not any(next(it.root.iter(*backdrops), None) is not None for it in pages)

    def margins(self) -> Iterator[Part]:
        """The headers and footers that some page shows."""
        for section in self.body.iter(f"{W}sectPr"):
            shown = {"first": is_on(section, "titlePg"), "even": is_on(self._settings, "evenAndOddHeaders")}
            for link in section.iterchildren(f"{W}headerReference", f"{W}footerReference"):
                if shown.get(link.get(f"{W}type", ""), True) and (part := self.part.target(link)):
                    yield part

    def note(self, reference: Element) -> tuple[str, list[Block]]:
        """A footnote's or endnote's mark, and its text."""
        kind, mark = name_of(reference).removesuffix("Reference"), ""
        if not is_true(reference.get(f"{W}customMarkFollows")):
            holders = (self._settings, self.body.find(f"{W}sectPr"))
            about = {k: v for it in holders if it is not None for k, v in properties(it.find(f"{W}{kind}Pr")).items()}
            number = whole(about.get("numStart"), 1) + self._noted[kind]
            mark = note_mark(numeral(number, about.get("numFmt", NOTE_STYLES[kind])))
            self._noted[kind] += 1
        part, note = self._notes.pop((kind, reference.get(f"{W}id")), (self.part, ()))
        lines = [it.text for it in _Story(self, part).read(note)]
        return mark, [Block(tidy(" ".join([mark, *lines])))] if lines else []


@dataclass
class _Line:
    pieces: list[tuple[str, Look]] = field(default_factory=list)
    floating: list[Block] = field(default_factory=list)  # text boxes and charts that are anchored in it
    has_withheld: bool = False
    lead: Properties | None = None  # of the first paragraph that shows text in it
    label: str = ""


class _Story:
    """One flow of text: the body, a note, a header or a text box."""

    def __init__(self, document: _Document, part: Part) -> None:
        self._document, self._part, self._styles = document, part, document.styles
        self._fields: list[Field] = []  # open ones, which may run over paragraphs
        self._line = _Line()
        self._notes: list[Block] = []
        self._paragraph_style = ""
        self._is_on_white = False
        self._all_bold = True  # since it was last set

    def read(self, parent: Iterable[Element], *, is_boxed: bool = False) -> list[Block]:
        """Notes follow the paragraph or table that refers to them, and so stay in its section."""
        blocks = []
        for element in _unwrapped(parent):
            self._document.deadline.check()
            blocks += [*self._blocks(element, is_boxed), *self._notes]
            self._notes = []
        if not all(it.shows_result for it in self._fields):  # one that never ends has swallowed what follows it
            self._part.package.unread["damaged_field"] += 1
        return [block for block in [*blocks, *self._end_line()] if block.text]

    def _blocks(self, element: Element, is_boxed: bool) -> list[Block]:
        match name_of(element):
            case "p":
                return self._paragraph(element, is_boxed)
            case "tbl":
                return [*self._end_line(), *self._table(element)]
            case "sdt":
                return [Block(tidy(control_text(element) or ""))]
            case "altChunk" | "subDoc":
                self._part.package.unread["embedded_file"] += 1
        return []

    def _paragraph(self, element: Element, is_boxed: bool) -> list[Block]:
        own = element.find(f"{W}pPr")
        about, line = self._styles.paragraph(own), self._line
        self._paragraph_style = about["pStyle"]
        self._is_on_white = self._document.is_on_white and not (is_boxed or about.get("shd"))
        self._inline(element)
        runs_on = self._styles.hides_mark(None if own is None else own.find(f"{W}rPr"), about["pStyle"])
        is_section_break = "sectPr" in about and not line.pieces
        if line.lead is None and (line.pieces or not runs_on) and not is_section_break:
            line.lead, line.label = about, self._document.numbering.next_label(about)
        return [] if runs_on else self._end_line()

    def _end_line(self) -> list[Block]:
        line, self._line = self._line, _Line()
        if line.lead is None or re.fullmatch(r"toc ?\d", self._styles.name(line.lead["pStyle"])):
            return line.floating
        text = without_paging(_joined(line.pieces))
        is_bold = all(look.is_bold for piece, look in line.pieces if piece.strip())
        self._all_bold &= is_bold
        if line.has_withheld and not re.search(r"\w|[☐-☒]", text):
            return line.floating
        if level := self._styles.heading_level(line.lead):
            return [Block(tidy(f"{line.label} {text}"), level), *line.floating]
        guessed = is_bold and bool(tidy(text)) and looks_like_heading(tidy(text))
        lines = [tidy(it) for it in f"{line.label} {text}".split("\n")]
        return [*(Block(it, 7 if guessed else None, guessed=guessed) for it in lines), *line.floating]

    def _inline(self, parent: Element) -> None:
        for element in _unwrapped(parent):
            match name_of(element):
                case "r":
                    self._run(element)
                case "sdt":
                    self._add(control_text(element) or "", self._look(next(element.iter(f"{W}r"), element)))
                case "fldSimple":
                    self._fields.append(Field(code=element.get(f"{W}instr", ""), in_result=True))
                    self._inline(element)
                    self._end_field(self._look(element))
                case "oMath" | "oMathPara":
                    self._add(f" {equation(element)} ", self._look(element))

    def _look(self, run: Element) -> Look:
        return self._styles.look(run.find(f"{W}rPr"), self._paragraph_style)

    def _run(self, run: Element) -> None:
        look = self._look(run)
        for element in _unwrapped(run):
            match name := name_of(element):
                case "t":
                    text = as_drawn((element.text or "").replace("\n", " "), look.font)
                    self._add(
                        BLANK if look.is_placeholder and re.match(r"\s*\[|Click|Choose|按一下", text) else text, look
                    )
                case "sym":
                    code = int(element.get(f"{W}char", "20")[-4:], 16)
                    self._add(as_drawn(chr(code), element.get(f"{W}font", "")), look)
                case "fldChar":
                    self._field_mark(element, look)
                case "instrText" if self._fields:
                    self._fields[-1].code += element.text or ""
                case "ruby":
                    for base in element.iterfind(f"{W}rubyBase"):
                        self._inline(base)
                case "footnoteReference" | "endnoteReference" if not look.is_withheld:
                    mark, note = self._document.note(element)
                    self._add(mark, look._replace(is_raised=False))
                    self._notes += note
                case "drawing" | "pict" | "object" if not look.is_withheld:
                    self._line.floating += self._drawing(element, 0)
                case _ if name in CHARACTERS:
                    self._add(CHARACTERS[name], look)

    def _add(self, text: str, look: Look) -> None:
        if look.is_withheld or (look.is_white and self._is_on_white):
            self._line.has_withheld = True
        elif text and all(it.shows_result for it in self._fields):
            self._line.pieces.append((text, look))
            for it in self._fields:
                it.has_text |= bool(text.strip())

    def _field_mark(self, mark: Element, look: Look) -> None:
        kind = mark.get(f"{W}fldCharType")
        if kind == "begin":
            self._fields.append(Field(mark.find(f"{W}ffData")))
        elif kind == "separate" and self._fields:
            self._fields[-1].in_result = True
        elif kind == "end":
            self._end_field(look)

    def _end_field(self, look: Look) -> None:
        if self._fields:
            ended = self._fields.pop()
            self._add(ended.ending(), look)
            if ended.is_unread and not look.is_withheld:
                self._part.package.unread["field"] += 1

    def _drawing(self, element: Element, area: int) -> list[Block]:
        name, about = name_of(element), element.iterchildren("{*}docPr", "{*}cNvPr")
        if any(is_true(it.get("hidden")) for it in about) or "visibility:hidden" in element.get("style", ""):
            return []
        if name == "txbxContent":
            return _Story(self._document, self._part).read(element, is_boxed=True)
        if name == "textpath":  # a watermark
            return [Block(tidy(element.get("string", "")))]
        if name in ("OLEObject", "control"):
            self._part.package.unread["embedded_file" if name == "OLEObject" else "activex_control"] += 1
        if (size := element.find("{*}extent")) is not None and not is_true(element.get("behindDoc")):
            area = whole(size.get("cx")) * whole(size.get("cy"))
        blocks = graphic_blocks(element, self._part, area) if name == "graphicData" else []
        return blocks + [block for child in _unwrapped(element) for block in self._drawing(child, area)]

    def _table(self, table: Element) -> list[Block]:
        rows: list[list[Cell]] = []
        merging: dict[int, tuple[list[Cell], int]] = {}  # by column: the row and place of the cell above
        for row in _unwrapped(table, "tr"):
            about = properties(row.find(f"{W}trPr"))
            if about.get("del") or about.get("hidden"):
                continue
            column = whole(about.get("gridBefore"))
            cells = [Cell([], column)] if column > 0 else []
            for element in _unwrapped(row, "tc"):
                own = properties(element.find(f"{W}tcPr"))
                cell = self._cell(element, own)._replace(is_header=bool(about.get("tblHeader")))
                if own.get("vMerge") in ("1", "continue") and column in merging:
                    above, place = merging[column]
                    above[place] = above[place]._replace(rows=above[place].rows + 1)
                elif own.get("hMerge") in ("1", "continue") and cells:
                    cells[-1] = cells[-1]._replace(columns=cells[-1].columns + cell.columns)
                else:
                    merging[column] = cells, len(cells)
                    cells.append(cell)
                column += cell.columns
            rows.append(cells)
        return laid_out(rows)

    def _cell(self, cell: Element, about: Properties) -> Cell:
        self._all_bold = True
        blocks = [block for element in _unwrapped(cell) for block in self._blocks(element, True)] + self._end_line()
        if (control := cell.getparent()) is not None and name_of(control) == "sdtContent":
            text = control_text(next(control.iterancestors()))
            blocks = blocks if text is None else [Block(tidy(text))]
        stands_out = bool(about.get("shd")) or (self._all_bold and any(it.text for it in blocks))
        return Cell(blocks, max(1, whole(about.get("gridSpan"))), stands_out=stands_out)


def _unwrapped(parent: Iterable[Element], only: str = "") -> Iterator[Element]:
    """Its children, and those of the elements that merely wrap some. A deletion is not one of those."""
    for child in parent:
        name = name_of(child)
        if name == "AlternateContent":
            yield from _unwrapped(chosen(child), only)
        elif name in WRAPPERS or (name == "sdt" and (only or control_text(child) is None or _holds_table(child))):
            yield from _unwrapped(child, only)
        elif name == only or not only:
            yield child


def _holds_table(control: Element) -> bool:
    return control.find(f"{W}sdtContent/{W}tbl") is not None


def _joined(pieces: list[tuple[str, Look]]) -> str:
    base = min((look.height for _, look in pieces), default=0)
    runs = groupby(pieces, lambda piece: piece[1].is_raised or piece[1].height >= max(base, 0) + 4)
    texts = ((is_raised, "".join(text for text, _ in run)) for is_raised, run in runs)
    return "".join(raised(text) if is_raised else text for is_raised, text in texts)
