"""Reads one Jira or Trello export, in a reader's process."""

from dataclasses import replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from config.sources import ReadingSettings
from connectors.projects.source import Entry
from connectors.sources.files.decoding import SETTLE, decode
from connectors.sources.files.tracker_recognition import Form
from connectors.sources.jira.meanings import Issue


class Board(BaseModel):
    key: str
    last_activity: float
    entries: list[Entry]


class Paging(BaseModel):
    """What a saved page says of the search that it came from."""

    total: int
    promises_more: bool


class Export(BaseModel):
    doubts: list[str] = []
    issues: list[Issue] = []
    board: Board | None = None
    paging: Paging | None = None


def read_export(data: bytes, form: Form | None, location: str, settings: ReadingSettings, timezone: ZoneInfo) -> bytes:
    """An `Export` as JSON, which is how it is kept."""
    from connectors.sources.jira.exports import from_csv, from_json
    from connectors.sources.trello import board as trello

    text, guess = decode(data, settings.encoding)
    export = Export(doubts=[f"{guess}; {SETTLE}"] if guess else [])  # garbled names would make a project seem absent
    if form is Form.TRELLO:
        board = trello.read_board(text)
        entries = trello.board_entries(board, location, datetime.now(UTC), timezone)
        export.board = Board(key=board.key, last_activity=board.last_activity, entries=entries)
    else:
        if form is Form.JIRA_JSON:
            page = from_json.read_page(text)
            export.paging = Paging(total=page.total or 0, promises_more=page.promises_more)
            issues, doubts = from_json.read_issues(page, timezone)
        else:
            issues, doubts = from_csv.read_issues(text, settings, timezone)
        export.issues = [replace(issue, location=location) for issue in issues]
        export.doubts += doubts
    return export.model_dump_json(exclude_defaults=True).encode()
