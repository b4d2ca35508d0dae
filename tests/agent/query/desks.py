"""A workspace that stays open for many calls, since opening one takes longer than a query."""

from contextlib import contextmanager
from dataclasses import dataclass, replace

import pytest
import yaml

from agent.direct import Lookups
from agent.results import Call
from agent.run import Run
from agent.tools.toolbox import execute, validate
from asktrail.request import Request
from asktrail.workspace import Workspace
from tests.workspaces import TODAY, _sandbox, as_csv, write


@dataclass(frozen=True)
class Desk:
    run: Run

    def query(self, **arguments):
        return execute(validate(Call("query_metric", arguments)), self.run)

    def sql(self, sql):
        return Lookups(self.run).call(Call("query_tables", {"sql": sql}))

    def data(self, **arguments):
        result = self.query(**arguments)
        assert result.outcome == "ok", (result.message, result.missing)
        return result.data

    def refusal(self, **arguments):
        result = self.query(**arguments)
        assert result.outcome == "invalid_request", result
        return result.message

    def in_chinese(self):
        return Desk(replace(self.run, question="請問"))


@contextmanager
def desk(folder, files, source=None, **settings):
    """`files` holds each table's rows, the first of which is its header."""
    settings["sources"] = {"data": {"type": "files", "path": "data", **(source or {})}}
    sheets = {f"data/{name}.csv": as_csv(rows) for name, rows in files.items()}
    write(folder, sheets | {"asktrail.yaml": yaml.safe_dump(settings)})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASKTRAIL_HOME", str(folder / "home"))
        workspace = Workspace(folder)
    workspace.sandbox = _sandbox()
    with workspace.run(Request("test", "test", today=TODAY), "builtin", 3_600) as run:
        run.await_sources()
        yield Desk(run)
    workspace.database.dispose()
