"""A library whose tracker may be written to, with people who propose and approve."""

import uuid
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta

from asktrail.actions.attending import attend
from asktrail.actions.deciding import Decider
from asktrail.request import Request
from asktrail.workspace import Workspace
from audit.state.actions import ActionStore, Person
from config.loading import load_settings
from tests.asktrail.review.sites import ANN, BOB, BOSS, PEOPLE
from tests.fakes.jira import FakeJira, Issue
from tests.fakes.trello import Board, Card, FakeTrello
from tests.workspaces import TODAY, _sandbox, library, write

LEAD = "lead@example.com"
BOARD = "AbCd1234"
NOBODY_ON_IT = "Which branch has the worst borrowing, and is an improvement project under way?"
TRACKERS = ["cloud", "data center", "trello"]
__all__ = ["ANN", "BOB", "BOSS"]


def tracker_of(kind):
    if kind == "trello":
        return FakeTrello({BOARD: Board("Library", [Card("Order the lamps", "To Do")])})
    return FakeJira([Issue("LIB-1", "Order the lamps"), Issue("HR-1", "Hire a porter")], cloud=kind == "cloud")


def write_library(folder, tracker, writes=(), source=(), public=True, **settings):
    """Ann and the boss propose, the boss and the lead approve, and Bob only reads. `writes=None` turns them off."""
    where = {"boards": [BOARD]} if isinstance(tracker, FakeTrello) else {"projects": ["LIB"]}
    allowed = where | {"proposers": [ANN, "managers"], "approvers": ["managers", LEAD]} | dict(writes or ())
    sources = {name: {"type": "files", "path": name, "public": public} for name in ("desk", "notes")}
    sources["payroll"] = {"type": "files", "path": "payroll", "readers": ["managers"]}
    sources["tracker"] = tracker.settings(**dict(source)) | ({} if writes is None else {"writes": allowed})
    library(folder, **PEOPLE | {"sources": sources} | settings)
    return write(folder, {"notes/review.md": "# Review\n\nThe roof was mended in spring.\n"})


class Desk:
    def __init__(self, folder, tracker, **settings):
        self.tracker, self.thread = tracker, uuid.uuid4().hex
        self.workspace = Workspace(write_library(folder, tracker, **settings))
        self.workspace.sandbox = _sandbox()
        self.store = ActionStore(self.workspace.database)
        self.issue = f"{BOARD}0" if isinstance(tracker, FakeTrello) else "LIB-1"

    def rewrite(self, **settings):
        self.workspace.settings = load_settings(write_library(self.workspace.folder, self.tracker, **settings))

    def ask(self, *questions, asker=ANN, front_door="cli", **options):
        for question in questions:
            answer = self.workspace.ask(Request(question, front_door, asker, self.thread, TODAY, **options))
        return answer

    def propose(self, words="Open a ticket: Mend the roof", asker=ANN):
        return self.ask(words, asker=asker).proposal.id

    def by(self, email=BOSS):
        return Decider(self.workspace, Person(email), "test")

    def later(self, id, **time):
        """Lets that much time pass for one action, and does what a server then would."""

        def earlier(it):
            times = {name: getattr(it, name) for name in ("created", "expires", "attempted", "next_try")}
            return replace(it, **{name: at - timedelta(**time) for name, at in times.items() if at}), None

        self.store.change(id, earlier)
        attend(self.workspace)
        return self.store.get(id)

    def changes(self, id):
        events = self.workspace.trail.events(self.store.get(id).run_id)
        return [it.data["change"] for it in events if it.type == "action_changed" and it.data["action"] == id]

    @property
    def items(self):
        return self.tracker.boards[BOARD].cards if isinstance(self.tracker, FakeTrello) else self.tracker.issues

    @property
    def written(self):
        """The text of each issue, card and comment that the tracker holds from us."""
        texts = [
            text for it in self.items for text in (it.desc if isinstance(it, Card) else it.description, *it.comments)
        ]
        return [it for it in texts if "Asktrail reference" in it]

    @property
    def posts(self):
        return [it for it in self.tracker.requests if it.method == "POST"]


@contextmanager
def desk_in(folder, kind="cloud", **settings):
    with tracker_of(kind) as tracker:
        desk = Desk(folder, tracker, **settings)
        try:
            yield desk
        finally:
            desk.workspace.database.dispose()
