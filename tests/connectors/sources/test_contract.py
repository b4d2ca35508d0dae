"""Every connector, through every outcome of its service, as the asker sees it.

A file named `*_cases.py` in this folder adds services through its list `SERVICES`.
"""

import json
from importlib import import_module
from pathlib import Path

import pytest

from connectors.outcomes import SourceError
from connectors.sources import http
from tests.connectors.sources.contract import SOURCE, Case, check, workspace
from tests.fakes import server as faults
from tests.workspaces import ask, outcomes

FILES = sorted(Path(__file__).parent.glob("*_cases.py"))
SERVICES = [service for file in FILES for service in import_module(f"tests.connectors.sources.{file.stem}").SERVICES]
FAULTS = {
    "hangs": ("timeout", faults.HANG),
    "drips": ("timeout", faults.DRIP),
    "hangs up": ("unavailable", faults.HANG_UP),
    "is down": ("unavailable", faults.status(503)),
    "asks for a 900-second wait": ("rate_limited", faults.retry_after(900)),
    "sends a login page": ("malformed", faults.LOGIN_PAGE),
    "sends broken JSON": ("malformed", faults.BROKEN_JSON),
    "sends nothing": ("malformed", faults.Reply()),
    "sends an error with a 200": ("malformed", faults.Reply({"error": "try again"})),
}
each_service = pytest.mark.parametrize("service", SERVICES, ids=lambda service: service.name)


def cases_of(service):
    for name, (outcome, fault) in FAULTS.items():
        yield Case(name, outcome, lambda fake, _, fault=fault: fake.fail(fault, path=service.data_path))
    yield Case("refuses connections", "unavailable", lambda fake, _: fake.stop())
    yield from service.cases


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(http, "PAUSES", (0, 0))


@pytest.fixture
def fake(service):
    with service.fake() as running:
        yield running


@pytest.fixture
def asked(service, fake, capfd, caplog):
    """Asks, and sees that no secret reaches the answer, the trail, a log or a request's address."""

    def asked(folder, question):
        events = []
        answer = ask(folder, question, watch=events.append)
        addresses = [(request.path, request.params) for request in fake.requests]
        shown = json.dumps([answer, events, capfd.readouterr(), caplog.text, addresses], default=repr)
        assert events
        assert [secret for secret in service.secrets(fake) if secret in shown] == []
        return answer

    return asked


@each_service
def test_it_answers_despite_a_passing_fault(service, fake, asked, tmp_path):
    fake.fail(faults.retry_after(0), path=service.data_path, times=1)
    answer = asked(workspace(tmp_path, service.settings(fake, tmp_path)), service.question)
    assert (answer["status"], answer["gaps"]) == ("answered", []), answer["text"]
    assert service.says in answer["text"]
    assert "1" in check(tmp_path)


@pytest.mark.parametrize("service", [it for it in SERVICES if it.absent], ids=lambda service: service.name)
def test_what_is_absent_is_not_found(service, fake, asked, tmp_path):
    answer = asked(workspace(tmp_path, service.settings(fake, tmp_path)), service.absent)
    assert answer["gaps"] == [{"source": SOURCE, "outcome": "not_found", "may_be_hidden": service.hides}]
    assert ("hidden" in answer["text"]) == service.hides


@pytest.mark.parametrize(
    ("service", "case"),
    [
        pytest.param(service, case, id=f"{service.name}: {case.name}")
        for service in SERVICES
        for case in cases_of(service)
    ],
)
def test_a_failure_keeps_its_true_outcome(service, case, fake, asked, tmp_path, monkeypatch):
    if case.outcome == "timeout":
        monkeypatch.setattr(http, "REQUEST_SECONDS", 0.1)
    source = service.settings(fake, tmp_path)
    case.arrange(fake, source)
    answer = asked(workspace(tmp_path, source), service.question)
    assert answer["status"] == "unanswered", answer["text"]
    gaps = {(gap["source"], gap["outcome"], gap["may_be_hidden"]) for gap in answer["gaps"]}
    assert gaps == {(SOURCE, case.outcome, case.may_be_hidden)}, answer["text"]
    assert set(outcomes(answer)) <= {case.outcome}


@each_service
def test_a_source_that_hangs_leaves_the_run_time_to_say_so(service, fake, asked, tmp_path):
    fake.fail(faults.HANG)
    answer = asked(workspace(tmp_path, service.settings(fake, tmp_path), limits={"seconds": 1.5}), service.question)
    assert {gap["outcome"] for gap in answer["gaps"]} == {"timeout"}
    assert answer["stop_reason"] != "time_limit"


@each_service
def test_a_check_fails_as_a_question_would(service, fake, tmp_path):
    fake.fail(faults.retry_after(900), path=service.data_path)
    with pytest.raises(SourceError) as caught:
        check(workspace(tmp_path, service.settings(fake, tmp_path)))
    assert caught.value.outcome == "rate_limited"
