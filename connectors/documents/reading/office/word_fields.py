"""Word's fields and form controls. Most store the text that they show; these don't, or show what isn't content."""

import re
from dataclasses import dataclass

from connectors.documents.reading.office.package import Element, whole
from connectors.documents.reading.office.word_styles import OFF, W, is_on, value
from connectors.documents.reading.symbols import BLANK, TICKED, UNTICKED, as_drawn

PAGE = "\ue000"  # stands for a page number until the words around it are removed too
PAGING = re.compile(rf"(?:\b(?:page|p\.)|[頁页][次碼码]|[第共,，(（/-]|\bof)?[\s:：]*{PAGE}\s*[頁页)）-]?", re.I)
REPEATS = ("TOC", "INDEX")  # these only repeat the headings
PAGES = ("PAGE", "NUMPAGES", "SECTIONPAGES")


@dataclass
class Field:
    form: Element | None = None
    code: str = ""
    in_result: bool = False
    has_text: bool = False

    @property
    def kind(self) -> str:
        return next(iter(self.code.upper().split()), "")

    @property
    def shows_result(self) -> bool:
        return self.in_result and self.kind not in REPEATS and not self.drawn()

    def drawn(self) -> str:
        """What Word draws for it, in place of any stored result."""
        if self.form is not None and (box := self.form.find(f"{W}checkBox")) is not None:
            return _box(is_on(box, "default" if value(box, "checked") is None else "checked"))
        if self.form is not None and (menu := self.form.find(f"{W}ddList")) is not None:
            entries = {n: it.get(f"{W}val", "") for n, it in enumerate(menu.iterfind(f"{W}listEntry"))}
            return entries.get(whole(value(menu, "result") or value(menu, "default")), "").strip() or BLANK
        if self.kind in PAGES:
            return PAGE
        if symbol := re.match(r'\s*SYMBOL\s+(\d{1,5})\b(?:.*\\f\s*(?:"([^"]+)"|(\w+)))?', self.code, re.I):
            return as_drawn(chr(int(symbol[1])), symbol[2] or symbol[3] or "")
        if enclosed := re.match(r"\s*EQ\s+\\o\s*(?:\\ac)?\((.),([^()]{1,4})\)", self.code, re.I):
            return TICKED if enclosed[1] == "□" and enclosed[2] in "✓✔√ˇvV" else f"({enclosed[2]})"
        return ""

    def ending(self) -> str:
        is_empty = self.kind in ("FORMTEXT", "MACROBUTTON") and not self.has_text
        return self.drawn() or BLANK * is_empty

    @property
    def is_unread(self) -> bool:
        return self.kind.startswith(("AUTONUM", "LISTNUM", "EQ")) and not (self.has_text or self.drawn())


def control_text(control: Element) -> str | None:
    """What stands for a content control. None if that is its content."""
    about = control.find(f"{W}sdtPr")
    if about is None:
        return None
    if (box := about.find("{*}checkbox")) is not None:
        return _box(any(next(iter(it.values()), "1") not in OFF for it in box.iterfind("{*}checked")))
    if value(about.find(f"{W}docPartObj"), "docPartGallery") == "Table of Contents":
        return ""
    return BLANK if is_on(about, "showingPlcHdr") else None


def without_paging(line: str) -> str:
    return PAGING.sub(" ", line).strip(" \t|,·-–—") if PAGE in line else line


def _box(is_ticked: bool) -> str:
    return f" {TICKED if is_ticked else UNTICKED} "
