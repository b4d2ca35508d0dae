"""A source's Jira and Trello exports."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from config.sources import FilesSettings, ReadingSettings
from connectors.deadline import Deadline
from connectors.decoding import SETTLE, decode
from connectors.documents import limits
from connectors.files import SourceFile
from connectors.outcomes import Gap, Outcome, SourceError
from connectors.projects.recognition import Form, form_of
from connectors.projects.source import Entry
from connectors.reuse import Latest

_exports = Latest[tuple[list[Entry], list[Gap]]]()


class ExportFiles:
    def __init__(self, files: Sequence[SourceFile], settings: FilesSettings, timezone: ZoneInfo) -> None:
        self._files = tuple(files)
        self._settings = settings
        self._timezone = timezone

    def entries(self, deadline: Deadline) -> tuple[list[Entry], list[Gap]]:
        deadline.check()
        inputs = self._files, self._settings, self._timezone
        entries, gaps = _exports.get(self._settings.path, inputs, lambda: _read_all(*inputs))
        now = datetime.now(UTC)
        return [replace(entry, retrieved_at=now) for entry in entries], list(gaps)


def _read_all(
    files: tuple[SourceFile, ...], settings: ReadingSettings, timezone: ZoneInfo
) -> tuple[list[Entry], list[Gap]]:
    from connectors.projects import jira, jira_csv, jira_json
    from connectors.projects.jira_replies import Page

    now = datetime.now(UTC)
    issues: list[jira.Issue] = []
    boards: dict[str, tuple[float, list[Entry]]] = {}
    pages: dict[str, Page] = {}
    gaps = []
    # Oldest first: where overlapping exports don't say which is newer, the later file wins.
    for file in sorted(files, key=_modified):
        try:
            text, guess = decode(file.read(limits.MAX_MARKUP_BYTES), settings.encoding)
            if guess:  # garbled names would make a project seem absent
                gaps.append(Gap("", Outcome.MALFORMED, f"{guess}; {SETTLE}", file.location))
            if form_of(file) is Form.TRELLO:
                from connectors.projects import trello

                board = trello.read_board(text)
                if board.last_activity >= boards.get(board.key, (0,))[0]:
                    boards[board.key] = board.last_activity, trello.board_entries(board, file.location, now, timezone)
                continue
            if form_of(file) is Form.JIRA_JSON:
                pages[file.location] = jira_json.read_page(text)
                found, doubts = jira_json.read_issues(pages[file.location], timezone)
            else:
                found, doubts = jira_csv.read_issues(text, settings, timezone)
            issues += (replace(issue, location=file.location) for issue in found)
            gaps += [Gap("", Outcome.MALFORMED, doubt, file.location) for doubt in doubts]
        except SourceError as error:
            gaps.append(error.gap("", file.location))
    if pages and jira_json.lacks_pages(list(pages.values())):
        gaps.append(Gap("", Outcome.MALFORMED, "it is one page of a longer search; save the others too", min(pages)))
    # A card that moved between boards is in the exports of both.
    cards = {it.item.key: it for _, entries in sorted(boards.values(), key=lambda board: board[0]) for it in entries}
    return [*jira.link(issues, now), *cards.values()], gaps


def _modified(file: SourceFile) -> float:
    try:
        return file.path.stat().st_mtime
    except OSError:
        return 0  # reading it will say why
