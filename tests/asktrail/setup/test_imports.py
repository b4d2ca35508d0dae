"""Commands import only what they use."""

import json
import subprocess
import sys

import pytest

from tests.workspaces import library

SERVICES = (
    "openai dbos fastapi uvicorn slack_bolt slack_sdk jira atlassian gspread requests psycopg opentelemetry jinja2 mcp"
)
READERS = (
    "duckdb pyarrow babel charset_normalizer mammoth pptx pypdfium2 pyromark python_calamine selectolax vl_convert"
)
REPORTING = """
import atexit, json, os, sys
def report(): print(json.dumps([name.partition('.')[0] for name in sys.modules]), flush=True)
atexit.register(report)
leave, os._exit = os._exit, lambda status: (report(), leave(status))
from asktrail.cli.app import main
main()"""


def run(*words):
    done = subprocess.run(
        [sys.executable, "-c", REPORTING, *map(str, words)], capture_output=True, text=True, check=True
    )
    *printed, modules = done.stdout.splitlines()
    return "\n".join(printed), set(json.loads(modules))


def test_help_opens_nothing():
    printed, modules = run("--help")
    assert "ask" in printed
    assert not modules & {*SERVICES.split(), *READERS.split(), "agent", "connectors", "sqlalchemy"}


@pytest.mark.parametrize("question", ["What is the total borrowing?", "What does RCS stand for?"])
def test_a_question_answered_from_the_caches_needs_no_reader_or_service(tmp_path, question):
    words = "ask", question, "--json", "-w", library(tmp_path)
    assert run(*words)[1] & set(READERS.split())
    printed, modules = run(*words)
    assert json.loads(printed)["status"] == "answered"
    assert not modules & {*SERVICES.split(), *READERS.split()}
