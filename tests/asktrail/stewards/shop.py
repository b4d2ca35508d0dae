"""A shop's orders, with a steward, a clerk who sees one market, and a way to have a model's answer verified."""

import random
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, timedelta

import yaml

from asktrail.memory.managing import Memories
from asktrail.request import Request
from asktrail.stewards.steward import Steward
from asktrail.stewards.verifying import verify
from asktrail.workspace import Workspace
from config.access import identify
from config.loading import load_settings
from tests.agent.replies import answer
from tests.fakes.model import FakeModel
from tests.workspaces import TODAY, _sandbox, as_csv, write

STEWARD, ANN, CLERK, BOSS = (f"{name}@example.com" for name in ("steward", "ann", "clerk", "boss"))
HEADER = ("order_id", "placed", "market", "depot", "channel", "status", "seller", "amount")
_chance = random.Random(3)
ORDERS = [
    dict(zip(HEADER, row, strict=True))
    for n in range(400)
    for market in [_chance.choice([("Macau", "Taipa"), ("Taiwan", "Keelung"), ("Japan", "Kobe")])]
    for row in [(
        f"A{n}", date(2025, 1, 1) + timedelta(_chance.randrange(500)), *market, _chance.choice(["Web", "Kiosk"]),
        _chance.choice(["Paid", "Paid", "Returned"]), _chance.choice(["April", "Oscar"]), _chance.randrange(5, 300),
    )]
]  # fmt: skip
SETTINGS = {
    "stewards": [STEWARD],
    "sources": {
        "till": {"type": "files", "path": "till"},
        "notes": {"type": "files", "path": "notes"},
        "payroll": {"type": "files", "path": "payroll", "readers": [BOSS]},
    },
    "metrics": {"revenue": {"table": "orders", "sql": "sum(amount)", "synonyms": ["turnover", "營收"]}},
    "glossary": {"Macau": ["澳門"], "Taiwan": ["台灣"], "market": ["市場"]},
}


def total(month=None, year=2026, **held):
    rows = [it for it in ORDERS if all(it[name] == value for name, value in held.items())]
    return sum(it["amount"] for it in rows if month is None or (it["placed"].year, it["placed"].month) == (year, month))


def stock(folder, header=HEADER, orders=ORDERS, **settings):
    files = {
        "till/orders.csv": as_csv([header, *(it.values() for it in orders)]),
        "notes/terms.md": "# Terms\n\nRCS stands for Reading Club Scheme.\n",
        "payroll/wages.csv": "team,wage\nNight shift,73519\n",
        "asktrail.yaml": yaml.safe_dump(SETTINGS | settings, sort_keys=False),
    }
    return write(folder, files)


@dataclass
class Shop:
    workspace: Workspace
    model: FakeModel

    def restock(self, **changes):
        model = {"name": "scripted", "base_url": f"{self.model.url}/v1"}
        self.workspace.settings = load_settings(stock(self.workspace.folder, model=model, **changes))

    def steward(self, email=STEWARD):
        return Steward(self.memories(email))

    def memories(self, email):
        return Memories(self.workspace, identify(self.workspace.settings, email), today=TODAY)

    def ask(self, question, asker=ANN, today=TODAY, use_model=False, **options):
        return self.workspace.ask(Request(question, "cli", asker, today=today, use_model=use_model, **options))

    def ask_model(self, question, *calls, **options):
        """The model makes those calls, and shows the last one's result."""
        self.model.script += [*calls, answer(len(calls))]
        return self.ask(question, use_model=True, **options)

    def verified(self, question, *calls):
        given = self.ask_model(question, *calls) if calls else self.ask(question)
        return verify(self.steward(), given.run_id)


@contextmanager
def shop_in(folder):
    with FakeModel() as model:
        shop = Shop(Workspace(stock(folder)), model)
        shop.workspace.sandbox = _sandbox()
        shop.restock()
        yield shop
        shop.workspace.database.dispose()


def is_verified(given):
    is_recorded = any(it.kind == "verified" for it in given.as_record().memories)
    assert is_recorded == any(it in given.text for it in ("Verified:", "已驗證："))
    return is_recorded


def figures(given):
    return [it.value for it in given.facts]
