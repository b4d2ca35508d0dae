"""Live Trello boards."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from config.sources import TrelloSettings
from connectors.deadline import Deadline
from connectors.outcomes import Gap, Outcome, SourceError
from connectors.projects.source import Entry
from connectors.text import fold

if TYPE_CHECKING:
    from requests import Response, Session

    from connectors.sources.trello.board import Board

PAGE_SIZE = 1_000
MAX_CARDS = 20_000  # of one board, archived ones included
BOARD_FIELDS = "name,desc,closed,shortLink,url,dateLastActivity"
CARD_FIELDS = f"{BOARD_FIELDS},idList,idMembers,labels,start,due,dueComplete,isTemplate"
ON_CARDS = {"checklists": "all", "customFieldItems": "true"}
# After one of these, asking for the next board would only fail again.
SOURCE_WIDE = (Outcome.AUTH_FAILED, Outcome.RATE_LIMITED, Outcome.TIMEOUT)


class TrelloBoards:
    def __init__(self, settings: TrelloSettings, zone: ZoneInfo, cache: Path) -> None:
        self._settings, self._zone, self._cache = settings, zone, cache

    def entries(self, deadline: Deadline) -> tuple[list[Entry], list[Gap]]:
        from connectors.projects.live_cache import Kept, recall
        from connectors.sources.trello.board import Board, board_entries

        session, done = self.session(deadline), self._settings.done_lists
        entries, failures, lists = [], [], set()
        for id in dict.fromkeys(self._settings.boards):
            try:
                fetch = partial(self.board, session, id)
                board, began = recall(self._cache, self._settings, id, Kept[Board], fetch, deadline)
                found = board_entries(board, board.url or id, began, self._zone, done)
            except SourceError as error:
                detail = f"board {id}: {error.detail}"
                failures.append(SourceError(error.outcome, detail, may_be_hidden=error.may_be_hidden))
                if error.outcome in SOURCE_WIDE:
                    break
            else:
                entries += [replace(it, location=it.item.url or it.location) for it in found]
                lists |= {fold(it.name) for it in board.lists}
        if not failures and (unknown := [name for name in done or () if fold(name.strip()) not in lists]):
            # Its finished cards would all count as open.
            raise SourceError(Outcome.INVALID_REQUEST, f"no board has a list called {unknown[0]}; check `done_lists`")
        if failures and not entries:
            raise min(failures, key=lambda it: it.outcome is Outcome.NOT_FOUND)
        return entries, [failure.gap("") for failure in failures]

    def check(self, deadline: Deadline) -> str:
        self.get(
            self.session(deadline), f"boards/{self._settings.boards[0]}", fields="name"
        )  # whatever the cache holds
        entries, gaps = self.entries(deadline)
        for gap in gaps:
            raise SourceError(gap.outcome, gap.detail, may_be_hidden=gap.may_be_hidden)
        boards, cards = (sum(it.item.type == kind for it in entries) for kind in ("Board", "Card"))
        return f"Trello, boards: {boards:,}, cards: {cards:,}"

    def session(self, deadline: Deadline, *, once: bool = False) -> "Session":
        from requests import PreparedRequest, Session

        from connectors.sources.http import govern

        def sign(request: PreparedRequest) -> PreparedRequest:
            key, token = self._settings.key.get_secret_value(), self._settings.token.get_secret_value()
            request.headers["Authorization"] = f'OAuth oauth_consumer_key="{key}", oauth_token="{token}"'
            return request

        session = govern(Session(), deadline, once=once)
        session.auth = sign
        return session

    def board(self, session: "Session", id: str) -> "Board":
        from connectors.sources.http import shaped
        from connectors.sources.trello.board import Board

        cards: dict[str, Any] = {}
        while True:
            before = {"before": min(cards)} if cards else {}  # ids begin with the time of creation
            options = {"fields": CARD_FIELDS, **ON_CARDS, "sort": "-id", "limit": PAGE_SIZE, **before}
            page = shaped(list[dict[str, Any]], self.get(session, f"boards/{id}/cards/all", **options))
            count = len(cards)
            cards |= {shaped(str, card.get("id")): card for card in page}
            if len(cards) > MAX_CARDS:
                raise SourceError(Outcome.UNAVAILABLE, f"it has more than {MAX_CARDS:,} cards; move old ones elsewhere")
            if len(page) < PAGE_SIZE:
                break
            if len(cards) == count:
                raise SourceError(Outcome.MALFORMED, "its pages of cards never end")
        # Lists come last, so that a card moved to a new list meanwhile still has one.
        nested = {"lists": "all", "members": "all", "member_fields": "fullName,username", "customFields": "true"}
        board = shaped(dict[str, Any], self.get(session, f"boards/{id}", fields=BOARD_FIELDS, **nested))
        return shaped(Board, board | {"cards": list(cards.values())})

    def get(self, session: "Session", path: str, **params: Any) -> Any:
        from connectors.sources.http import read_json

        response = session.get(f"{self._settings.api_url.rstrip('/')}/{path}", params=params)
        if not response.ok:
            raise refusal_of(response)
        return read_json(response)


def refusal_of(response: "Response") -> SourceError:
    """Trello answers 401 both to a bad token and to a good one that may not see the board."""
    status, said = response.status_code, response.text[:200].lower()
    if status == 401 and "unauthorized" not in said:
        return SourceError(Outcome.AUTH_FAILED, "check `key` and `token`, and make a new token if this one has expired")
    if status == 403 and said.lstrip().startswith("<"):
        return SourceError(Outcome.UNAVAILABLE, "a proxy or firewall refused the request with HTTP 403")
    if status == 403 and "too_many" in said:
        return SourceError(Outcome.UNAVAILABLE, "it has too many cards for Trello to send; move old ones elsewhere")
    if status in (401, 403):
        return SourceError(Outcome.PERMISSION_DENIED, "add the token's account to the board")
    if status == 404 or "invalid id" in said:
        return SourceError(Outcome.NOT_FOUND, "there is no such board; check `boards`")
    return SourceError(Outcome.INVALID_REQUEST, f"HTTP {status}")
