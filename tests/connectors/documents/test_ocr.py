"""Scans and pictures, read by the real Tesseract."""

import io
import os
import re
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from reportlab import platypus
from reportlab.lib.utils import ImageReader

from config.sources import FilesSettings
from connectors.deadline import Deadline
from connectors.documents.problems import worded
from connectors.documents.reading.ocr.recognition import checked
from connectors.documents.reading.ocr.tesseract import Guess
from connectors.documents.scanning import KeptPages, installed_tesseract
from connectors.documents.source import OcrTurn
from connectors.outcomes import Outcome
from connectors.sources.files.documents import DocumentFiles
from connectors.sources.files.listing import list_files
from tests.asktrail.web.browsers import chromium
from tests.connectors.documents.helpers import library, lines, read
from tests.connectors.documents.pdfs import (
    DEPOSIT,
    GRADES,
    PETS,
    RENT,
    as_lines,
    drawn,
    html_table,
    pdf,
    picture_of,
    printed,
    text,
    租金,
)


@pytest.fixture
def turn(tmp_path):
    if not (tesseract := installed_tesseract()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("OCR is not installed")
    return OcrTurn(tesseract, tmp_path / "pages", Deadline(600))


def saved(picture, kind="png", **options):
    picture.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def scan_of(words):
    """A page that is only a picture."""
    picture = picture_of(pdf(text(words)), 150)
    return lambda canvas: canvas.drawImage(ImageReader(picture), 0, 0, 595, 842)


def typed(words):
    return lambda canvas: canvas.drawString(60, 760, words)


def noise(size, spread):
    return Image.fromarray(np.random.default_rng(1).normal(128, spread, size[::-1]).clip(0, 255).astype("uint8"))


def worn(picture, angle=1.2):
    tilted = picture.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    return Image.blend(tilted.filter(ImageFilter.GaussianBlur(0.6)), noise(tilted.size, 30), 0.15)


def logo():
    picture = Image.new("RGBA", (600, 200))
    ImageDraw.Draw(picture).text((30, 60), "Birch & Sons", "navy", ImageFont.load_default(80))
    return picture


def photograph():
    picture = Image.linear_gradient("L").resize((900, 600))
    picture.paste(noise((300, 80), 70).resize((900, 240)), (0, 360))
    return picture


def folder_library(tmp_path, files=()):
    (folder := tmp_path / "wiki").mkdir(exist_ok=True)
    for name, data in dict(files).items():
        (folder / name).write_bytes(data)
    source = DocumentFiles(list_files(folder, tmp_path), FilesSettings(type="files", path="wiki"))
    return library(tmp_path / "index", source)


def said(reading):
    assert all(passage.ocr for passage in reading.passages)
    return [line for _, line in lines(reading)]


def test_a_worn_scan_in_both_languages_with_columns_and_a_table(turn):
    html = f"<div style='column-count: 2'><p style='margin: 0'>{RENT}<p>{DEPOSIT}</div><p>{租金}</p>"
    with chromium() as browser:
        page = printed(browser, html + html_table(GRADES, "border=1 cellspacing=0 cellpadding=6"))
    reading = read("a.jpg", saved(worn(picture_of(page, 250)), "jpeg"), ocr=turn)
    assert said(reading) == [RENT, DEPOSIT, 租金, *as_lines(GRADES)]


@pytest.mark.parametrize("angle", [90, 180])
def test_a_scan_on_its_side(turn, angle):
    assert said(read("a.png", saved(picture_of(pdf(text(RENT))).rotate(angle, expand=True)), ocr=turn)) == [RENT]


def test_a_fax_has_pages(turn):
    first, second = (picture_of(pdf(text(it))).point(lambda shade: 255 * (shade > 150), "1") for it in (RENT, PETS))
    reading = read("a.tif", saved(first, "tiff", save_all=True, append_images=[second]), ocr=turn)
    assert [(it.page, it.text) for it in reading.passages] == [(1, RENT), (2, PETS)]


def test_no_false_figure_comes_of_a_mark_a_strike_or_a_smudge(turn):
    page = pdf(text("The training budget is $640<super>1</super> a year and the rate is <strike>45</strike> 52 cents."))
    (line,) = read("a.png", saved(picture_of(page, 300)), ocr=turn).passages
    assert re.findall("[0-9]+", line.text) == ["640", "52"]
    picture = picture_of(
        drawn(typed("The monthly rent for the flat is 1,458 dollars, and it is paid in advance.")), 300
    )
    smudge = (790, 300, 900, 360)
    picture.paste(picture.crop(smudge).filter(ImageFilter.GaussianBlur(5)), smudge)
    reading = read("a.png", saved(picture), ocr=OcrTurn(turn.tesseract, turn.folder / "next", turn.deadline))
    assert "[illegible]" in reading.passages[0].text
    assert not re.search("[0-9]", reading.passages[0].text)
    assert "can't be made out" in worded(reading.problems)


@pytest.mark.parametrize(("second", "kept"), [("AB 3,5007t", "3,500"), ("3.500", "3.500"), ("ABC", "[illegible]")])
def test_a_comma_read_as_a_point_needs_the_second_reading(second, kept):
    assert checked([Guess("3.500", 0, 9, 95)], [Guess(second, 0, 9, 30)], [], 70)[0].text == kept


def test_a_picture_of_a_table_takes_its_place_on_the_page(turn):
    rows = [*GRADES, ["Partner", "30", "4,500"]]
    table = picture_of(pdf(platypus.Table(rows, colWidths=80)), 250).crop((550, 250, 1500, 620))
    data = pdf(text(RENT), platypus.Image(io.BytesIO(saved(table)), 300, 117), text(PETS))
    assert worded(read("a.pdf", data).problems) == "page 1 has a picture with text in it"
    assert said(read("a.pdf", data, ocr=turn)) == [RENT, *as_lines(rows), PETS]


@pytest.mark.parametrize("is_under", [False, True])
def test_the_layer_of_another_program_counts_as_ocr(is_under):
    def draw(canvas):
        steps = [scan_of(PETS), lambda it: it.drawString(78, 754, PETS, mode=0 if is_under else 3)]
        for step in reversed(steps) if is_under else steps:
            step(canvas)

    assert said(read("a.pdf", drawn(draw))) == [PETS]


def test_scans_are_named_without_ocr():
    stamped = drawn(lambda canvas: (scan_of(RENT)(canvas), canvas.drawString(60, 20, "Scanned by the copier")))
    assert worded(read("a.pdf", stamped).problems).startswith("it is scanned")
    mixed = read("a.pdf", drawn(typed(PETS), scan_of(RENT), scan_of(RENT), typed("Signed in May.")))
    assert worded(mixed.problems).startswith("pages 2, 3 are scanned")
    assert [(it.page, it.ocr) for it in mixed.passages] == [(1, False), (4, False)]


def test_a_title_over_a_photograph_is_no_scan():
    slide = drawn(
        lambda canvas: (canvas.drawImage(ImageReader(photograph()), 0, 0, 595, 842), typed("We won.")(canvas))
    )
    assert lines(read("a.pdf", slide)) == [("", "We won.")]


def test_installing_ocr_later_reads_what_was_a_gap(tmp_path, turn, monkeypatch):
    files = {"lease.pdf": drawn(scan_of(RENT)), "logo.png": saved(logo()), "beach.jpg": saved(photograph(), "jpeg")}
    with monkeypatch.context() as bare:
        bare.setenv("PATH", "")
        (gap,) = folder_library(tmp_path, files).search("monthly rent", 3, Deadline(120)).gaps
    assert gap.item == "wiki/lease.pdf"
    assert "pipx install --force '.[ocr]'" in gap.detail
    found = folder_library(tmp_path).search("monthly rent", 3, Deadline(300))
    assert not found.gaps
    assert [(it.text, it.ocr) for it in found.hits[0].passages] == [(RENT, True)]
    assert [it.document for it in folder_library(tmp_path).listing(Deadline(60)).hits] == ["wiki/lease.pdf"]


def test_each_question_carries_a_long_scan_further(tmp_path, turn, monkeypatch):
    begin = KeptPages.turn
    monkeypatch.setattr(KeptPages, "turn", lambda *given: begin(*given[:-1], Deadline(0)))  # time for one page
    first = folder_library(tmp_path, {"a.pdf": drawn(scan_of(RENT), scan_of(PETS))}).search("rent", 3, Deadline(300))
    assert first.hits
    assert [(gap.outcome, gap.detail[:17]) for gap in first.gaps] == [(Outcome.TIMEOUT, "page 2 is scanned")]
    second = folder_library(tmp_path).search("dog", 3, Deadline(300))
    assert second.hits and not second.gaps
    assert not list((tmp_path / "index").rglob("*.json"))


def test_a_pixel_bomb_is_refused_unopened():
    data = bytearray(saved(Image.new("1", (1, 1))))
    for side in (10_000, 100_000):
        data[16:24] = struct.pack(">II", side, side)
        data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
        assert "million pixels" in worded(read("a.png", bytes(data)).problems)
