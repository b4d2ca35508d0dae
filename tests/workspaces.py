"""Small workspaces for tests, and a way to question them."""

import csv
import io
import random
import subprocess
import sys
from datetime import date, timedelta
from functools import cache

import yaml

from asktrail.request import Request
from asktrail.workspace import Workspace
from connectors.sandbox.runner import Sandbox

TODAY = date(2026, 5, 20)
WORDS = {
    "table": "loans",
    "place": "branch",
    "kind": "genre",
    "amount": "fine",
    "one": "Eastgate",
    "two": "Millbrook",
    "three": "Old Quay",
    "popular": "Poetry",
    "other": "Travel",
    "metric": "borrowing",
    "project": "Quiet Shelf Renewal",
    "acronym": "RCS",
    "expansion": "Reading Club Scheme",
}


def loans():
    """(day, place, kind, amount): seeded, with the places in a fixed order of size."""
    chance = random.Random(7)
    return [
        (date(2025, 1, 1) + timedelta(chance.randrange(495)), place, chance.choice(kinds), chance.randrange(1, 90))
        for place, count in (("one", 300), ("two", 200), ("three", 90))
        for kinds in [("popular", "popular", "other")] * count
    ]


def library(folder, words=WORDS, **settings):
    """A lending library, in whatever words are given, with a closed source of each kind."""
    rows = [(day, words[place], words[kind], amount) for day, place, kind, amount in loans()]
    issues = [
        ("LIB-1", words["project"], "Epic", "In Progress", "", ""),
        ("LIB-2", "Measure the room", "Task", "Done", "LIB-1", ""),
        ("LIB-3", "Order the lamps", "Task", "To Do", "LIB-1", "2026-04-01"),
        ("LIB-4", f"{words['expansion']} Launch", "Epic", "To Do", "", ""),
    ]
    files = {
        f"desk/{words['table']}.csv": as_csv([("day", words["place"], words["kind"], words["amount"]), *rows]),
        "notes/review.md": f"# Review\n\n## {words['one']}\nThe project for {words['one']} is {words['project']}.\n",
        "notes/terms.md": f"# Terms\n\n{words['acronym']} stands for {words['expansion']}.\n",
        "plans/jira.csv": as_csv([("Issue key", "Summary", "Issue Type", "Status", "Parent key", "Due date"), *issues]),
        "payroll/wages.csv": f"{words['place']},wage\n{words['one']},73519\n",
    }
    declared = {
        "groups": {"managers": ["boss@example.com"]},
        "sources": {name: {"type": "files", "path": name} for name in ("desk", "notes", "plans")}
        | {"payroll": {"type": "files", "path": "payroll", "readers": ["managers"], "contact": "#people"}},
        "metrics": {
            words["metric"]: {"table": words["table"], "sql": "count(*)", "worse": "higher", "synonyms": ["借閱量"]},
            "wage_bill": {"table": "wages", "sql": "sum(wage)"},
        },
        "glossary": {words["one"]: ["東門"], words["two"]: ["磨坊"], words["place"]: ["分館"]},
    }
    return write(folder, files | {"asktrail.yaml": yaml.safe_dump(declared | settings, sort_keys=False)})


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def ask(folder, *questions, asker=None, today=TODAY, thread="thread", watch=None):
    """The last answer as JSON. The workspace is opened afresh for each question, as the command line does."""
    for question in questions:
        workspace = Workspace(folder)
        workspace.sandbox = _sandbox()
        answer = workspace.ask(Request(question, "test", asker, thread, today, watch))
        workspace.database.dispose()
    return answer.as_json()


def values(answer):
    return [fact["value"] for fact in answer["facts"]]


def outcomes(answer):
    return [step["outcome"] for step in answer["steps"]]


def gaps(answer):
    return [(gap["source"], gap["outcome"]) for gap in answer["gaps"]]


def command(*words):
    return [sys.executable, "-c", "from asktrail.cli import main; main()", *map(str, words)]


def run(*words, **options):
    return subprocess.run(command(*words), capture_output=True, text=True, timeout=120, **options)


@cache
def _sandbox():
    """Shared, since starting its process takes longer than most tests."""
    return Sandbox()
