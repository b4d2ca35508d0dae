"""Creates Trello cards and comments, and finds them again by their marker."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field
from requests import Response

from config.sources import TrelloSettings
from connectors.deadline import Deadline
from connectors.outcomes import Outcome, SourceError
from connectors.projects.model import WorkItem
from connectors.projects.statuses import is_open
from connectors.projects.writing import Sought, Write, Written
from connectors.sources.http import shaped
from connectors.sources.single_write import write_once
from connectors.sources.trello.board import board_entries
from connectors.sources.trello.site import PAGE_SIZE, TrelloBoards, refusal_of
from connectors.text import fold

CLOCKS_DIFFER = timedelta(hours=1)  # ours and Trello's, at the very most
_SIGNS = re.compile(r"[\\`*_~\[\]<>#|&]|(?<!\S)[-+=]|(?<=\d)[.)](?= )|:(?=\w+:)")
_MENTION = re.compile(r"(?<![^\W_])@(?=\w)")
Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9]+$")]


class _NewCard(BaseModel):
    key: Id = Field(alias="shortLink")
    url: str


class _Comment(BaseModel):
    id: Id
    data: dict[str, Any] = {}


class TrelloWriter:
    def __init__(self, settings: TrelloSettings, boards: TrelloBoards, zone: ZoneInfo) -> None:
        self._settings, self._boards, self._zone = settings, boards, zone

    def open_items(self, project: str, phrases: Sequence[str], deadline: Deadline) -> list[WorkItem]:
        return [it for it in self._cards(project, deadline) if is_open(it.category)]

    def item(self, key: str, deadline: Deadline) -> tuple[WorkItem, str] | None:
        boards = self._settings.writes.boards if self._settings.writes else []
        return next(((it, id) for id in boards for it in self._cards(id, deadline) if it.key == key), None)

    def prepare(self, write: Write, deadline: Deadline) -> Callable[[], Written]:
        board = self._boards.board(self._boards.session(deadline), write.project)
        address, body = self._settings.api_url.rstrip("/"), as_markdown(write.body)
        post = self._boards.session(deadline, once=True).post
        if write.issue:
            if not (card := next((it for it in board.cards if it.key == write.issue), None)):
                raise SourceError(Outcome.NOT_FOUND, "the card is no longer on the board")
            comment = partial(post, f"{address}/cards/{write.issue}/actions/comments", json={"text": body})
            return lambda: Written(card.key, f"{card.url}#comment-{write_once(comment, _refusal, _Comment).id}")
        lists = [it for it in board.lists if not it.closed and fold(write.filed_as) in ("", fold(it.name))]
        if not lists:
            raise SourceError(Outcome.INVALID_REQUEST, "the board has no such open list; check `writes.list_name`")
        create = partial(post, f"{address}/cards", json={"idList": lists[0].id, "name": write.title, "desc": body})
        return lambda: Written(**write_once(create, _refusal, _NewCard).model_dump())

    def seek(self, write: Write, since: datetime, deadline: Deadline) -> Sought:
        session = self._boards.session(deadline)
        cards = self._boards.board(session, write.project).cards

        def lately(path: str, kinds: str) -> list[_Comment]:
            options = {"filter": kinds, "since": (since - CLOCKS_DIFFER).isoformat(), "limit": PAGE_SIZE}
            return shaped(list[_Comment], self._boards.get(session, f"{path}/actions", **options))

        if write.issue:
            comments = lately(f"cards/{write.issue}", "commentCard")
            url = next((it.url for it in cards if it.key == write.issue), "")
            marked = [it for it in comments if write.marker in str(it.data.get("text"))]
            found = Written(write.issue, url and f"{url}#comment-{marked[-1].id}") if marked else None
            return Sought(found, not found and len(comments) < PAGE_SIZE)
        if card := min((it for it in cards if write.marker in it.desc), key=lambda it: it.id, default=None):
            return Sought(Written(card.key, card.url))
        # It may have been written, and then have lost its description or have been moved away by a rule.
        may_be_it = any(it.name == write.title for it in cards)
        return Sought(is_absent=not (may_be_it or lately(f"boards/{write.project}", "moveCardFromBoard,deleteCard")))

    def _cards(self, id: str, deadline: Deadline) -> list[WorkItem]:
        board = self._boards.board(self._boards.session(deadline), id)
        entries = board_entries(board, id, datetime.now(UTC), self._zone, self._settings.done_lists)
        return [it.item for it in entries if it.item.type == "Card"]


def as_markdown(text: str) -> str:
    """No escape stops a mention, so an invisible joiner parts the sign from the name."""
    return _MENTION.sub("@\u2060", _SIGNS.sub(r"\\\g<0>", text))


def _refusal(response: Response) -> SourceError:
    error = refusal_of(response)
    if error.outcome is Outcome.PERMISSION_DENIED:
        return SourceError(error.outcome, "the token needs the write scope, and its account must be on the board")
    return error
