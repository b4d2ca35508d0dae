"""Trello's REST API."""

import threading
from dataclasses import dataclass, field

from tests.fakes.server import FakeServer, Reply

KEY, TOKEN = "s3cr3t-trello-key", "s3cr3t-trello-token"


@dataclass
class Card:
    name: str
    list: str = "Doing"
    steps: dict[str, bool] = field(default_factory=dict)  # its checklist, and what is ticked
    labels: tuple[str, ...] = ()
    due: str | None = None
    closed: bool = False
    custom: dict[str, dict] = field(default_factory=dict)  # by field id: its `value`, or an option's `idValue`
    desc: str = ""
    comments: tuple[str, ...] = ()


@dataclass
class Board:
    name: str
    cards: list[Card]
    is_shared: bool = True  # with our account
    custom_fields: list[dict] = field(default_factory=list)
    actions: list[str] = field(default_factory=list)  # the types of what was done lately, such as deleteCard


class FakeTrello(FakeServer):
    def __init__(self, boards):
        """`boards` are by their short links, which have eight characters."""
        super().__init__()
        self.boards = boards
        self.may_write = True  # the token has that scope
        self._writing = threading.Lock()

    def settings(self, **others):
        login = {"type": "trello", "api_url": f"{self.url}/1", "key": KEY, "token": TOKEN}
        return login | {"boards": list(self.boards)} | others

    def answer(self, request):
        login = request.headers.get("Authorization", "")
        if f'oauth_consumer_key="{KEY}"' not in login:
            return Reply("invalid key", 401)
        if f'oauth_token="{TOKEN}"' not in login:
            return Reply("invalid token", 401)
        if request.path.startswith("/1/cards"):
            with self._writing:
                return self._on_cards(request, *request.path.split("/")[3:])
        id, _, rest = request.path.removeprefix("/1/boards/").partition("/")
        if len(id) not in (8, 24):
            return Reply("invalid id", 400)
        if id not in self.boards or rest not in ("", "cards/all", "actions"):
            return Reply("The requested resource was not found.", 404)
        board, query = self.boards[id], request.query
        if not board.is_shared:
            return Reply("unauthorized permission requested", 401)
        if rest == "actions":
            kinds = [it for it in board.actions if it in query["filter"].split(",")]
            return Reply([{"id": f"{n:024x}", "type": it, "data": {}} for n, it in enumerate(kinds)])
        if rest:
            cards = [_card(id, number, card, query) for number, card in enumerate(board.cards)]
            older = [card for card in reversed(cards) if card["id"] < query.get("before", "z")]
            return Reply(older[: min(int(query.get("limit", 1000)), 1000)])
        lists = [{"id": name, "name": name, "closed": False} for name in dict.fromkeys(it.list for it in board.cards)]
        own = {"id": id.encode().hex(), "name": board.name, "shortLink": id, "url": f"https://trello.example/b/{id}"}
        own |= {"customFields": board.custom_fields} if query.get("customFields") == "true" else {}
        members = [{"id": "m1", "fullName": "Team lead", "username": "lead"}]
        return Reply(own | {name: it for name, it in (("lists", lists), ("members", members)) if name in query})

    def _on_cards(self, request, key="", *rest):
        if request.method == "POST" and not self.may_write:
            return Reply("unauthorized card permission requested", 401)
        if not key:
            sent = request.json()
            for id, board in self.boards.items():
                if sent["idList"] in (it.list for it in board.cards):
                    board.cards.append(Card(sent["name"], sent["idList"], desc=sent["desc"]))
                    return Reply(_card(id, len(board.cards) - 1, board.cards[-1], {}))
            return Reply("invalid value for idList", 400)
        cards = {f"{id}{n}": it for id, board in self.boards.items() for n, it in enumerate(board.cards)}
        if key not in cards or (request.method, rest) not in (("GET", ("actions",)), ("POST", ("actions", "comments"))):
            return Reply("The requested resource was not found.", 404)
        if request.method == "POST":
            cards[key].comments += (request.json()["text"],)
        said = [
            {"id": f"{n:024x}", "type": "commentCard", "data": {"text": it}} for n, it in enumerate(cards[key].comments)
        ]
        return Reply(said[-1] if request.method == "POST" else said[::-1][: int(request.query.get("limit", 50))])


def _card(board, number, card, query):
    fields = {
        "name": card.name,
        "desc": card.desc,
        "closed": card.closed,
        "idList": card.list,
        "idMembers": ["m1"],
        "labels": [{"id": name, "name": name} for name in card.labels],
        "due": card.due,
        "dueComplete": False,
        "dateLastActivity": "2026-05-01T10:00:00.000Z",
        "shortLink": f"{board}{number}",
        "url": f"https://trello.example/c/{board}{number}",
    }
    steps = [{"name": name, "state": "complete" if done else "incomplete"} for name, done in card.steps.items()]
    checklists = {"checklists": [{"name": "Steps", "checkItems": steps}]} if query.get("checklists") == "all" else {}
    values = [{"id": "v", "idCustomField": id, "value": None} | value for id, value in card.custom.items()]
    custom = {"customFieldItems": values} if query.get("customFieldItems") == "true" else {}
    wanted = query["fields"].split(",") if "fields" in query else fields
    return {"id": f"{number:024x}"} | {name: it for name, it in fields.items() if name in wanted} | checklists | custom
