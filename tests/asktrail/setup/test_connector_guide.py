"""Runs the example in docs/contributing/connectors.md, as the page has it."""

import re
from pathlib import Path

import pytest

from connectors.deadline import Deadline
from tests.fakes.server import LOGIN_PAGE, FakeServer, Reply, retry_after, status
from tests.workspaces import ask, gaps, values

PAGE = Path(__file__).parents[3] / "docs/contributing/connectors.md"
QUESTION = "Total fine by branch"


class Reports(FakeServer):
    def answer(self, request):
        if request.headers["Authorization"] != "Bearer letmein":
            return status(401)
        return Reply({"title": "Loans", "rows": [["branch", "fine"], ["Eastgate", 12], ["Millbrook", "1,030"]]})


@pytest.fixture
def service():
    with Reports() as running:
        yield running


@pytest.fixture
def connection(service, monkeypatch):
    page = {"__name__": __name__}
    for block in re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL):
        exec(compile(block, PAGE, "exec"), page)
    made = page["_report"](page["ReportSettings"](type="report", url=service.url, token="letmein"))
    assert not service.requests
    monkeypatch.setattr("asktrail.workspace.connect", lambda name, site: made)
    return made


def test_it_answers_a_question_and_passes_its_check(connection, tmp_path):
    assert values(ask(tmp_path, QUESTION)) == [1030, 12]
    assert connection.tables.check(Deadline(20)) == "read the report Loans"


@pytest.mark.parametrize(
    ("fault", "outcome"),
    [
        (status(401), "auth_failed"),
        (status(403), "permission_denied"),
        (status(404), "not_found"),
        (status(400), "invalid_request"),
        (retry_after(900), "rate_limited"),
        (LOGIN_PAGE, "malformed"),
        (Reply({"error": "try again"}), "malformed"),
    ],
)
def test_its_failures_keep_their_outcomes(connection, service, tmp_path, fault, outcome):
    service.fail(fault)
    assert gaps(ask(tmp_path, QUESTION)) == [("files", outcome)]
