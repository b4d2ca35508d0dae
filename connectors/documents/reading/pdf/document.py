"""Reads a PDF."""

import threading
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from connectors.deadline import Deadline
from connectors.documents import limits
from connectors.documents.problems import Problem
from connectors.documents.reading.blocks import Content
from connectors.documents.reading.layout.lines import lines_of
from connectors.documents.reading.layout.pages import content_of
from connectors.documents.reading.layout.sheet import Sheet, Word
from connectors.documents.reading.ocr.scans import Scans
from connectors.documents.reading.pdf.page import Page, page_of
from connectors.documents.source import OcrTurn
from connectors.outcomes import Outcome, SourceError
from connectors.sources.files.listing import check_size

_PDFIUM = threading.Lock()  # it can't be used by two threads at once


def read(data: bytes, encoding: str | None, deadline: Deadline, ocr: OcrTurn | None = None) -> Content:
    scans, sheets, characters = Scans(ocr), [], 0
    with _PDFIUM, closing(_opened(data)) as document:
        limits.check_pages(len(document))
        for number in range(1, len(document) + 1):
            deadline.check()
            with closing(document[number - 1]) as handle:
                page = page_of(handle, number)
                sheets.append(_sheet(page, scans, is_cover=len(document) > 3 and number in (1, len(document))))
            check_size(characters := characters + page.characters, limits.MAX_MARKUP_BYTES, "its text")
        beyond = _beyond_pages(document)
    content = content_of(sheets, deadline)
    unread = (*beyond, *scans.unread(sheets))
    if not (content.blocks or content.margins or unread):
        raise SourceError(Outcome.MALFORMED, "it shows no text")
    return replace(content, unread=unread, awaits_ocr=scans.are_waiting)


def _opened(data: bytes) -> Any:
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise SourceError(Outcome.MALFORMED, "it is protected by a password") from None
        raise
    document.init_forms()
    return document


def _sheet(page: Page, scans: Scans, is_cover: bool) -> Sheet:
    sheet = page.sheet
    is_bare = page.is_picture and not (sheet.words or is_cover)
    for n, area in enumerate(page.pictures):
        found = scans.read(sheet.page, n, partial(page.picture, area), is_whole=page.is_picture, is_bare=is_bare)
        if found and page.is_picture:
            found.asides = [Word(line.text, -1, -1, -1, 1) for line in lines_of(sheet.words, sheet)]  # a stamp
            return found
        if found:
            sheet.pictures.append((page.place(area), found))
    return sheet


def _beyond_pages(document: Any) -> list[Problem]:
    if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
        return [Problem("xfa_form")]
    return [Problem("attachments")] if document.count_attachments() else []
