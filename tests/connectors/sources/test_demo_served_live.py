"""The demo's questions, with its data served as Sheets, Confluence and Jira."""

import csv
import html
from datetime import datetime
from functools import cache

import pytest
import yaml

from asktrail.cli.options import DEMO, DEMO_TODAY
from connectors.deadline import Deadline
from connectors.documents.reading.reader import read_document
from connectors.documents.source import Entry
from connectors.sources.confluence import site as confluence
from connectors.sources.jira import site as jira_site
from tests.demo_questions import CASES, verify
from tests.fakes.confluence import FakeConfluence, Page
from tests.fakes.google import FakeGoogle
from tests.fakes.jira import FakeJira, Issue
from tests.workspaces import ask, write


def demo_issues():
    with (DEMO / "tracker/jira.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    keys = {row["Issue id"]: row["Issue key"] for row in rows}
    for row in rows:
        created, updated, start, due = (
            row[name] and datetime.strptime(row[name], "%d/%b/%y %I:%M %p").isoformat()
            for name in ("Created", "Updated", "Custom field (Start date)", "Due date")
        )
        yield Issue(
            *(row[name] for name in ("Issue key", "Summary", "Issue Type", "Status")),
            parent=keys.get(row["Parent"], ""),
            category={"To Do": "new", "In Progress": "indeterminate", "Done": "done"}[row["Status Category"]],
            resolution=row["Resolution"],
            description=row["Description"],
            assignee=row["Assignee"],
            labels=tuple(row["Labels"].split()),
            start=start[:10] or None,
            due=due[:10] or None,
            created=f"{created}.000+0800",
            updated=f"{updated}.000+0800",
        )


def demo_pages():
    """Each document as someone would paste it into a page."""
    for number, path in enumerate(sorted(it for it in (DEMO / "wiki").rglob("*") if it.is_file()), 1):
        read = read_document(Entry(path.name, path.name, "", path.read_bytes), path.read_bytes(), Deadline(60))
        parts = [
            (tag, line)
            for passage in read.passages
            for tag, lines in (("h2", passage.section), ("p", passage.text))
            for line in lines.splitlines()
        ]
        text = "".join(f"<{tag}>{html.escape(line)}</{tag}>" for tag, line in parts)
        yield Page(str(number), read.title, path.read_text("utf-8") if path.suffix == ".html" else text)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder, settings = tmp_path_factory.mktemp("served"), yaml.safe_load((DEMO / "asktrail.yaml").read_bytes())
    with FakeGoogle() as google, FakeConfluence(demo_pages()) as wiki, FakeJira(demo_issues()) as tracker:

        def sheets(path):
            return google.source("google_sheets", folder, spreadsheets=[google.add_csv(DEMO / path)])

        live = {"support": sheets("support/requests.csv"), "finance": sheets("finance/monthly_results.csv")}
        for name, source in (live | {"wiki": wiki.settings(), "tracker": tracker.settings()}).items():
            del settings["sources"][name]["path"]
            settings["sources"][name] |= source
        yield write(folder, {"asktrail.yaml": yaml.safe_dump(settings, sort_keys=False)})


@pytest.fixture(autouse=True)
def shared_home(isolated, served, monkeypatch):
    monkeypatch.setenv("ASKTRAIL_HOME", str(served / ".asktrail"))


@cache
def answer_to(folder, turns, asker, thread):
    return ask(folder, *turns, asker=asker, today=DEMO_TODAY, thread=f"{thread} {turns}")


@pytest.mark.parametrize("size", ["small sites", "large sites"])
@pytest.mark.parametrize("language", ["english", "chinese"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_facts_are_those_from_the_files(served, case, language, size, monkeypatch):
    if size == "large sites":
        monkeypatch.setattr(confluence, "MAX_WHOLE", 0)
        monkeypatch.setattr(jira_site, "MAX_EPICS", 4)
    turns = getattr(case, language)
    answer = answer_to(served, turns, case.asker, size)
    verify(case, answer)
    assert answer["facts"] == answer_to(DEMO, turns, case.asker, "files")["facts"]
