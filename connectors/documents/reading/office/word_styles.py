"""How Word text is formatted, once its styles and their ancestors are taken into account."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from connectors.documents.reading.office.package import Element, Part, is_true, name_of, whole

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
OFF = ("0", "false", "off")
Properties = dict[str, str]


class Look(NamedTuple):
    is_withheld: bool  # hidden or struck out
    is_white: bool  # with nothing of its own behind it
    is_bold: bool
    is_raised: bool
    is_placeholder: bool
    height: int  # above the line, in half points
    font: str


def value(parent: Element | None, name: str) -> str | None:
    """A child's value. One that only has to be there gives 1."""
    child = None if parent is None else parent.find(W + name)
    return None if child is None else child.get(f"{W}val", "1")


def is_on(parent: Element | None, name: str) -> bool:
    return value(parent, name) not in (None, *OFF)


def properties(holder: Element | None) -> Properties:
    found: Properties = {}
    for child in () if holder is None else holder:
        match name := name_of(child):
            case "numPr":
                found |= properties(child)
            case "rFonts":
                if font := child.get(f"{W}ascii") or child.get(f"{W}hAnsi") or child.get(f"{W}asciiTheme"):
                    found[name] = font
            case "shd":
                is_plain = child.get(f"{W}fill", "auto").lower() in ("auto", "ffffff")
                found[name] = "" if is_plain and child.get(f"{W}val", "clear") in ("clear", "nil") else "1"
            case _:
                own = child.get(f"{W}val", "1")
                found[name] = "" if own in OFF and name not in ("numId", "ilvl", "outlineLvl") else own
    return found


class Styles:
    def __init__(self, document: Part) -> None:
        roots = [part.root for part in document.linked("styles")]
        self._styles = {it.get(f"{W}styleId"): it for root in roots for it in root.iterfind(f"{W}style")}
        usual = (
            name
            for name, it in self._styles.items()
            if it.get(f"{W}type") == "paragraph" and is_true(it.get(f"{W}default"))
        )
        self._usual = next(usual, None) or ""
        self._inherited = cache(self._inherit)

    def paragraph(self, own: Element | None) -> Properties:
        direct = properties(own)
        style = direct.get("pStyle") or self._usual
        return {**self._inherited(style, "pPr"), **direct, "pStyle": style}

    def look(self, own: Element | None, paragraph_style: str) -> Look:
        direct = properties(own)
        outer, inner = self._inherited(paragraph_style, "rPr"), self._inherited(direct.get("rStyle"), "rPr")
        # Set in both a paragraph's style and a character style, these cancel out.
        undone = {name: "" for name in ("vanish", "strike", "b") if outer.get(name) and inner.get(name)}
        has = ({**outer, **inner, **undone, **direct}).get
        return Look(
            bool(has("vanish") or has("strike") or has("dstrike")),
            has("color", "").lower() == "ffffff" and not (has("shd") or has("highlight")),
            bool(has("b")),
            has("vertAlign") == "superscript",
            self.name(direct.get("rStyle")) == "placeholder text",
            whole(has("position")),
            has("rFonts", ""),
        )

    def hides_mark(self, own: Element | None, paragraph_style: str) -> bool:
        """Whether the end of the paragraph is hidden or deleted, so that it runs on into the next."""
        direct = properties(own)
        has = {**self._inherited(paragraph_style, "rPr"), **self._inherited(direct.get("rStyle"), "rPr"), **direct}.get
        return bool(has("vanish") or has("del") or has("moveFrom"))

    def heading_level(self, paragraph: Properties) -> int | None:
        """Headings move down a level to make room for the title."""
        name = self.name(paragraph["pStyle"])
        named = re.fullmatch(r"heading ?([1-9])", name)
        outline = whole(paragraph.get("outlineLvl"), int(named[1]) - 1 if named else 9)
        return 1 if name == "title" else min(outline + 2, 6) if 0 <= outline < 9 else None

    def name(self, style: str | None) -> str:
        return (value(self._styles.get(style), "name") or style or "").lower()

    def lineage(self, style: str | None) -> Iterator[str]:
        seen = set()
        while style and style in self._styles and style not in seen:
            seen.add(style)
            yield style
            style = value(self._styles[style], "basedOn")

    def _inherit(self, style: str | None, kind: str) -> Properties:
        layers = [properties(self._styles[it].find(W + kind)) for it in self.lineage(style)]
        return {name: own for layer in reversed(layers) for name, own in layer.items()}
