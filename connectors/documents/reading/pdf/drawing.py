"""What a page draws besides its letters: lines, fills and pictures, and the style of each piece of text."""

import ctypes
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2.raw as raw

from connectors.documents.reading.layout.sheet import Box, around

THIN = 3  # points; a filled shape no thicker is a line
MAX_SEGMENTS = 2_000  # a path with more is a drawing
Point = tuple[float, float]


class Matrix(NamedTuple):
    a: float = 1
    b: float = 0
    c: float = 0
    d: float = 1
    e: float = 0
    f: float = 0

    def point(self, x: float, y: float) -> Point:
        return self.a * x + self.c * y + self.e, self.b * x + self.d * y + self.f

    def box(self, box: tuple[float, float, float, float]) -> Box:
        left, top, right, bottom = box
        return bounding([self.point(x, y) for x in (left, right) for y in (top, bottom)])

    def then(self, outer: "Matrix") -> "Matrix":
        a, b, c, d, _, _ = outer
        return Matrix(
            self.a * a + self.b * c, self.a * b + self.b * d, self.c * a + self.d * c, self.c * b + self.d * d,
            *outer.point(self.e, self.f),
        )  # fmt: skip


# From a PDF's own space, where y grows upwards, to that of text which runs at each quarter turn.
UPRIGHT = (Matrix(1, 0, 0, -1), Matrix(0, 1, 1, 0), Matrix(-1, 0, 0, 1), Matrix(0, -1, -1, 0))


def bounding(points: list[Point]) -> Box:
    xs, ys = zip(*points, strict=True)
    return Box(min(xs), min(ys), max(xs), max(ys))


class Fill(NamedTuple):
    order: int
    box: Box
    shade: float | None  # from 0 for black to 255; None for a picture
    is_solid: bool  # an opaque rectangle


class Stroke(NamedTuple):
    box: Box
    shade: float
    is_slanted: bool = False


@dataclass(eq=False, slots=True)
class Text:
    handle: Any
    order: int
    box: Box
    size: float
    angle: float  # in quarter turns
    font: str
    bold: bool
    is_embedded: bool
    shade: float
    is_inked: bool  # else it is drawn with nothing, as an OCR layer is
    may_be_masked: bool  # by a clip, a layer that is switched off, or the group that it is in


@dataclass
class Drawing:
    """All in the PDF's own space, so a box's `top` is its lower edge."""

    texts: dict[int, Text] = field(default_factory=dict)  # by address
    fills: list[Fill] = field(default_factory=list)
    strokes: list[Stroke] = field(default_factory=list)
    squares: list[Box] = field(default_factory=list)  # shapes of the size of a check box, which may be round
    curves: int = 0  # shapes that may be letters turned into outlines

    @property
    def pictures(self) -> list[Box]:
        return [fill.box for fill in self.fills if fill.shade is None]


def address(handle: Any) -> int:
    return ctypes.addressof(handle.contents) if handle else 0


def drawing_of(page: Any) -> Drawing:
    drawing, fonts, clips = Drawing(), dict[int, tuple[str, bool, bool]](), dict[int, Box]()
    handles = [raw.FPDFPage_GetObject(page, n) for n in range(raw.FPDFPage_CountObjects(page))]
    for order, (handle, kind, outer) in enumerate(_flattened(handles, None)):
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            drawing.texts[address(handle)] = _text(handle, order, outer, fonts, clips)
        elif kind == raw.FPDF_PAGEOBJ_PATH:
            _add_path(drawing, handle, order, outer)
        elif kind == raw.FPDF_PAGEOBJ_IMAGE:
            box = _bounds(handle, outer)
            if min(box.width, box.height) <= THIN:  # some printer drivers draw lines so
                drawing.strokes.append(Stroke(box, 0))
            else:
                drawing.fills.append(Fill(order, box, None, False))
    return drawing


def _flattened(handles: list[Any], outer: Matrix | None) -> Iterator[tuple[Any, int, Matrix | None]]:
    """Each object in the order that it is painted, with the matrix of the groups that it is in."""
    for handle in handles:
        kind = raw.FPDFPageObj_GetType(handle)
        if kind == raw.FPDF_PAGEOBJ_FORM:
            inner = [raw.FPDFFormObj_GetObject(handle, n) for n in range(raw.FPDFFormObj_CountObjects(handle))]
            yield from _flattened(inner, _matrix(handle, outer))
        else:
            yield handle, kind, outer


def _matrix(handle: Any, outer: Matrix | None) -> Matrix:
    raw.FPDFPageObj_GetMatrix(handle, own := raw.FS_MATRIX())
    matrix = Matrix(own.a, own.b, own.c, own.d, own.e, own.f)
    return matrix.then(outer) if outer else matrix


def _bounds(handle: Any, outer: Matrix | None) -> Box:
    a, b, c, d = ctypes.c_float(), ctypes.c_float(), ctypes.c_float(), ctypes.c_float()
    raw.FPDFPageObj_GetBounds(handle, a, b, c, d)
    box = Box(a.value, b.value, c.value, d.value)
    return outer.box(box) if outer else box


def _paint(getter: Any, handle: Any) -> tuple[float, int]:
    """How light it looks on white paper, and its opacity."""
    red, green, blue, alpha = ctypes.c_uint(), ctypes.c_uint(), ctypes.c_uint(), ctypes.c_uint(255)
    getter(handle, red, green, blue, alpha)
    darkness = 255 - 0.3 * red.value - 0.59 * green.value - 0.11 * blue.value
    return 255 - darkness * alpha.value / 255, alpha.value


def _text(
    handle: Any, order: int, outer: Matrix | None, fonts: dict[int, tuple[str, bool, bool]], clips: dict[int, Box]
) -> Text:
    matrix, box, font = _matrix(handle, outer), _bounds(handle, outer), raw.FPDFTextObj_GetFont(handle)
    if address(font) not in fonts:
        raw.FPDFFont_GetBaseFontName(font, buffer := ctypes.create_string_buffer(256), len(buffer))
        name = buffer.value.decode("latin-1").rpartition("+")[2].lower()
        fonts[address(font)] = (
            name,
            bool(re.search("bold|black|heavy|cmbx|-medi", name)),
            raw.FPDFFont_GetIsEmbedded(font) == 1,
        )
    name, bold, is_embedded = fonts[address(font)]
    raw.FPDFTextObj_GetFontSize(handle, size := ctypes.c_float())
    mode = raw.FPDFTextObj_GetTextRenderMode(handle)
    is_outline = mode == raw.FPDF_TEXTRENDERMODE_STROKE
    shade, alpha = _paint(raw.FPDFPageObj_GetStrokeColor if is_outline else raw.FPDFPageObj_GetFillColor, handle)
    scale = abs(matrix.a * matrix.d - matrix.b * matrix.c) / (math.hypot(matrix.a, matrix.b) or 1)
    return Text(
        handle,
        order,
        box,
        abs(size.value) * scale,
        math.atan2(matrix.b * size.value, matrix.a * size.value) / (math.pi / 2) % 4,
        name,
        bold or mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE,
        is_embedded,
        shade,
        alpha > 0 and mode != raw.FPDF_TEXTRENDERMODE_INVISIBLE,
        outer is not None or _is_clipped(handle, box, clips) or _is_in_layer(handle),
    )


def _is_clipped(handle: Any, box: Box, known: dict[int, Box]) -> bool:
    clip = raw.FPDFPageObj_GetClipPath(handle)
    for path in range(raw.FPDFClipPath_CountPaths(clip)):
        key = address(raw.FPDFClipPath_GetPathSegment(clip, path, 0))
        if key not in known:
            count = min(raw.FPDFClipPath_CountPathSegments(clip, path), MAX_SEGMENTS)
            known[key] = bounding(
                [_point(raw.FPDFClipPath_GetPathSegment(clip, path, n)) for n in range(count)] or [(0, 0)]
            )
        window = known[key].grown(2)
        if not (window.holds(box.left, box.top) and window.holds(box.right, box.bottom)):
            return True
    return False


def _is_in_layer(handle: Any) -> bool:
    for n in range(raw.FPDFPageObj_CountMarks(handle)):
        name, length = (ctypes.c_ushort * 4)(), ctypes.c_ulong()
        raw.FPDFPageObjMark_GetName(raw.FPDFPageObj_GetMark(handle, n), name, ctypes.sizeof(name), length)
        if bytes(name).decode("utf-16-le", "ignore").rstrip("\0") == "OC":
            return True
    return False


def _point(segment: Any) -> Point:
    raw.FPDFPathSegment_GetPoint(segment, x := ctypes.c_float(), y := ctypes.c_float())
    return x.value, y.value


def _add_path(drawing: Drawing, handle: Any, order: int, outer: Matrix | None) -> None:
    raw.FPDFPath_GetDrawMode(handle, is_filled := ctypes.c_int(), is_stroked := ctypes.c_int())
    count = raw.FPDFPath_CountSegments(handle)
    shapes = _shapes(handle, count, _matrix(handle, outer)) if count <= MAX_SEGMENTS else []
    outlines = (bounding([point for point, _ in shape]) for shape in shapes[:2] if len(shape) > 3)
    drawing.squares += [it for it in outlines if 6 < it.width < 18 and abs(it.width - it.height) < 1]
    if is_filled.value:
        shade, _ = _paint(raw.FPDFPageObj_GetFillColor, handle)
        boxes = [bounding([point for point, _ in shape]) for shape in shapes]
        drawing.curves += sum(len(shape) > 8 for shape in shapes) if shapes else count // 20
        drawing.strokes += [
            Stroke(box, shade) for box in boxes if min(box.width, box.height) <= THIN < max(box.width, box.height)
        ]
        if thick := [box for box in boxes if min(box.width, box.height) > THIN]:
            is_solid = count <= 6 and not raw.FPDFPageObj_HasTransparency(handle)
            drawing.fills.append(Fill(order, around(thick), shade, is_solid))
    if is_stroked.value:
        shade, _ = _paint(raw.FPDFPageObj_GetStrokeColor, handle)
        raw.FPDFPageObj_GetStrokeWidth(handle, thickness := ctypes.c_float())
        matrix = _matrix(handle, outer)
        if thickness.value * math.hypot(matrix.a, matrix.b) > 2 * THIN:  # a marker pen
            drawing.fills.append(Fill(order, _bounds(handle, outer), shade, False))
            return
        for shape in shapes:
            for (start, _), (end, is_straight) in pairwise(shape):
                box = bounding([start, end])
                is_slanted = min(box.width, box.height) > 1
                if is_straight and max(box.width, box.height) > THIN and (len(shape) == 2 or not is_slanted):
                    drawing.strokes.append(Stroke(box, shade, is_slanted))


def _shapes(handle: Any, count: int, matrix: Matrix) -> list[list[tuple[Point, bool]]]:
    """The points of each part of a path, and whether a straight line leads to each."""
    shapes: list[list[tuple[Point, bool]]] = []
    for n in range(count):
        segment = raw.FPDFPath_GetPathSegment(handle, n)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_MOVETO or not shapes:
            shapes.append([])
        shapes[-1].append((matrix.point(*_point(segment)), kind == raw.FPDF_SEGMENT_LINETO))
    return shapes
