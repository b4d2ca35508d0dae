"""How a service joins the contract test, and ways to look at a live source through a workspace."""

from collections.abc import Callable, Iterable
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

import yaml

from agent.direct import Lookups
from agent.results import Call
from asktrail.request import Request
from asktrail.workspace import Workspace
from config.access import identify
from connectors.connect import connect
from connectors.deadline import Deadline
from tests.fakes.server import FakeServer
from tests.workspaces import TODAY, write

SOURCE = "live"


@dataclass(frozen=True)
class Case:
    """One way in which this service, and perhaps no other, fails."""

    name: str
    outcome: str
    arrange: Callable[[FakeServer, dict], object]  # changes the fake, or the source's settings
    may_be_hidden: bool = False


@dataclass(frozen=True)
class Service:
    name: str
    fake: Callable[[], FakeServer]  # with its data, not yet started
    settings: Callable[..., dict]  # of the source, given the running fake and the workspace's folder
    secrets: Callable[[FakeServer], Iterable[str]]
    question: str
    says: str  # part of the right answer
    data_path: str  # part of the path of the requests that carry the data
    absent: str | None = None  # a question about something that isn't there
    hides: bool = False  # whether the service answers alike for what is absent and what is hidden
    cases: list[Case] = field(default_factory=list)


def workspace(folder, source, **settings):
    return write(folder, {"asktrail.yaml": yaml.safe_dump({"sources": {SOURCE: source}} | settings)})


@contextmanager
def running(folder, asker=None):
    with closing(Workspace(folder)) as opened, opened.run(Request("-", "test", asker, today=TODAY), "none", 60) as run:
        yield run


def called(folder, tool, asker=None, **arguments):
    with running(folder, asker) as run:
        return Lookups(run).call(Call(tool, arguments))


def project(folder, name, asker=None):
    return called(folder, "get_project_status", asker, name=name)


def search(folder, query, asker=None):
    with running(folder, asker) as run:
        return Lookups(run).search(query, 5)


def work_items(folder, asker=None):
    """The rows by key, and the gaps."""
    with running(folder, asker) as run:
        columns, rows, gaps = run.sources.trackers.table(run.deadline)
        return {row[1]: dict(zip(columns, row, strict=True)) for row in rows}, gaps


def check(folder):
    with closing(Workspace(folder)) as opened:
        connection = connect(SOURCE, opened.site(identify(opened.settings, None)))
        return (connection.tables or connection.documents or connection.projects).check(Deadline(60))
