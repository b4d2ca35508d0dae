"""From a document's bytes to its title, date and passages."""

import pkgutil
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from connectors.deadline import Deadline
from connectors.documents import limits
from connectors.documents.model import Passage, Reading
from connectors.documents.problems import Problem
from connectors.documents.reading.blocks import SENTENCE_END, Block, Content, looks_like_heading, tidy
from connectors.documents.reading.dating import EFFECTIVE_SIGNS, date_of
from connectors.documents.reading.records import record_tables
from connectors.documents.source import READERS, Entry
from connectors.outcomes import Outcome, SourceError
from connectors.sources.files.listing import check_size
from connectors.text import has_han

PASSAGE_CHARS = 900
HEADING_CHARS = 200
PRIVATE_KEY = re.compile(r"BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-")


def read_document(entry: Entry, data: bytes, deadline: Deadline) -> Reading:
    """A fault in the document is a `Problem`, which lasts as long as its version. Only a timeout raises."""
    name = PurePosixPath(entry.name)
    try:
        content = _content(name.suffix.lower(), data, entry, deadline)
    except SourceError as error:
        if error.outcome is Outcome.TIMEOUT:
            raise
        return Reading(entry.title or name.stem, None, problems=(Problem.refused(error.detail),))
    title, blocks = _take_title(_settle_headings(content.blocks), entry.title or "", content.title)
    title = (title or name.stem)[:HEADING_CHARS]
    margins = [Block(line) for line in content.margins]
    # Any other date in a footer is more likely that of the printing, or of the template.
    dated = [it for it in margins if EFFECTIVE_SIGNS.search(it.text)]
    day = date_of(entry, title, blocks + dated, content.fields)
    passages = (*_passages(blocks), *_in_margins(margins))
    if not passages and any(block.text for block in content.blocks):
        passages = (Passage(title),)
    return Reading(title, day, passages, content.unread, content.awaits_ocr, tuple(record_tables(blocks)))


def _content(suffix: str, data: bytes, entry: Entry, deadline: Deadline) -> Content:
    if suffix not in READERS:
        raise SourceError(Outcome.MALFORMED, f"its kind can't be read; these can: {', '.join(READERS)}")
    check_size(len(data), limits.MAX_BYTES)
    reader = pkgutil.resolve_name(f"{__package__}.{READERS[suffix]}")
    try:
        content: Content = reader(data, entry.encoding, deadline, *filter(None, [entry.ocr]))
    except (SourceError, ImportError, MemoryError):
        raise
    except RecursionError:
        raise SourceError(Outcome.MALFORMED, limits.TOO_DEEP) from None
    except Exception:  # parsers raise errors of every kind on a damaged file
        raise SourceError(Outcome.MALFORMED, f"it is damaged, or not a {suffix} file") from None
    if PRIVATE_KEY.search("\n".join([*(block.text for block in content.blocks), *content.margins])):
        raise SourceError(Outcome.MALFORMED, "it holds a private key, so it is not indexed")
    return content


def _settle_headings(blocks: list[Block]) -> list[Block]:
    """A guessed heading needs text below it, and a document with no real sections."""
    blocks = [block for block in blocks if block.text or block.level is not None]
    sectioned = any(block.level is not None and not block.guessed for block in blocks[1:])
    settled = []
    for n, block in enumerate(blocks):
        has_text = n + 1 < len(blocks) and blocks[n + 1].level is None
        doubted = block.guessed and n > 0 and (sectioned or not has_text)
        settled.append(block._replace(level=None) if doubted or len(block.text) > HEADING_CHARS else block)
    return settled


def _take_title(blocks: list[Block], given: str, named: str) -> tuple[str, list[Block]]:
    """The title, and the blocks without it."""
    at = next((n for n, block in enumerate(blocks[:3]) if block.level is not None and block.text), None)
    if at is not None:
        heading = blocks[at]
        others = [block.level for block in blocks[at + 1 :] if block.level is not None]
        alone = all(level > (heading.level or 0) for level in others)
        # Among equals, the first is a title only when nothing says that it opens a section.
        leads = at == 0 and (heading.guessed or heading.level == 1) and not (given or named)
        if tidy(given) == heading.text or (not given and (leads or (alone and (heading.level == 1 or not named)))):
            return heading.text, blocks[:at] + blocks[at + 1 :]
    if not (given or named) and len(blocks) > 1 and blocks[0].level is None and looks_like_heading(blocks[0].text):
        return blocks[0].text, blocks
    return tidy(given or named), blocks


def _in_margins(blocks: list[Block]) -> Iterator[Passage]:
    for passage in _passages(blocks):
        yield replace(passage, section="頁首頁尾" if has_han(passage.text) else "Header and footer")


def _passages(blocks: list[Block]) -> Iterator[Passage]:
    headings: list[Block] = []
    section, lines, size, page, ocr = "", list[str](), 0, None, False
    for n, block in enumerate(blocks):
        text = block.text
        if block.level is not None:
            headings = [*(each for each in headings if (each.level or 0) < block.level), block]
            following = blocks[n + 1].level if n + 1 < len(blocks) else 0
            if following is None or following > block.level:
                text = ""  # else nothing stands under it, and it would be lost
        for line in _pieces(text):
            if lines and (block.level is not None or block.page != page or size + len(line) > PASSAGE_CHARS):
                yield Passage("\n".join(lines), section, page, ocr)
                lines, size, ocr = [], 0, False
            if block.level is not None:
                section = " > ".join(each.text for each in headings if each.text)
            if line:
                lines.append(line)
                size, page, ocr = size + len(line) + 1, block.page, ocr or block.ocr
    if lines:
        yield Passage("\n".join(lines), section, page, ocr)


def _pieces(line: str) -> Iterator[str]:
    """A line too long for one passage is cut after a sentence, or failing that a word."""
    start = 0
    while len(line) - start > PASSAGE_CHARS:
        window = line[start : start + PASSAGE_CHARS]
        stops = [stop.end() for stop in SENTENCE_END.finditer(window) if stop.end() < len(window)]
        cut = stops[-1] if stops else max(window.rfind(" "), window.rfind("，")) + 1 or len(window)
        if piece := window[:cut].strip():
            yield piece
        start += cut
    yield line[start:].strip()
