"""Tells a picture of text from a logo or a photograph, quickly and without OCR."""

from itertools import groupby

from PIL import Image, ImageChops, ImageFilter

SIDE = 1_400  # pixels
STRIPS = 8  # narrow enough for a tilted line to stay level in each
STROKES, STROKES_ON_A_PAGE = 45, 15  # a letter has one or two


def shows_print(picture: Image.Image, is_page: bool = False) -> bool:
    """Print is rows of fine strokes on a calm ground. A page is more likely to be print than a loose picture is."""
    grey = picture.convert("L")
    grey.thumbnail((SIDE, SIDE), Image.Resampling.BOX)
    detail = ImageChops.difference(grey, grey.filter(ImageFilter.BoxBlur(6)))
    if sum(detail.histogram()[:16]) < 0.45 * grey.width * grey.height:
        return False
    ground = grey.filter(ImageFilter.BoxBlur(6))
    inks = ImageChops.subtract(ground, grey), ImageChops.subtract(grey, ground)
    is_dark_ground = sum(grey.histogram()[:90]) > 0.6 * grey.width * grey.height
    ink = inks[is_dark_ground].point(lambda shade: 255 * (shade > 22))
    enough = STROKES_ON_A_PAGE if is_page else STROKES
    return _strokes(ink) >= enough or _strokes(ink.transpose(Image.Transpose.TRANSPOSE)) >= enough


def _strokes(ink: Image.Image) -> float:
    """How many a level line would cross, through the middle of each row of print."""
    edges = ImageChops.difference(ink, ImageChops.offset(ink, 1, 0))
    shares = edges.resize((STRIPS, ink.height), Image.Resampling.BOX).tobytes()
    total = 0.0
    for strip in range(STRIPS):
        counts = [share / 255 * ink.width / STRIPS / 2 for share in shares[strip::STRIPS]]
        rules = sorted(counts)[len(counts) // 10]  # the upright rules of a table cross every row
        floor = rules + 1.4
        for is_inked, group in groupby(counts, lambda count, floor=floor: count > floor):  # type: ignore[misc]
            band = list(group)
            if is_inked and 4 <= len(band) <= 70 and max(band) >= 2.5 + 2 * rules:
                total += max(band)
    return total
