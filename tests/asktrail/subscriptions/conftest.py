import uuid

import pytest

from asktrail.request import Request
from asktrail.schedules.delivery.inbox_items import open_inbox
from asktrail.schedules.firing import Firer
from asktrail.subscriptions.managing import Manager
from asktrail.subscriptions.requests import recognise
from config.loading import load_settings
from tests.asktrail.schedules.conftest import Office, sandbox
from tests.fakes.model import FakeModel
from tests.workspaces import TODAY

__all__ = ["sandbox"]
BOSS, CLERK = "boss@example.com", "clerk@example.com"


class Library(Office):
    """The lending library, where people ask and subscribe."""

    def __init__(self, folder, sandbox):
        super().__init__(folder, sandbox)
        self.workspace, self.last = self.open(), None

    def set(self, **settings):
        super().set(**settings)
        self.workspace.settings = load_settings(self.folder)

    def ask(self, *questions, who=BOSS):
        for question in questions:
            self.last = self.workspace.ask(Request(question, "test", who, "thread", TODAY))
        return self.last

    def say(self, text, who=BOSS, via="inbox"):
        request = recognise(text)
        return Manager(self.workspace, who, request.language, TODAY).respond(
            request, self.last and self.last.run_id, via
        )

    def fire(self, today=TODAY, job=None, id=1):
        return Firer(self.workspace, f"subscription:{id}", job or uuid.uuid4().hex, today).fire()

    def inbox(self, who=BOSS):
        return open_inbox(self.workspace, who, 50)


@pytest.fixture
def office(tmp_path, sandbox):
    made = Library(tmp_path, sandbox)
    yield made
    made.workspace.database.dispose()


@pytest.fixture
def model(office):
    with FakeModel() as fake:
        office.set(model={"name": "any", "base_url": f"{fake.url}/v1"})
        yield fake
