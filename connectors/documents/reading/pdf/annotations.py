"""What was added to a page afterwards: entries in its form, typed notes, strikes and patches."""

import ctypes
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pypdfium2.raw as raw

from connectors.documents.reading.blocks import tidy, width
from connectors.documents.reading.layout.sheet import Box, Word
from connectors.documents.reading.pdf.drawing import UPRIGHT, Drawing, Fill, Point, Stroke, bounding
from connectors.documents.reading.symbols import TICKED, UNTICKED

UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
PATCHES = (raw.FPDF_ANNOT_SQUARE, raw.FPDF_ANNOT_REDACT, raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_FREETEXT)
PASSWORD = 1 << 13


@dataclass
class Annotations:
    entries: list[tuple[Box, str]] = field(default_factory=list)
    struck: list[Box] = field(default_factory=list)


def annotations_of(page: Any, drawing: Drawing) -> Annotations:
    """Lines and patches are added to the drawing."""
    found = Annotations()
    for n in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, n)
        try:
            if not raw.FPDFAnnot_GetFlags(annotation) & UNSEEN:
                _add(found, drawing, annotation, page.formenv)
        finally:
            raw.FPDFPage_CloseAnnot(annotation)
    return found


def _add(found: Annotations, drawing: Drawing, annotation: Any, form: Any) -> None:
    kind = raw.FPDFAnnot_GetSubtype(annotation)
    raw.FPDFAnnot_GetRect(annotation, rect := raw.FS_RECTF())
    box = bounding([(rect.left, rect.top), (rect.right, rect.bottom)])
    if kind in PATCHES:
        drawing.fills.append(Fill(sys.maxsize, box, 255, False))
    if kind == raw.FPDF_ANNOT_STRIKEOUT:
        found.struck += _quads(annotation) or [box]
    elif kind in (raw.FPDF_ANNOT_LINE, raw.FPDF_ANNOT_INK):
        drawing.strokes += [Stroke(bounding(points), 0, True) for points in _pen_strokes(annotation) if points]
    elif kind in (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT) and box.width and box.height:
        is_field = kind == raw.FPDF_ANNOT_WIDGET
        text = _value(annotation, form) if is_field else _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        if text := tidy(text):
            found.entries.append((box, text))


def _value(widget: Any, form: Any) -> str:
    state = _string(raw.FPDFAnnot_GetStringValue, widget, b"AS")
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget) if form else -1
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON) or (kind == -1 and state):
        return TICKED if (state != "Off" if state else raw.FPDFAnnot_IsChecked(form, widget)) else UNTICKED
    if kind == -1:  # merging PDFs often keeps the fields and loses the list of them
        return _string(raw.FPDFAnnot_GetStringValue, widget, b"V")
    if kind in (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX):
        options = range(raw.FPDFAnnot_GetOptionCount(form, widget))
        if chosen := [n for n in options if raw.FPDFAnnot_IsOptionSelected(form, widget, n)]:
            return ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, widget, n) for n in chosen)
    elif kind != raw.FPDF_FORMFIELD_TEXTFIELD or raw.FPDFAnnot_GetFormFieldFlags(form, widget) & PASSWORD:
        return ""
    return _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)


def _string(getter: Any, *arguments: Any) -> str:
    buffer = (ctypes.c_ushort * (getter(*arguments, None, 0) // 2))()
    getter(*arguments, buffer, ctypes.sizeof(buffer))
    return bytes(buffer).decode("utf-16-le", "ignore").rstrip("\0")


def _quads(annotation: Any) -> list[Box]:
    boxes = []
    for n in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, n, it := raw.FS_QUADPOINTSF())
        boxes.append(bounding([(it.x1, it.y1), (it.x2, it.y2), (it.x3, it.y3), (it.x4, it.y4)]))
    return boxes


def _pen_strokes(annotation: Any) -> list[list[Point]]:
    if raw.FPDFAnnot_GetLine(annotation, start := raw.FS_POINTF(), end := raw.FS_POINTF()):
        return [[(start.x, start.y), (end.x, end.y)]]
    strokes = []
    for n in range(raw.FPDFAnnot_GetInkListCount(annotation)):
        points = (raw.FS_POINTF * raw.FPDFAnnot_GetInkListPath(annotation, n, None, 0))()
        raw.FPDFAnnot_GetInkListPath(annotation, n, points, len(points))
        strokes.append([(point.x, point.y) for point in points])
    return strokes


def with_entries(words: Sequence[Word], entries: Sequence[tuple[Box, str]], turn: int) -> list[Word]:
    """Sets each entry on the line of its label, in place of the blank that it fills."""
    kept = list(words)
    for place, text in entries:
        box = UPRIGHT[turn].box(place)
        kept = [part for word in kept for part in _without_blank(word, box)]
        level = [word for word in kept if box.top < word.middle[1] < box.bottom and not word.is_entry]
        label = min(
            level, key=lambda it: max(it.left - box.right, box.left - it.right, 0) + it.y - box.top, default=None
        )
        size = label.size if label else min(box.height, 10)
        y = label.y if label else min(box.middle[1] + 0.3 * size, box.top + 1.5 * size)
        # In a sentence the entry fills its blank. Elsewhere a wide field must not reach under the next column.
        is_inline = any(-size < word.left - box.right < size for word in level)
        right = box.right if is_inline else min(box.right, box.left + 0.5 * size * width(text))
        margin = min(0.25 * size, box.width / 4)
        kept.append(Word(text, box.left + margin, max(right - margin, box.left + margin), y, size, is_entry=True))
    return kept


def _without_blank(word: Word, box: Box) -> list[Word]:
    if word.is_entry or not (
        box.top - 3 < word.middle[1] < box.bottom + 3 and word.left < box.right and box.left < word.right
    ):
        return [word]
    if word.text == UNTICKED and box.grown(2).holds(*word.middle):
        return []
    before, blank, after = word.text.replace("＿", "__").partition("__")
    if not blank:
        return [word]
    parts = (before, word.left, box.left), (after.lstrip("_"), box.right, word.right)
    return [Word(text, left, max(left, right), word.y, word.size, word.bold) for text, left, right in parts if text]
