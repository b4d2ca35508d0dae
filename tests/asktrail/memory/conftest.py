import pytest
import yaml

from tests.access.branches import BOSS, GROUPS, command
from tests.agent.conftest import model  # noqa: F401
from tests.postgres import postgres_url  # noqa: F401
from tests.workspaces import TODAY, library, loans

ANN, BOB = "ann@example.com", "bob@example.com"


class Desk:
    """The lending library through the command line, which opens the workspace afresh each time."""

    def __init__(self, folder, monkeypatch):
        self.folder, self._monkeypatch = library(folder, groups=GROUPS, stewards=["managers"]), monkeypatch

    def set(self, **settings):
        file = self.folder / "asktrail.yaml"
        file.write_text(yaml.safe_dump(yaml.safe_load(file.read_bytes()) | settings, sort_keys=False))

    def run(self, *words, who=ANN):
        return command(self._monkeypatch, self.folder, who, *map(str, words))[0]

    def say(self, *texts, who=ANN, thread=None):
        """The last reply."""
        flags = ["--today", TODAY, *(["--thread", thread] if thread else [])]
        return [self.run("ask", text, *flags, who=who) for text in texts][-1]

    def listed(self, who=ANN):
        return self.run("memory", "list", who=who)

    def share(self, sentence, who=ANN):
        id = self.say(sentence, who=who)["detail"]["id"]
        self.run("memory", "share", id, who=who)
        assert self.run("memory", "approve", id, who=BOSS)["scope"] == "shared"
        return id


@pytest.fixture
def desk(tmp_path, monkeypatch):
    return Desk(tmp_path, monkeypatch)


def fines(places=("one", "two", "three"), kinds=("popular", "other")):
    return [amount for _, place, kind, amount in loans() if place in places and kind in kinds]


def used(answer):
    return [it["id"] for it in answer.get("memories", ())]
