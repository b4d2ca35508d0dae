"""A PowerPoint file as it is presented, with its speaker's notes."""

import re
from collections.abc import Iterable, Iterator

from connectors.deadline import Deadline
from connectors.documents import limits
from connectors.documents.reading.blocks import Block, Content, on_page, raised, tidy
from connectors.documents.reading.numerals import numeral
from connectors.documents.reading.office.graphics import equation, graphic_blocks
from connectors.documents.reading.office.package import Element, Package, Part, chosen, is_true, name_of, whole
from connectors.documents.reading.symbols import as_drawn, box_in
from connectors.documents.reading.tables import Cell, laid_out

TITLES = ("title", "ctrTitle")
NUMBER_STYLES = {"alphaLc": "lowerLetter", "alphaUc": "upperLetter", "romanLc": "lowerRoman", "romanUc": "upperRoman"}
NUMBER_STYLES |= {"ea1": "taiwaneseCounting", "circleNum": "decimalEnclosedCircle"}
NUMBER_PATTERNS = {"ParenBoth": "({})", "ParenR": "{})", "Period": "{}.", "Plain": "{}"}


def read(data: bytes, encoding: str | None, deadline: Deadline) -> Content:
    package = Package(data)
    deck = package.main()
    [size] = deck.root.findall("{*}sldSz") or deck.root.findall("{*}notesSz")
    links = deck.root.findall("{*}sldIdLst/{*}sldId")
    limits.check_pages(len(links))
    blocks, footers = list[Block](), list[str]()
    for page, link in enumerate(links, 1):
        deadline.check()
        if not (part := deck.target(link)):
            package.unread["missing_slide"] += 1
        elif is_true(part.root.get("show", "1")):
            slide = _Slide(part, whole(size.get("cx")), whole(size.get("cy")))
            lines = list(slide.read())
            # A slide with no title still ends the section before it.
            blocks += on_page([Block(slide.title, 2 if blocks else 1), *lines], page)
            footers += slide.footers
    return Content(blocks, unread=package.problems(blocks), margins=list(dict.fromkeys(footers)))


class _Slide:
    def __init__(self, part: Part, width: int, height: int) -> None:
        self._part, self._width, self._height = part, width, height
        layouts = part.linked("slideLayout")
        self._templates = [*layouts, *(master for layout in layouts for master in layout.linked("slideMaster"))]
        self.title = ""
        self.footers: list[str] = []

    def read(self) -> Iterator[Block]:
        shapes = _shapes(self._part.root.iterfind("{*}cSld/{*}spTree/*"))
        yield from self._blocks(shape for shape in shapes if self._is_in_view(shape))
        for notes in self._part.linked("notesSlide"):
            for shape in notes.root.iter("{*}sp"):
                if _placeholder(shape).get("type") == "body":
                    yield from self._text(shape)

    def _blocks(self, shapes: Iterable[Element]) -> Iterator[Block]:
        shapes = list(shapes)
        # A layout lists its placeholders in reading order, column by column.
        for shape in shapes if all(map(_placeholder, shapes)) else sorted(shapes, key=lambda it: self._box(it)[1::-1]):
            role, area = _placeholder(shape).get("type"), self._box(shape)[2] * self._box(shape)[3]
            if name_of(shape) == "grpSp":
                yield from self._blocks(_shapes(shape))
            elif (table := shape.find("{*}graphic/{*}graphicData/{*}tbl")) is not None:
                yield from self._table(table)
            elif (graphic := shape.find("{*}graphic/{*}graphicData")) is not None:
                yield from graphic_blocks(graphic, self._part, area)
            elif name_of(shape) == "pic":
                # One that fills the slide behind other shapes is its background.
                if area / max(1, self._width * self._height) > 0.25 and not self._is_backdrop(shape, area):
                    self._part.package.unread["large_picture"] += 1
            elif role in TITLES and not self.title:
                self.title = " ".join(it.text for it in self._text(shape))
            elif role == "ftr":
                self.footers += [it.text for it in self._text(shape)]
            elif role not in ("sldNum", "dt"):
                yield from self._text(shape)

    def _is_backdrop(self, picture: Element, area: int) -> bool:
        return area > 0.9 * self._width * self._height and next(picture.itersiblings("{*}sp"), None) is not None

    def _lineage(self, shape: Element) -> list[Element]:
        """The shape, then the placeholders of its layout and master from which it inherits."""
        found = [shape]
        for template in self._templates if _placeholder(shape) else ():
            own, others = _placeholder(found[-1]), [it for it in template.root.iter("{*}sp") if _placeholder(it)]
            key = "idx" if template is self._templates[0] and "idx" in own else "type"
            found += [it for it in others if _placeholder(it).get(key) == own.get(key)][:1]
        return found

    def _box(self, shape: Element) -> tuple[int, int, int, int]:
        """Left, top, width and height."""
        for it in self._lineage(shape):
            for frame in [*it.iterfind("{*}xfrm"), *it.iterfind("*/{*}xfrm")]:
                corner, size = frame.find("{*}off"), frame.find("{*}ext")
                if corner is not None and size is not None:
                    return whole(corner.get("x")), whole(corner.get("y")), whole(size.get("cx")), whole(size.get("cy"))
        return 0, 0, 0, 0

    def _is_in_view(self, shape: Element) -> bool:
        """People park old text beside the slide. A title is put there to name a slide that shows none."""
        left, top, width, height = self._box(shape)
        is_on_slide = -width <= left < self._width and -height <= top < self._height
        return is_on_slide or _placeholder(shape).get("type") in TITLES

    def _text(self, shape: Element) -> Iterator[Block]:
        styles = [style for it in self._lineage(shape) for style in it.iterfind("{*}txBody/{*}lstStyle")]
        counts: dict[int, tuple[dict[str, str], int]] = {}  # by depth: the scheme, and the last number
        for paragraph in shape.iterfind("{*}txBody/{*}p"):
            own = paragraph.findall("{*}pPr")
            depth = whole(own[0].get("lvl")) if own else 0
            layers = [*own, *(it for style in styles for it in style.iterfind(f"{{*}}lvl{abs(depth) + 1}pPr"))]
            label = _label(layers, depth, counts) if next(paragraph.iter("{*}t"), None) is not None else ""
            if text := tidy("".join(_run(it, layers[len(own) :]) for it in paragraph)):
                yield Block(tidy(f"{label} {text}"))

    def _table(self, table: Element) -> list[Block]:
        has_header = any(is_true(it.get("firstRow")) for it in table.iterfind("{*}tblPr"))
        return laid_out(
            [
                [
                    Cell(
                        list(self._text(it)),
                        max(1, whole(it.get("gridSpan"))),
                        max(1, whole(it.get("rowSpan"))),
                        has_header and not n,
                    )
                    for it in row.iterfind("{*}tc")
                    if not (is_true(it.get("hMerge")) or is_true(it.get("vMerge")))
                ]
                for n, row in enumerate(table.iterfind("{*}tr"))
            ]
        )


def _shapes(elements: Iterable[Element]) -> Iterator[Element]:
    for element in elements:
        if name_of(element) == "AlternateContent":
            yield from _shapes(chosen(element))
        elif (about := element.find("*/{*}cNvPr")) is not None and not is_true(about.get("hidden")):
            yield element


def _placeholder(shape: Element) -> dict[str, str]:
    found = shape.find("*/{*}nvPr/{*}ph")
    return {} if found is None else {"type": "body", **dict(found.items())}


def _label(layers: list[Element], depth: int, counts: dict[int, tuple[dict[str, str], int]]) -> str:
    """A run of numbers ends at a paragraph that is less deep, or as deep and marked another way."""
    bullets = (it for layer in layers for it in layer.iterchildren("{*}buAutoNum", "{*}buChar", "{*}buNone"))
    bullet = next((dict(it.items()) for it in bullets), {})
    scheme, last = counts.get(depth, ({}, 0))
    for deeper in [n for n in counts if n >= depth]:
        del counts[deeper]
    if "type" not in bullet:
        fonts = (it.get("typeface", "") for layer in layers for it in layer.iterfind("{*}buFont"))
        return box_in(as_drawn(bullet.get("char", ""), next(fonts, "")))
    number = last + 1 if scheme == bullet else whole(bullet.get("startAt"), 1)
    counts[depth] = bullet, number
    style = next((it for name, it in NUMBER_STYLES.items() if bullet["type"].startswith(name)), "decimal")
    pattern = next((it for name, it in NUMBER_PATTERNS.items() if bullet["type"].endswith(name)), "{}.")
    return pattern.format(numeral(number, style))


def _run(run: Element, inherited: list[Element]) -> str:
    if name_of(run) in ("br", "m"):
        return "\n" if name_of(run) == "br" else f" {equation(run)} "
    layers = [*run.iterfind("{*}rPr"), *(it for layer in inherited for it in layer.iterfind("{*}defRPr"))]
    look = {name: own for layer in reversed(layers) for name, own in layer.items()}
    if look.get("strike", "noStrike") != "noStrike" or run.get("type") == "slidenum":
        return ""
    fonts = {name_of(it): it.get("typeface", "") for it in run.iterfind("{*}rPr/*")}
    text = re.sub("[\uf000-\uf0ff]+", lambda it: as_drawn(it[0], fonts.get("sym", "")), run.findtext("{*}t") or "")
    text = as_drawn(text, fonts.get("latin", ""))
    return raised(text) if whole(look.get("baseline", "").rstrip("%")) > 0 else text
