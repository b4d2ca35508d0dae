"""A whole question over three live sources that each take a second, beside the same over one.

    python -m benchmarks.parallel_sources

The sources are the tests' loopback fakes, behind the real client libraries. Each sends nothing until a second after
a question first reaches it, and caching is off.
"""

import os
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

import yaml

from asktrail.logs import configure_logs
from asktrail.request import Request
from asktrail.workspace import Workspace
from benchmarks.measure import medians, report
from tests.fakes.confluence import FakeConfluence, Page
from tests.fakes.google import FakeGoogle
from tests.fakes.jira import FakeJira, Issue
from tests.fakes.model import FakeModel, Turn, call, together
from tests.fakes.server import FakeServer

QUESTIONS = {
    "Sheets": "What is the total cost?",
    "Confluence": "What does KRS stand for?",
    "Jira": "What is the status of Kiln Repair?",
}
CALLS = {
    "Sheets": call("query_metric", metric="sum(cost)"),
    "Confluence": call("search_documents", query="KRS"),
    "Jira": call("get_project_status", name="Kiln Repair"),
}


class SlowSources:
    """Only the first source of a kind holds the answer, but all of them have to be looked at."""

    def __init__(self, folder: Path, stack: ExitStack, kinds: list[str], model: FakeModel | None = None) -> None:
        folder.mkdir()
        self._fakes: list[FakeServer] = []
        self._reached: dict[FakeServer, float] = {}
        self._stack, self._folder = stack, folder
        settings = {"sources": {f"s{n}": self._source(kind, kinds[:n].count(kind)) for n, kind in enumerate(kinds)}}
        settings |= {"model": {"name": "scripted", "base_url": model.url, "api": "chat"}} if model else {}
        (folder / "asktrail.yaml").write_text(yaml.safe_dump(settings))
        self._workspace = stack.enter_context(closing(Workspace(folder)))

    def ask(self, question: str) -> None:
        self._reached.clear()
        answer = self._workspace.ask(Request(question, "cli"))
        assert answer.status == "answered" and len(self._reached) == len(self._fakes), answer.text

    def _source(self, kind: str, n: int) -> dict[str, object]:
        if kind == "Confluence":
            page = Page("1", "Terms", "<p>Lunch is at noon.</p>" if n else "<p>KRS stands for Kiln Repair Scheme.</p>")
            return self._slow(FakeConfluence([page])).settings()
        if kind == "Jira":
            epic = Issue(f"P{n}-1", f"Roof {n}" if n else "Kiln Repair", "Epic")
            return self._slow(FakeJira([epic])).settings(projects=[f"P{n}"], cache_seconds=0)
        google, sheet = self._slow(FakeGoogle()), self._folder / f"sheet{n}.csv"
        sheet.write_text(f"town,{'height' if n else 'cost'}\nAlby,4\nBree,5\n")
        source = google.source("google_sheets", self._folder, spreadsheets=[google.add_csv(sheet)], cache_seconds=0)
        return source | {"credentials": (self._folder / "key.json").rename(self._folder / f"key{n}.json").name}

    def _slow(self, fake):
        answer = fake.answer

        def slowly(request):
            time.sleep(max(0, self._reached.setdefault(fake, time.monotonic()) + 1 - time.monotonic()))
            return answer(request)

        fake.answer = slowly
        self._fakes.append(self._stack.enter_context(fake))
        return fake


def compare(what: str, three: Callable[[], None], one: Callable[[], None]) -> None:
    times = medians({"three": three, "one": one}, rounds=3)
    report(what, times["three"], times["one"], 1.2)


def of_one_kind(kind: str, folder: Path, stack: ExitStack) -> None:
    three, one = (SlowSources(folder / f"{kind}{count}", stack, [kind] * count) for count in (3, 1))
    compare(f"Three {kind} sources, beside one", lambda: three.ask(QUESTIONS[kind]), lambda: one.ask(QUESTIONS[kind]))


def of_each_kind(folder: Path, stack: ExitStack) -> None:
    """The model must be told of the sheet's columns before it can call anything, so this takes two rounds."""
    model = stack.enter_context(FakeModel())

    def asking(kinds: list[str]) -> Callable[[], None]:
        sources = SlowSources(folder / "".join(kinds), stack, kinds, model)

        def ask() -> None:
            model.script = [together(*map(CALLS.get, kinds)), Turn("The total cost is 9 [1].")]
            sources.ask(QUESTIONS["Sheets"])

        return ask

    compare("One of each, called together by a model, beside Sheets", asking(list(CALLS)), asking(["Sheets"]))


def main(folder: Path) -> None:
    configure_logs()
    os.environ["ASKTRAIL_HOME"] = str(folder / "home")
    with ExitStack() as stack:
        for kind in QUESTIONS:
            of_one_kind(kind, folder, stack)
        of_each_kind(folder, stack)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
