import uuid
from contextlib import closing

import pytest
import yaml

from asktrail.schedules.firing import Firer
from asktrail.workspace import Workspace
from connectors.sandbox.runner import Sandbox
from tests.workspaces import TODAY, library


@pytest.fixture(scope="session")
def sandbox():
    with closing(Sandbox()) as shared:
        yield shared


class Office:
    """The lending library, with one schedule called `report`."""

    def __init__(self, folder, sandbox):
        self.folder, self._sandbox = library(folder), sandbox

    def set(self, **settings):
        file = self.folder / "asktrail.yaml"
        file.write_text(yaml.safe_dump(yaml.safe_load(file.read_text()) | settings, sort_keys=False))

    def schedule(self, to="out/report.md", owner="boss@example.com", **schedule):
        recipients = [{"file": to}] if isinstance(to, str) else to
        self.set(schedules={"report": {"cron": "0 9 * * MON", "as": owner, "to": recipients} | schedule})

    def open(self):
        workspace = Workspace(self.folder)
        workspace.sandbox = self._sandbox
        return workspace

    def fire(self, today=TODAY, job=None):
        workspace = self.open()
        try:
            return Firer(workspace, "report", job or uuid.uuid4().hex, today).fire()
        finally:
            workspace.database.dispose()

    def edit(self, file, old, new):
        text = self.read(file)
        assert old in text
        (self.folder / file).write_text(text.replace(old, new))

    def lend(self, line):
        with (self.folder / "desk/loans.csv").open("a") as file:
            file.write(line + "\n")

    def read(self, file="out/report.md"):
        return (self.folder / file).read_text("utf-8-sig")


@pytest.fixture
def office(tmp_path, sandbox):
    return Office(tmp_path, sandbox)
