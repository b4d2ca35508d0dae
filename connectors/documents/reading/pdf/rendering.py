"""Part of a page as a picture."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL import Image

from connectors.documents.reading.layout.sheet import Box
from connectors.documents.reading.pdf.drawing import Text

MAX_PIXELS = 10_000_000


def render(page: Any, area: Box, scale: float) -> tuple[Image.Image, float]:
    """Gives the pixels to a point too, which are fewer than asked for on a huge page. The page must not be rotated."""
    scale = min(
        scale, math.sqrt(MAX_PIXELS / max(area.width * area.height, 1)), 10_000 / max(area.width, area.height, 1)
    )
    paper = Box(*page.get_bbox())
    size = max(1, math.ceil(area.width * scale)), max(1, math.ceil(area.height * scale))
    bitmap = pdfium.PdfBitmap.new_native(*size, raw.FPDFBitmap_BGR)
    bitmap.fill_rect((255, 255, 255, 255), 0, 0, *size)
    corner = round((paper.left - area.left) * scale), round((area.bottom - paper.bottom) * scale)
    place = (bitmap, page, *corner, round(paper.width * scale), round(paper.height * scale), 0, raw.FPDF_ANNOT)
    raw.FPDF_RenderPageBitmap(*place)
    if page.formenv:
        raw.FPDF_FFLDraw(page.formenv, *place)
    picture: Image.Image = bitmap.to_pil()
    return picture, scale


@contextmanager
def switched_off(texts: set[Text]) -> Iterator[None]:
    for text in texts:
        raw.FPDFPageObj_SetIsActive(text.handle, False)
    try:
        yield
    finally:
        for text in texts:
            raw.FPDFPageObj_SetIsActive(text.handle, True)
