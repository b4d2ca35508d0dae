import json

import pytest
from typer.testing import CliRunner

from asktrail.cli.app import app


@pytest.fixture
def command(monkeypatch):
    monkeypatch.setattr("asktrail.logs.configure_logs", lambda: None)  # it would outlast the test

    def run(*words, status=0):
        done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
        assert done.exit_code == status, done.output
        return json.loads(done.stdout) if "--json" in words else done.output

    return run
