"""Runs Tesseract on lines of print."""

import subprocess
from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import cv2
import numpy as np

from connectors.documents.reading.ocr.cleaning import Pixels
from connectors.documents.source import Tesseract
from connectors.outcomes import Outcome, SourceError

MARGIN = 24  # pixels around each line
TALLEST = 12_000  # pixels of lines in one run
SECONDS = 300  # for one run, which usually takes two


class Guess(NamedTuple):
    text: str
    left: int
    right: int
    confidence: float  # out of 100


def read_lines(lines: Sequence[Pixels], language: str, tesseract: Tesseract) -> list[list[Guess]]:
    """The words of each. Left to find the lines of a page for itself, Tesseract silently skips cells of tables."""
    tops = list(accumulate((line.shape[0] + MARGIN for line in lines), initial=MARGIN))
    if tops[-1] > TALLEST and len(lines) > 1:
        half = len(lines) // 2
        return read_lines(lines[:half], language, tesseract) + read_lines(lines[half:], language, tesseract)
    found: list[list[Guess]] = [[] for _ in lines]
    if not lines:
        return found
    stack = np.full((tops[-1], max(line.shape[1] for line in lines) + 2 * MARGIN), 255, np.uint8)
    for top, line in zip(tops, lines, strict=False):
        stack[top : top + line.shape[0], MARGIN : MARGIN + line.shape[1]] = line
    at = 0
    for row in _run(stack, language, tesseract).splitlines()[1:]:
        level, *_, left, top, width, height, confidence, text = row.split("\t")
        if level == "4":  # a line; its words follow
            at = bisect(tops, int(top) + int(height) / 2 + MARGIN / 2, 1, len(lines)) - 1
        elif text.strip():
            found[at].append(
                Guess(text.strip(), int(left) - MARGIN, int(left) + int(width) - MARGIN, float(confidence))
            )
    return found


def _run(picture: Pixels, language: str, tesseract: Tesseract) -> str:
    options = [
        "-l",
        language,
        "--psm",
        "6",
        "--dpi",
        "300",
        "-c",
        "tessedit_create_tsv=1",
        "-c",
        "tessedit_do_invert=0",
    ]
    try:
        return _output(picture, tesseract, options)
    except (OSError, subprocess.SubprocessError) as error:
        raise SourceError(Outcome.UNAVAILABLE, f"Tesseract could not read it ({type(error).__name__})") from None


def _output(picture: Pixels, tesseract: Tesseract, options: list[str]) -> str:
    return subprocess.run(
        [tesseract.program, "stdin", "stdout", "--tessdata-dir", tesseract.languages, *options],
        input=cv2.imencode(".png", picture, [cv2.IMWRITE_PNG_COMPRESSION, 1])[1].tobytes(),
        capture_output=True,
        check=True,
        timeout=SECONDS,
        env={"OMP_THREAD_LIMIT": "1"},  # more threads are slower on a busy machine
    ).stdout.decode(errors="replace")
