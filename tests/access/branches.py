"""The lending library with rules on its tables, and the commands as one asker runs them."""

import json

from typer.testing import CliRunner

from asktrail.cli.app import app
from tests.workspaces import WORDS, _sandbox, library, write

BOSS, EAST, MILL, BOTH, GUEST = (f"{name}@example.com" for name in ("boss", "east", "mill", "both", "guest"))
GROUPS = {"managers": [BOSS], "east": [EAST, BOTH], "mill": [MILL, BOTH]}
ROWS = {"east": "branch = 'Eastgate'", "mill": "branch = 'Millbrook'  -- since the move", "managers": "all"}
METRICS = {
    "borrowing": {"table": "loans", "sql": "count(*)", "synonyms": ["借閱量"]},
    "takings": {"table": "loans", "sql": "sum(fine * 1)"},
    "poems": {"table": "loans", "sql": "count(*) FILTER (WHERE genre = 'Poetry')"},
    "wage_bill": {"table": "wages", "sql": "sum(wage)"},
}


def ruled(folder, files=None, metrics=None, others=None, **rule):
    """`rule` is that of the table loans. The same source also holds the open table shelves."""
    tables = {"loans": {"source": "desk"} | rule} | (others or {})
    library(folder, WORDS, groups=GROUPS, tables=tables, metrics=METRICS | (metrics or {}))
    return write(folder, {"desk/shelves.csv": "room,metres\nAttic,40\nCellar,25\n"} | (files or {}))


def command(monkeypatch, folder, asker, *words):
    """What a command prints: its JSON, and its standard error."""
    monkeypatch.setattr("asktrail.workspace.Sandbox", _sandbox)
    monkeypatch.setattr("asktrail.workspace.Workspace.close", lambda self: self.database.dispose())
    monkeypatch.setattr("asktrail.logs.configure_logs", lambda: None)
    done = CliRunner().invoke(app, [*words, "-w", str(folder), "--as", asker, "--json"], catch_exceptions=False)
    return json.loads(done.stdout), done.stderr
