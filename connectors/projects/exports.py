"""A source's Jira CSV and Trello JSON exports."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from config.sources import FilesSettings
from connectors.deadline import Deadline
from connectors.decoding import SETTLE, decode
from connectors.documents import limits
from connectors.files import SourceFile
from connectors.outcomes import Gap, Outcome, SourceError
from connectors.projects.jira_layout import HEADER_WITHIN, find_layout
from connectors.projects.source import Entry
from connectors.reuse import Latest

HEAD_BYTES = 256_000  # an export of all fields can have thousands of columns
HEAD_ENCODINGS = ("utf-8-sig", "utf-16", "cp950", "gb18030")
TRELLO_KEY = re.compile(
    r'"(?:idBoard|idList|idOrganization|labelNames)"\s*:|"(?:shortUrl|url)"\s*:\s*"[^"]*trello\.com/b/'
)


def is_export(file: SourceFile) -> bool:
    """Judged by how the file starts, so that a damaged export is reported and not passed over."""
    if file.suffix not in (".csv", ".tsv", ".json"):
        return False
    try:
        return _starts_as_export(file)
    except OSError:
        return file.suffix == ".json"  # an unreadable CSV is reported as a table


@lru_cache(maxsize=10_000)  # every run asks it of every file; the version is part of the key
def _starts_as_export(file: SourceFile) -> bool:
    with file.path.open("rb") as stream:
        head = stream.read(HEAD_BYTES)
    if file.suffix != ".json":
        head = b"\n".join(head.split(b"\n", HEADER_WITHIN)[:HEADER_WITHIN])
    # The head may end inside a character, and its encoding matters here only for spotting the header.
    texts = (head.decode(encoding, errors="replace") for encoding in HEAD_ENCODINGS)
    if file.suffix == ".json":
        return any(TRELLO_KEY.search(text) or ('"lists"' in text and '"cards"' in text) for text in texts)
    return any(find_layout(text) for text in texts)


_exports = Latest[tuple[list[Entry], list[Gap]]]()


class ExportFiles:
    def __init__(self, files: Sequence[SourceFile], settings: FilesSettings, timezone: ZoneInfo) -> None:
        self._files = tuple(files)
        self._settings = settings
        self._timezone = timezone

    def entries(self, deadline: Deadline) -> tuple[list[Entry], list[Gap]]:
        deadline.check()
        inputs = self._files, self._settings.encoding, self._settings.dates, self._timezone
        entries, gaps = _exports.get(self._settings.path, inputs, lambda: _read_all(*inputs))
        now = datetime.now(UTC)
        return [replace(entry, retrieved_at=now) for entry in entries], list(gaps)


def _read_all(
    files: tuple[SourceFile, ...], encoding: str | None, dates: str | None, timezone: ZoneInfo
) -> tuple[list[Entry], list[Gap]]:
    from connectors.projects import jira, jira_csv

    now = datetime.now(UTC)
    issues: list[jira.Issue] = []
    boards: dict[str, tuple[float, list[Entry]]] = {}
    gaps = []
    # Oldest first: where overlapping exports don't say which is newer, the later file wins.
    for file in sorted(files, key=_modified):
        try:
            text, guess = decode(file.read(limits.MAX_MARKUP_BYTES), encoding)
            if guess:  # garbled names would make a project seem absent
                gaps.append(Gap("", Outcome.MALFORMED, f"{guess}; {SETTLE}", file.location))
            if file.suffix == ".json":
                from connectors.projects import trello

                board = trello.read_board(text)
                if board.last_activity >= boards.get(board.key, (0,))[0]:
                    boards[board.key] = board.last_activity, trello.board_entries(board, file.location, now, timezone)
            else:
                found, doubts = jira_csv.read_issues(text, dates, timezone)
                issues += (replace(issue, location=file.location) for issue in found)
                gaps += [Gap("", Outcome.MALFORMED, doubt, file.location) for doubt in doubts]
        except SourceError as error:
            gaps.append(error.gap("", file.location))
    # A card that moved between boards is in the exports of both.
    cards = {it.item.key: it for _, entries in sorted(boards.values(), key=lambda board: board[0]) for it in entries}
    return [*jira.link(issues, now), *cards.values()], gaps


def _modified(file: SourceFile) -> float:
    try:
        return file.path.stat().st_mtime
    except OSError:
        return 0  # reading it will say why
