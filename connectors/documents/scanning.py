"""Turns at OCR for one source's scans. It takes seconds a page, so a question gives it only a part of its time."""

import hashlib
import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from connectors.deadline import Deadline
from connectors.documents.source import Entry, OcrTurn, Tesseract
from connectors.processes.isolation import HEAVY_BYTES, Allowance

SHARE = 1 / 3  # of the time that a question has left
LANGUAGES = {"eng", "chi_tra"}

_found: dict[str, Tesseract] = {}  # by program. Only successes, so that a server notices an installation


def installed_tesseract() -> Tesseract | None:
    program = shutil.which("tesseract")
    if not program or not find_spec("cv2"):
        return None
    if program not in _found:
        environment = {name: os.environ[name] for name in ("TESSDATA_PREFIX", "SYSTEMROOT") if name in os.environ}
        try:
            listing = subprocess.run(
                [program, "--list-langs"], capture_output=True, text=True, timeout=20, env=environment
            )
        except (OSError, subprocess.TimeoutExpired):
            return None
        if (folder := re.search('"(.+)"', listing.stdout)) and LANGUAGES.issubset(listing.stdout.split()):
            _found[program] = Tesseract(program, folder[1])
    return _found.get(program)


def awaiting_ocr(entry: Entry) -> Entry:
    """What the rest of a document is stored as, until OCR has read its scans."""
    return replace(entry, version=f"{entry.version}, awaiting OCR")


def allowance_for(data: bytes, turn: OcrTurn) -> Allowance:
    """A heavy one, so that the reader is ended afterwards and no other file inherits its memory."""
    return Allowance(max(Allowance.for_file(data).weight, 2 * HEAVY_BYTES), turn.deadline.remaining)


class KeptPages:
    """The pages read so far of documents that OCR has not finished."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def turn(self, entry: Entry, tesseract: Tesseract, deadline: Deadline) -> OcrTurn:
        return OcrTurn(tesseract, self._folder / _name(entry), deadline)

    def keep_only(self, entries: Iterable[Entry]) -> None:
        if self._folder.is_dir():
            for name in {it.name for it in self._folder.iterdir()} - set(map(_name, entries)):
                shutil.rmtree(self._folder / name, ignore_errors=True)


def _name(entry: Entry) -> str:
    return hashlib.sha256(ascii((entry.location, entry.version)).encode()).hexdigest()[:32]
