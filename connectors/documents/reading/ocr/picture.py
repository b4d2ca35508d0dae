"""Reads a picture file. One with no print in it, such as a logo or a photograph, gives nothing and is no gap."""

import io
import warnings
from dataclasses import replace
from functools import partial

from PIL import Image, ImageOps

from connectors.deadline import Deadline
from connectors.documents import limits
from connectors.documents.reading.blocks import Content
from connectors.documents.reading.layout.pages import content_of
from connectors.documents.reading.layout.sheet import Sheet
from connectors.documents.reading.ocr.scans import Scans
from connectors.documents.source import OcrTurn
from connectors.outcomes import Outcome, SourceError

FORMATS = ("PNG", "JPEG", "TIFF", "WEBP", "BMP")  # Pillow would run Ghostscript for some others
TOO_LARGE = f"it has more than {limits.MAX_PIXELS // 10**6} million pixels, which is the limit"


def read(data: bytes, encoding: str | None, deadline: Deadline, ocr: OcrTurn | None = None) -> Content:
    scans, sheets = Scans(ocr), []
    with _opened(data) as picture:
        count = getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1  # a fax has pages
        limits.check_pages(count)
        for n in range(count):
            deadline.check()
            page = n + 1 if count > 1 else None
            sheets.append(
                scans.read(page, 0, partial(_frame, picture, n), is_whole=True, is_bare=count > 1) or Sheet(page)
            )
    return replace(content_of(sheets, deadline), unread=scans.unread(sheets), awaits_ocr=scans.are_waiting)


def _opened(data: bytes) -> Image.Image:
    try:
        with warnings.catch_warnings(action="ignore"):
            return Image.open(io.BytesIO(data), formats=FORMATS)
    except Image.DecompressionBombError:
        raise SourceError(Outcome.MALFORMED, TOO_LARGE) from None


def _frame(picture: Image.Image, n: int, side: int) -> Image.Image:
    """Upright and on white, and no more than about `side` pixels across."""
    picture.seek(n)
    if picture.width * picture.height > limits.MAX_PIXELS:
        raise SourceError(Outcome.MALFORMED, TOO_LARGE)
    across, down = picture.info.get("dpi", (1, 1))
    shown = ImageOps.exif_transpose(picture)
    if shown.mode.startswith("I;16"):
        shown = shown.point(lambda shade: shade / 256)
    if shown.has_transparency_data:
        shown = Image.alpha_composite(Image.new("RGBA", shown.size, "white"), shown.convert("RGBA"))
    shown = shown.convert("L")
    if down and 1.5 < across / down < 2.5:  # a fax's dots are twice as tall as they are wide
        shown = shown.resize((shown.width, round(shown.height * across / down)))
    shrink = int((shown.width * shown.height) ** 0.5 // side)
    return shown.reduce(shrink) if shrink > 1 else shown
